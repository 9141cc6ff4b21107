#include "predict/predict.h"

#include "predict/stream_rounding.h"
#include "replay/capacity.h"
#include "score/metrics/outlook.h"

static const struct sla no_sla = {
	.ttft_ms = UNSET,
	.itl_ms = UNSET,
	.max_itl_ms = UNSET,
	.e2e_ms = UNSET,
	.attainment = UNSET,
};

/* The source that stands where aisim-trace does in the pipeline. */
struct feeder {
	struct request_source traffic;
	struct request_record rounded;
};

/* The sink that stands where aisim-score does in the pipeline. */
struct scorer {
	struct result_sink observer;
	const struct traffic *traffic;
	struct summary summary;
	json_t *metrics; /* NULL unless the run has reached its end */
};

static bool next_request(void *context, const struct request_record **request,
			 struct error *error)
{
	struct feeder *feeder = context;

	if (!feeder->traffic.next(feeder->traffic.context, request, error))
		return false;
	if (*request)
		*request = request_as_streamed(*request, &feeder->rounded);
	return true;
}

static enum sink_answer add_result(void *context,
				   const struct result_record *result,
				   struct error *error)
{
	struct scorer *scorer = context;
	const struct result_sink *observer = &scorer->observer;
	struct result_record rounded;

	result = result_as_streamed(result, &rounded);
	summary_add(&scorer->summary, result);
	if (!observer->result)
		return SINK_CONTINUE;
	return observer->result(observer->context, result, error);
}

static void add_totals(void *context, const struct totals *totals)
{
	struct scorer *scorer = context;
	const struct result_sink *observer = &scorer->observer;

	scorer->metrics = summary_metrics(&scorer->summary, totals);
	outlook_put(scorer->metrics, &scorer->summary, totals, scorer->traffic);
	if (observer->end)
		observer->end(observer->context, totals);
}

static bool replay(const struct prediction *prediction, struct feeder *feeder,
		   struct scorer *scorer, struct error *error)
{
	const struct traffic *traffic = prediction->traffic;
	int64_t slots = traffic_slots(traffic);
	struct simulation_options options = {
		.slots = { .untimed = slots,
			   .timed = slots,
			   .lanes = traffic->load.agentic_lanes },
		.limit_ns = traffic_limit_ns(traffic),
		.unsampled = true,
	};
	struct request_source source = { .next = next_request,
					 .context = feeder };
	struct result_sink sink = {
		.result = add_result,
		.end = add_totals,
		.context = scorer,
	};

	if (traffic->load.type != LOAD_CAPACITY)
		return simulate(prediction->engine, &options, source, sink,
				error);

	struct capacity_question question = {
		.engine = prediction->engine,
		.options = options,
		.sla = scorer->summary.sla,
		.traffic = traffic,
		.generated = true,
		.rough = prediction->rough_capacity,
	};

	return capacity_simulate(&question, source, sink, error);
}

bool predict(const struct prediction *prediction, json_t **metrics,
	     struct error *error)
{
	struct scorer scorer = {
		.observer = prediction->observer,
		.traffic = prediction->traffic,
		.summary.sla = prediction->sla ? *prediction->sla : no_sla,
		.summary.metrics_only = true,
	};
	struct traffic_reader reader;
	struct feeder feeder = {
		.traffic = traffic_reader_open(&reader, prediction->traffic,
					       prediction->trace),
	};

	if (!prediction->engine->faults.count)
		windows_by_minute(&scorer.summary.windows);

	bool ok = replay(prediction, &feeder, &scorer, error);

	traffic_reader_close(&reader);
	summary_release(&scorer.summary);
	*metrics = scorer.metrics;
	return ok;
}

int64_t prediction_result_count(const struct prediction *prediction)
{
	const struct traffic *traffic = prediction->traffic;
	const struct import *trace = prediction->trace;
	int64_t count = 0;

	if (traffic->source.type != SOURCE_TRACE)
		return traffic_count(traffic) * traffic_turns(traffic);
	for (size_t i = 0; i < trace->rows.count; i++)
		if (!trace->rows.items[i].request.warmup)
			count++;
	return count * (1 + trace->repeats);
}
