#include "compile/estimate/estimate_write.h"

#include "record/stream.h"

static const char *const rate_names[RATES] = { "load",	     "frontend",
					       "encoder",    "prefill",
					       "ttft_bound", "transfer",
					       "decode" };

/* A closed form is not good for more digits. */
static void put(json_t *line, const char *key, double value)
{
	json_put(line, key,
		 json_figure(isfinite(value) && value != 0
				     ? number_shortened(value, 7)
				     : value));
}

json_t *estimate_line(const struct proposal *proposal, enum outlook outlook,
		      const char *label)
{
	bool joint = proposal->replica_models[ROLE_AGGREGATED];
	json_t *line = record_new("estimate");
	struct estimate estimate;
	double capacity_rps = INFINITY;

	estimate_of(&estimate, proposal, outlook);

	const struct figures *figures = &estimate.figures;

	if (*label)
		json_put(line, "label", json_string_nocheck(label));
	put(line, "total_gpus", figures->gpus);
	put(line, "request_throughput_rps", estimate.rps);
	put(line, "output_throughput_tok_s", figures->tokens_per_second);
	put(line, "output_throughput_tok_s_per_gpu",
	    figures->tokens_per_second / figures->gpus);
	put(line, "ttft_ms", estimate.ttft_ms);
	put(line, "tpot_ms", estimate.tpot_ms);
	put(line, "e2e_latency_ms", figures->e2e_ms - estimate.wait_ms);
	put(line, "wait_ms", estimate.wait_ms);
	put(line, "concurrency", estimate.concurrency);
	json_put(line, "bottleneck",
		 json_string(joint && estimate.bottleneck == RATE_DECODE
				     ? "aggregated"
				     : rate_names[estimate.bottleneck]));
	for (size_t rate = RATE_FRONTEND; rate < RATES; rate++) {
		char key[32];

		snprintf(key, sizeof(key), "%s_rps",
			 joint && rate == RATE_DECODE ? "aggregated"
						      : rate_names[rate]);
		if (estimate.rates[rate] < 1e9) /* else it takes no time */
			put(line, key, estimate.rates[rate]);
		capacity_rps = fmin(capacity_rps, estimate.rates[rate]);
	}
	put(line, "max_rps", capacity_rps);
	put(line, "max_tok_s_per_gpu",
	    capacity_rps *
		    proposal->replica_models[joint ? ROLE_AGGREGATED
						   : ROLE_DECODE]
			    ->output_tokens /
		    figures->gpus);
	return line;
}

void estimate_add_row(struct text_table *table, const json_t *line)
{
	static const char *const keys[] = { "request_throughput_rps",
					    "max_rps",
					    "output_throughput_tok_s_per_gpu",
					    "ttft_ms",
					    "wait_ms",
					    "tpot_ms" };

	if (!table->cells.count) {
		table->left = 3 << (1 + COUNT_OF(keys));
		text_table_row(table,
			       "GPUs|requests/s|at "
			       "most|tokens/s/GPU|TTFT|wait|TPOT|limited by|");
	}
	text_table_number(table, json_number_at(line, "total_gpus"), 0);
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (json_at(line, keys[i]))
			text_table_number(table, json_number_at(line, keys[i]),
					  2);
		else
			text_table_cell(table, "-");
	}
	text_table_cell(table, "%s", json_text_at(line, "bottleneck"));
	text_table_cell(table, "%s", json_text_at(line, "label"));
	text_table_end_row(table);
}
