#include "collect/calibrate/prediction.h"

#include "compile/resolve.h"
#include "compile/search/search_file.h"
#include "record/stream.h"
#include "replay/simulation.h"
#include "score/metrics/summary.h"
#include "trace/import/import.h"
#include "trace/synthetic.h"

const struct figure_name figure_names[FIGURES] = {
	{ "TTFT", "ttft_ms", "mean_ttft_ms" },
	{ "TPOT", "tpot_ms", "mean_tpot_ms" },
	{ "throughput", "request_throughput", "request_throughput_rps" },
};

struct reading reading_of(const json_t *metrics)
{
	double requests = json_number_at(metrics, "completed_requests");
	struct reading reading = {
		.requests = requests,
		.gpus = json_number_at(metrics, "total_gpus"),
		.input_tokens = json_number_at(metrics, "total_input_tokens") /
				requests,
		.output_tokens =
			json_number_at(metrics, "total_output_tokens") /
			requests,
	};

	for (size_t i = 0; i < FIGURES; i++) {
		double value = json_number_at(metrics, figure_names[i].metric);

		reading.figures[i] = isnormal(value) && value > 0 ? value : NAN;
	}
	return reading;
}

static bool has_experts(const struct forward *forward)
{
	for (const struct ops *ops = forward->lists;
	     ops < forward->lists + LISTS; ops++)
		for (size_t i = 0; i < ops->count; i++)
			if (ops->items[i].kind == KERNEL_EXPERTS)
				return true;
	return false;
}

static bool may_see_images(const struct role *role)
{
	const struct source *source = &role->config->traffic.source;

	return role->model.tower &&
	       (source->images || source->type == SOURCE_TRACE);
}

/* A wrong yes costs only replays. */
static bool role_feels(const struct role *role, enum constant_name name)
{
	switch (name) {
	case CONSTANT_EXPERTS:
	case CONSTANT_EXPERTS_EXCESS:
	case CONSTANT_SHARED_EXCESS:
		return has_experts(&role->forward);
	case CONSTANT_COLLECTIVE:
	case CONSTANT_COLLECTIVE_EXCESS:
		return role_gpus(role) > 1;
	case CONSTANT_HANDOFF_MS:
		return role->kind == ROLE_DECODE;
	case CONSTANT_TOWER:
	case CONSTANT_IMAGE_MS:
	case CONSTANT_PREPROCESS_US:
		return may_see_images(role);
	case CONSTANT_FEATURE_US:
		return may_see_images(role) && !role->worker->vision.cuda_ipc;
	case CONSTANT_BROADCAST_US:
		return may_see_images(role) && !role->worker->vision.cuda_ipc &&
		       role->layout.tensor > 1;
	case CONSTANT_IPC_FEATURE_US:
		return may_see_images(role) && role->worker->vision.cuda_ipc;
	default:
		return true;
	}
}

static bool expose(struct prediction *prediction, const struct role_set *set,
		   struct error *error)
{
	for (const struct role *role = set->roles;
	     role < set->roles + set->count; role++) {
		if (!role_uses_fits(role))
			continue;

		struct exposure *exposure =
			&prediction->roles[prediction->role_count++];

		exposure->platform = role_platform(role);
		for (enum constant_name name = 0; name < CONSTANTS; name++)
			exposure->feels[name] = role_feels(role, name);
	}
	if (prediction->role_count)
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

/* Lowering it here leaves its kernels in the catalog, for every process. */
static bool compile_root(struct prediction *prediction, const json_t *root,
			 struct compile_cache *cache, struct error *error)
{
	struct field_context context = { &cache->arena, json_array(), error };
	struct engine_spec engine;
	struct arena scratch = { 0 };
	struct role_set set;
	bool ok = check_kind(root, error) &&
		  resolve_prediction(&prediction->config, &set, &scratch, root,
				     cache, &context) &&
		  role_set_check_fit(&set, error) &&
		  expose(prediction, &set, error) &&
		  role_set_lower(&set, &engine, error);

	json_decref(context.notes);
	arena_release(&scratch);
	return ok;
}

bool prediction_read(struct prediction *prediction, const char *path,
		     struct compile_cache *cache, json_t *notes,
		     struct error *error)
{
	struct document document;
	bool ok = document_read(&document, path, error);

	*prediction = (struct prediction){ arena_string(&cache->arena, path) };
	if (ok && json_at(document.root, "engine.calibration")) {
		json_object_del(json_at(document.root, "engine"),
				"calibration");
		json_add_once(notes,
			      json_string("engine.calibration is set aside, as "
					  "the new file will take its place"));
	}
	ok = ok && (compile_root(prediction, document.root, cache, error) ||
		    document_locate(&document, error));
	document_release(&document);
	return ok;
}

bool prediction_feels(const struct prediction *prediction,
		      const struct calibration *calibration,
		      const struct constant *entry)
{
	for (size_t i = 0; i < prediction->role_count; i++)
		if (prediction->roles[i].feels[entry->name] &&
		    calibration_find(calibration,
				     (enum constant_name)entry->name,
				     &prediction->roles[i].platform) == entry)
			return true;
	return false;
}

static bool write_requests(const struct traffic *traffic, struct output *spool,
			   struct error *error)
{
	if (traffic->source.type != SOURCE_TRACE)
		return synthetic_write(traffic, spool, error);

	struct import import = { 0 };
	bool ok = import_read(&import, traffic, NULL, error);

	if (ok)
		import_write(&import, spool);
	import_release(&import);
	return ok;
}

static bool next_request(void *stream, const struct request_record **request,
			 struct error *error)
{
	const struct record *record;
	bool ok = stream_next(stream, &record, error);

	*request = ok && record ? &record->request : NULL;
	return ok;
}

/* A line of the spool means nothing to the user. */
static void leave_unplaced(void *stream, struct error *error)
{
	(void)stream;
	(void)error;
}

struct tally {
	struct summary summary;
	struct reading *reading;
};

static enum sink_answer add_result(void *context,
				   const struct result_record *result,
				   struct error *error)
{
	struct tally *tally = context;

	summary_add(&tally->summary, result);
	if (result->status != TERMINAL_REJECTED)
		return SINK_CONTINUE;
	error_set(error, "a request is rejected: %.*s",
		  (int)result->reason.length, result->reason.json);
	error_hint(error, "its report from aisim-score says what to do");
	return SINK_FAIL;
}

static void sum_up(void *context, const struct totals *totals)
{
	struct tally *tally = context;
	json_t *metrics = summary_metrics(&tally->summary, totals);

	*tally->reading = reading_of(metrics);
	json_decref(metrics);
}

static bool replay_spool(const struct engine_spec *engine,
			 const struct traffic *traffic, struct output *spool,
			 struct reading *reading, struct error *error)
{
	struct input *input = output_reopen(spool, error);

	if (!input)
		return false;

	struct simulation_options options = { { traffic_slots(traffic),
						traffic_slots(traffic) },
					      traffic_limit_ns(traffic) };
	struct tally tally = { .reading = reading };
	struct stream *stream = stream_from_input(input);
	bool ok = simulate(
		engine, &options,
		(struct request_source){ next_request, leave_unplaced, stream },
		(struct result_sink){ add_result, sum_up, &tally }, error);

	if (ok && !tally.summary.by_status[TERMINAL_COMPLETED]) {
		error_set(error, "no request completes");
		ok = error_hint(error, "its report from aisim-score says why");
	}
	summary_release(&tally.summary);
	stream_close(stream);
	input_close(input);
	return ok;
}

bool prediction_replay(const struct prediction *prediction,
		       struct calibration *calibration,
		       struct compile_cache *cache, struct reading *reading,
		       struct error *error)
{
	struct config config = prediction->config;
	struct arena arena = { 0 };
	struct field_context context = { &arena, json_array(), error };
	struct output *spool = output_open_temporary(error);
	struct engine_spec engine;
	struct role_set set;

	config.engine.calibration = calibration;

	bool ok = spool && role_set_resolve(&set, &config, cache, &context) &&
		  role_set_lower(&set, &engine, error) &&
		  write_requests(&config.traffic, spool, error) &&
		  replay_spool(&engine, &config.traffic, spool, reading, error);

	output_discard(spool);
	json_decref(context.notes);
	arena_release(&arena);
	if (ok)
		return true;
	*reading = reading_of(NULL);
	return error_at(error, prediction->path, 0);
}
