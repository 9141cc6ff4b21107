#include "collect/calibrate/prediction_file.h"

#include "compile/estimate/resolve.h"
#include "compile/space/search_file.h"
#include "predict/predict.h"

static bool is_experts(int kind)
{
	return kind == KERNEL_EXPERTS;
}

static bool has_op(const struct forward *forward, bool (*is_wanted)(int kind))
{
	for (const struct ops *ops = forward->lists;
	     ops < forward->lists + LISTS; ops++)
		for (size_t i = 0; i < ops->count; i++)
			if (is_wanted(ops->items[i].kind))
				return true;
	return false;
}

static bool may_see_images(const struct role *role)
{
	const struct source *source = &role->config->traffic.source;

	return role->model.tower &&
	       (source->images || source->type == SOURCE_TRACE);
}

/* When unsure, return true. That only costs extra replays. */
static bool constant_affects_role(const struct role *role,
				  enum constant_name name)
{
	switch (name) {
	case CONSTANT_EXPERTS:
	case CONSTANT_EXPERTS_EXCESS:
	case CONSTANT_SHARED_EXCESS:
	case CONSTANT_BLOCK_EXPERTS:
	case CONSTANT_PADDED_EXPERTS:
	case CONSTANT_ONE_TOKEN:
	case CONSTANT_ROUTING:
		return has_op(&role->forward, is_experts);
	case CONSTANT_SPARSE_EXCESS:
		return has_op(&role->forward, kernel_is_module);
	case CONSTANT_WIDE_EXCESS:
		return role->layout.exchange != EXCHANGE_GATHER;
	case CONSTANT_COLLECTIVE:
	case CONSTANT_COLLECTIVE_EXCESS:
		return role_gpus(role) > 1;
	case CONSTANT_HANDOFF_MS:
		return role->kind == ROLE_DECODE;
	case CONSTANT_TOWER:
	case CONSTANT_IMAGE_MS:
	case CONSTANT_PREPROCESS_US:
	case CONSTANT_IMAGE_CPU:
	case CONSTANT_SMALL_IMAGES:
	case CONSTANT_PROCESSOR_MS:
	case CONSTANT_TOWER_LAUNCH_US:
		return may_see_images(role);
	case CONSTANT_FEATURE_US:
		return may_see_images(role) && !role->worker->vision.cuda_ipc;
	case CONSTANT_BROADCAST_US:
		return may_see_images(role) && !role->worker->vision.cuda_ipc &&
		       role->layout.tensor > 1;
	case CONSTANT_IPC_FEATURE_US:
		return may_see_images(role) && role->worker->vision.cuda_ipc;
	case CONSTANT_EMBEDDING_COPY_MS:
	case CONSTANT_EMBEDDING_RECEIVE_MS:
		return role->config->engine.workers.encoder;
	default:
		return !is_preprocessing_step(name) || may_see_images(role);
	}
}

/* Lists the roles that calibration applies to, and fails if there is none. */
static bool list_roles(struct prediction_file *file, const struct role_set *set,
		       struct error *error)
{
	for (const struct role *role = set->roles;
	     role < set->roles + set->count; role++) {
		if (!role_uses_fits(role))
			continue;

		struct role_sensitivity *sensitivity =
			&file->roles[file->role_count++];

		file->worker_gpus = role_gpus(role);
		sensitivity->platform = role_platform(role);
		for (enum constant_name name = 0; name < CONSTANTS; name++)
			sensitivity->affected_by[name] =
				constant_affects_role(role, name);
	}
	if (file->role_count)
		return true;
	if (set->roles->worker->timing.type == TIMING_DEFAULT) {
		error_key(error, "engine.database_mode",
			  "no constant changes the SOL roofline");
		return error_hint(error, "remove this key");
	}
	error_key(error, "timing",
		  "no constant changes fixed or polynomial timing");
	error_hint(error, "remove this section");
	return config_blame(set->roles->kind, error);
}

static bool check_kind(const json_t *root, struct error *error)
{
	if (is_search(root)) {
		error_key(error, "optimization",
			  "this is a search, and a benchmark measures one "
			  "deployment");
		return error_hint(error,
				  "give the prediction that was run; "
				  "aisim-score --save writes candidates");
	}
	if (strcmp(json_text_at(root, "traffic.load.type"), "capacity") != 0)
		return true;
	error_key(error, "traffic.load.type",
		  "a benchmark measures one load, not a capacity");
	return error_hint(error, "give the rate or concurrency that was run");
}

/* The engine is lowered only so that its faults are reported with a line. */
static bool compile_root(struct prediction_file *file, const json_t *root,
			 struct compile_cache *cache, struct error *error)
{
	struct field_context context = { .arena = &cache->arena,
					 .notes = json_array(),
					 .error = error };
	struct engine_spec engine;
	struct arena scratch = { 0 };
	struct role_set set;
	bool ok = check_kind(root, error) &&
		  resolve_prediction(&file->config, &set, &scratch, root, cache,
				     &context) &&
		  role_set_check_fit(&set, error) &&
		  list_roles(file, &set, error) &&
		  role_set_lower(&set, &engine, error);

	json_decref(context.notes);
	arena_release(&scratch);
	return ok;
}

bool prediction_file_read(struct prediction_file *file, const char *path,
			  struct compile_cache *cache, json_t *notes,
			  struct error *error)
{
	struct document document;
	bool ok = document_read(&document, path, error);

	*file = (struct prediction_file){ .path = arena_string(&cache->arena,
							       path) };
	if (ok && json_at(document.root, "engine.calibration")) {
		json_object_del(json_at(document.root, "engine"),
				"calibration");
		json_add_once(notes,
			      json_string("engine.calibration is set aside, as "
					  "the new file will take its place"));
	}
	if (ok && !compile_root(file, document.root, cache, error))
		ok = document_locate(&document, error);
	document_release(&document);
	return ok;
}

bool prediction_file_depends_on(const struct prediction_file *file,
				const struct calibration *calibration,
				const struct constant *entry)
{
	for (size_t i = 0; i < file->role_count; i++)
		if (file->roles[i].affected_by[entry->name] &&
		    calibration_find(calibration,
				     (enum constant_name)entry->name,
				     &file->roles[i].platform) == entry)
			return true;
	return false;
}

static enum sink_answer refuse_rejected(void *context,
					const struct result_record *result,
					struct error *error)
{
	(void)context;
	if (result->status != TERMINAL_REJECTED)
		return SINK_CONTINUE;
	error_set(error, "a request is rejected: %.*s",
		  (int)result->reason.length, result->reason.json);
	error_hint(error, "its report from aisim-score says what to do");
	return SINK_FAIL;
}

static bool take_reading(const struct prediction_file *file,
			 const struct engine_spec *engine,
			 struct reading *reading, struct error *error)
{
	struct prediction inputs = {
		.engine = engine,
		.traffic = &file->config.traffic,
		.trace = file->trace,
		.sla = &file->config.evaluation.sla,
		.observer.result = refuse_rejected,
	};
	json_t *metrics;

	if (!predict(&inputs, &metrics, error))
		return false;
	*reading = reading_of(metrics);
	json_decref(metrics);
	if (reading->requests > 0)
		return true;
	error_set(error, "no request completes");
	return error_hint(error, "its report from aisim-score says why");
}

bool prediction_file_replay(const struct prediction_file *file,
			    struct calibration *calibration,
			    struct compile_cache *cache,
			    struct reading *reading, struct error *error)
{
	struct config config = file->config;
	struct arena arena = { 0 };
	struct field_context context = { .arena = &arena,
					 .notes = json_array(),
					 .error = error };
	struct engine_spec engine;
	struct role_set set;

	config.engine.calibration = calibration;

	bool ok = role_set_resolve(&set, &config, cache, &context) &&
		  role_set_lower(&set, &engine, error) &&
		  take_reading(file, &engine, reading, error);

	json_decref(context.notes);
	arena_release(&arena);
	return ok || error_at(error, file->path, 0);
}
