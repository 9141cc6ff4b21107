#include "collect/calibrate/calibration_file.h"

#include "compile/forward/calibrated.h"

/* Returns a neutral, unscoped entry for each name, then the built-in ones. */
static struct calibration with_defaults(const struct calibration *builtin,
					struct arena *arena)
{
	struct calibrated neutral = calibrated_for(NULL, NULL, NULL);
	size_t count = CONSTANTS + builtin->constants.count;
	struct constant *entries = arena_alloc(arena, count * sizeof(*entries));

	for (int name = 0; name < CONSTANTS; name++)
		entries[name] =
			(struct constant){ .name = name,
					   .backend = UNSET,
					   .generation = UNSET,
					   .value = neutral.values[name] };
	for (size_t i = CONSTANTS; i < count; i++)
		entries[i] = builtin->constants.items[i - CONSTANTS];
	return (struct calibration){ .constants = { entries, count } };
}

static bool affects_backend(const struct runs *runs, int backend,
			    const struct calibration *calibration,
			    const struct constant *entry)
{
	for (size_t i = 0; i < runs->count; i++) {
		const struct prediction_file *prediction =
			&runs->items[i].prediction;

		if (prediction->config.engine.backend == backend &&
		    prediction_file_depends_on(prediction, calibration, entry))
			return true;
	}
	return false;
}

/* The entries keep their order, so each run still gets the value it had. */
bool calibration_of_runs(struct calibration *calibration, struct runs *runs,
			 struct error *error)
{
	const struct calibration *builtin =
		compile_cache_calibration(&runs->cache, error);

	if (!builtin)
		return false;

	struct arena *arena = &runs->cache.arena;
	struct calibration all = with_defaults(builtin, arena);
	VECTOR(struct constant) kept = { 0 };

	for (int backend = 0; backend_names[backend]; backend++) {
		for (size_t i = 0; i < all.constants.count; i++) {
			if (!affects_backend(runs, backend, &all,
					     &all.constants.items[i]))
				continue;
			VECTOR_PUSH(kept, all.constants.items[i]);
			kept.items[kept.count - 1].backend = backend;
		}
	}
	*calibration = (struct calibration){
		.constants = { arena_copy(arena, kept.items,
					  kept.count * sizeof(*kept.items)),
			       kept.count }
	};
	free(kept.items);
	return true;
}

/* Returns whether a built-in entry would reach the role past the user's own. */
static bool uses_builtin(const struct calibration *own,
			 const struct calibration *builtin,
			 const struct role_sensitivity *role)
{
	struct calibrated with = calibrated_for(builtin, own, &role->platform);
	struct calibrated without = calibrated_for(NULL, own, &role->platform);

	for (size_t name = 0; name < CONSTANTS; name++)
		if (role->affected_by[name] &&
		    with.values[name] != without.values[name])
			return true;
	return false;
}

bool calibration_check_cover(const struct calibration *calibration,
			     const char *path, struct runs *runs,
			     struct error *error)
{
	const struct calibration *builtin =
		compile_cache_calibration(&runs->cache, error);
	bool uncovered = false;

	if (!builtin)
		return false;
	for (size_t i = 0; i < runs->count; i++) {
		const struct prediction_file *prediction =
			&runs->items[i].prediction;

		for (size_t role = 0; role < prediction->role_count; role++)
			if (uses_builtin(calibration, builtin,
					 &prediction->roles[role]))
				uncovered = true;
	}
	if (uncovered)
		json_append_printf(
			runs->notes,
			"%s is fitted without the built-in constants; add "
			"'alone: true' to it, so that predictions go without "
			"them too",
			path);
	return true;
}

static void put_scope(struct buffer *out, const struct constant *entry)
{
	if (entry->backend != UNSET)
		buffer_printf(out, ", backend: %s",
			      backend_names[entry->backend]);
	if (entry->before)
		buffer_printf(out, ", before: '%s'", entry->before);
	if (entry->generation != UNSET)
		buffer_printf(out, ", generation: %s",
			      generation_names[entry->generation]);
}

void calibration_write(const struct calibration *calibration,
		       const bool names[CONSTANTS], const double *values,
		       struct buffer *out)
{
	buffer_puts(out, "# From aisim-collect calibrate, for "
			 "engine.calibration.\nconstants:\n");
	for (size_t i = 0; i < calibration->constants.count; i++) {
		const struct constant *entry = &calibration->constants.items[i];

		if (!names[entry->name])
			continue;
		buffer_printf(out, "  - {name: %s",
			      constant_names[entry->name]);
		put_scope(out, entry);
		buffer_printf(out, ", value: %g}\n", values[i]);
	}
}
