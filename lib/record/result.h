/* A result line: how one request ended, and when it passed each milestone. */
#ifndef RECORD_RESULT_H
#define RECORD_RESULT_H

#include "record/flat/flat.h"

enum terminal_status {
	TERMINAL_COMPLETED,
	TERMINAL_REJECTED,
	TERMINAL_CANCELED,
	TERMINAL_FAILED,
	TERMINAL_INCOMPLETE, /* cut off by the time limit */
	TERMINAL_STATUSES,
};

enum outcome {
	OUTCOME_COMPLETED,
	OUTCOME_CANCELED,
	OUTCOME_OVER_CONTEXT,
	OUTCOME_OVER_CACHE,
	OUTCOME_OVER_BUDGET,
	OUTCOME_OVER_ENCODER,
	OUTCOME_NO_TOWER,
	OUTCOME_IMAGE_SHAPE,
	OUTCOME_CUT_OFF,
	OUTCOME_NOT_ARRIVED,
	OUTCOMES,
};

struct outcome_text {
	enum terminal_status status;
	struct label reason;
	const char *advice; /* for the report's warning */
};

extern const struct outcome_text outcome_texts[OUTCOMES];
extern const char *const terminal_status_names[];

struct admission_record {
	int64_t ordinal, pool_ordinal;
	int pool; /* a language role */
	int64_t at_ns;
	int64_t reused_tokens;
	bool is_readmission;
};

/* The first time that each happened, or UNSET. */
struct milestones {
	int64_t arrival_ns;
	int64_t frontend_ready_ns;
	int64_t received_ns;
	int64_t selected_ns;
	int64_t prefill_complete_ns;
	int64_t first_token_ns;
};

/* The same for a request that goes from a prefill to a decode worker. */
struct handoff_stamps {
	int64_t prefill_admit_ns, source_held_ns;
	int64_t destination_reserved_ns, destination_activated_ns;
	int64_t decode_admit_ns, source_released_ns;
};

struct result_record {
	int64_t id;
	struct label request_id, session_id;
	int64_t turn_index;
	int status;
	struct label reason;
	int64_t worker, prefill_worker;
	int64_t route_overlap, prefill_route_overlap; /* tokens */

	struct milestones at;
	struct handoff_stamps handoff;
	int64_t encoder_ready_ns, tokenized_ns;
	int64_t first_admit_ns, last_token_ns, terminal_ns;
	int64_t ttft_ns, ttst_ns, tpot_ns, latency_ns;

	int64_t input_length, requested_output_length, output_length;
	int64_t reused_tokens, first_reused_tokens, decode_reused_tokens;

	/* Only after a readmission. */
	int64_t admission_count, readmission_count;
	ARRAY(struct admission_record) admissions;
};

extern const struct flat_table result_table;

/* The rules that join one line's keys. */
bool result_record_check(const struct result_record *result,
			 struct error *error);

#endif
