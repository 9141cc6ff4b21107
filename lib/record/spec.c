#include "record/spec.h"

#include <inttypes.h>

#include "base/hash.h"

json_t *spec_hash(const json_t *value)
{
	struct buffer text = { 0 };

	json_write(&text, value, JSON_SORTED);

	json_t *id =
		json_sprintf("%016" PRIx64, hash_bytes(text.data, text.length));

	buffer_release(&text);
	return id;
}

json_t *spec_new(json_t *config, json_t *search, json_t *provenance,
		 const struct error_ranges *ranges, json_t *warnings,
		 json_t *engine)
{
	json_t *spec = record_new("spec");

	json_put(spec, "format", json_integer(STREAM_FORMAT));
	json_put(spec, "id", spec_hash(config));
	json_put(spec, "config", config);
	json_put(spec, "search", search);
	json_put(spec, "provenance", provenance);
	if (ranges->text || ranges->images)
		json_put(spec, "ranges", field_write(&ranges_field, ranges));
	json_put(spec, "warnings", warnings);
	json_put(spec, "engine", engine);
	return spec;
}

void spec_write(struct buffer *out, const json_t *spec)
{
	json_t *line = json_copy((json_t *)spec);

	json_object_del(line, "engine");
	json_object_set(line, "engine", json_object_get(spec, "engine"));
	json_write_line(out, line);
	json_decref(line);
}

void spec_renew_id(json_t *spec)
{
	json_put(spec, "id", spec_hash(json_at(spec, "config")));
}

static bool read_config_part(const json_t *spec, const struct field *field,
			     void *part, struct arena *arena,
			     struct error *error)
{
	struct field_context context = { .arena = arena, .error = error };

	if (!record_check_format(spec, error))
		return false;
	if (!field_read(field, json_at(json_at(spec, "config"), field->key),
			part, &context))
		return error_under(error, "config");
	return true;
}

bool spec_read_traffic(const json_t *spec, struct traffic *traffic,
		       struct arena *arena, struct error *error)
{
	if (!read_config_part(spec, &traffic_field, traffic, arena, error))
		return false;
	/* A spec that does not place its images has them first. */
	if (traffic->source.type == SOURCE_SYNTHETIC &&
	    traffic->source.images &&
	    !json_at(spec, "config.traffic.source.image_position"))
		traffic->source.image_position = IMAGES_FIRST;
	return true;
}

bool spec_read_evaluation(const json_t *spec, struct evaluation *evaluation,
			  struct arena *arena, struct error *error)
{
	static const struct field field = { .key = "evaluation",
					    .type = FIELD_SECTION,
					    .fields = evaluation_fields };

	return read_config_part(spec, &field, evaluation, arena, error);
}

bool spec_read_ranges(const json_t *spec, struct error_ranges *ranges,
		      struct arena *arena, struct error *error)
{
	struct field_context context = { .arena = arena, .error = error };

	return field_read(&ranges_field, json_at(spec, "ranges"), ranges,
			  &context);
}

static bool read_engine(const json_t *value, struct engine_spec *engine,
			struct arena *arena, struct error *error)
{
	struct field_context context = { .arena = arena, .error = error };
	double version = json_number_value(json_at(value, "version"));

	/* A later version has other keys, so check before reading any. */
	if (version > ENGINE_VERSION) {
		error_key(error, "engine.version",
			  "this release reads up to version %d",
			  ENGINE_VERSION);
		return error_hint(error, "compile the spec again with this "
					 "release, or upgrade aisim");
	}
	return field_read(&engine_field, value, engine, &context);
}

bool spec_read_engine(const json_t *spec, struct engine_spec *engine,
		      struct arena *arena, struct error *error)
{
	const json_t *given = json_at(spec, "engine");

	if (!record_check_format(spec, error))
		return false;

	json_t *value = json_expand(given, error);

	if (given && !value)
		return error_under(error, "engine");

	bool ok = read_engine(value, engine, arena, error);

	json_decref(value);
	return ok;
}

void spec_replace_traffic(json_t *spec, const struct traffic *traffic,
			  const struct traffic *own)
{
	const struct images *budget = own->source.images;
	struct images images = {
		.only = { .width = UNSET, .height = UNSET, .count = UNSET,
			  .frames = UNSET, .seconds = UNSET, .fps = UNSET, },
		.identity.pool = UNSET,
	};
	struct traffic replacement = *traffic;
	json_t *config = json_at(spec, "config");

	if (traffic->source.images)
		images = *traffic->source.images;
	images.min_pixels = budget ? budget->min_pixels : UNSET;
	images.max_pixels = budget ? budget->max_pixels : UNSET;
	if (traffic->source.images ||
	    (traffic->source.type == SOURCE_TRACE &&
	     max64(images.min_pixels, images.max_pixels) != UNSET))
		replacement.source.images = &images;
	json_put(config, "traffic", field_write(&traffic_field, &replacement));
	spec_renew_id(spec);
}
