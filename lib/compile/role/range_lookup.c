#include "compile/role/range_lookup.h"

#include "compile/role/provenance.h"
#include "io/data_path.h"

struct classes {
	struct residuals *aggregated, *disaggregated, *images;
};

static const struct field class_fields[] = {
	{ RESIDUALS_FIELD(classes, aggregated), .required = true },
	{ RESIDUALS_FIELD(classes, disaggregated), .required = true },
	{ RESIDUALS_FIELD(classes, images), .required = true },
	{ .key = NULL },
};

static bool read_classes(struct classes *classes, struct arena *arena,
			 struct error *error)
{
	static const struct field file = { .type = FIELD_SECTION,
					   .fields = class_fields };
	const char *path = share_find("serving", "ranges.yaml", arena, error);

	return path && document_load(path, &file, classes, arena, error);
}

static const struct classes *find_classes(struct catalog *catalog,
					  struct error *error)
{
	static const char key[] = "ranges";
	const struct classes *known = catalog_find(catalog, key);
	struct classes loaded = { 0 };

	if (!known && read_classes(&loaded, &catalog->arena, error))
		known = catalog_add(catalog, key, &loaded, sizeof(loaded));
	return known;
}

static bool is_timed_as_measured(const struct cast *cast)
{
	const struct calibration *own = cast->config->engine.calibration;

	for (size_t i = 0; i < cast->count; i++)
		if (!provenance_is_fitted(&cast->roles[i]))
			return false;
	return !own || !own->alone;
}

static bool takes_images(const struct cast *cast)
{
	for (size_t i = 0; i < cast->count; i++)
		if (cast->roles[i].model.tower)
			return true;
	return false;
}

bool ranges_find(struct ranges *ranges, const struct cast *cast,
		 struct error *error)
{
	*ranges = (struct ranges){ 0 };
	if (!is_timed_as_measured(cast))
		return true;

	const struct classes *classes =
		find_classes(cast->roles->catalog, error);

	if (!classes)
		return false;
	ranges->text = cast->config->engine.kv_transfer ? classes->disaggregated
							: classes->aggregated;
	ranges->images = takes_images(cast) ? classes->images : NULL;
	return true;
}
