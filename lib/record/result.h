/*
 * This is the "result" line among the JSON lines that aisim's commands pipe to
 * each other. It says how one request ended, and when it passed each milestone.
 * aisim-replay writes one for each request, and aisim-score sums them up. Times
 * are nanoseconds on the run's clock. A worker is one replica of the model
 * server, and is "aggregated" if it does both prefill and decode. A pass is one
 * forward pass of the model. A number is UNSET (-1) if it does not apply, or if
 * its event never happened.
 */
#ifndef RECORD_RESULT_H
#define RECORD_RESULT_H

#include "record/flat/flat.h"

/* How a request ended, as its line's terminal_status says. */
enum terminal_status {
	TERMINAL_COMPLETED,
	TERMINAL_REJECTED,
	TERMINAL_CANCELED,
	TERMINAL_FAILED,
	TERMINAL_INCOMPLETE, /* cut off by the time limit */
	TERMINAL_STATUSES,
};

/* Why replay ended a request. outcome_texts maps each to a status. */
enum outcome {
	OUTCOME_COMPLETED,
	OUTCOME_CANCELED,
	OUTCOME_OVER_CONTEXT, /* the prompt exceeds the context length */
	OUTCOME_OVER_CACHE,   /* the prompt cannot fit in the KV cache */
	/*
	 * The prompt exceeds the token budget of one pass, and chunked prefill
	 * is off.
	 */
	OUTCOME_OVER_BUDGET,
	OUTCOME_OVER_ENCODER, /* an image exceeds vLLM's encoder cache */
	OUTCOME_NO_TOWER,     /* it has images; the model takes none */
	OUTCOME_IMAGE_SHAPE,  /* the image processor refuses a shape */
	OUTCOME_NO_VIDEO, /* it has a clip; the model's video is not modelled */
	OUTCOME_CLIP_SHAPE,	/* the server refuses a clip */
	OUTCOME_MANY_IMAGES,	/* it has more images or clips than allowed */
	OUTCOME_CUT_OFF,	/* it was unfinished at the time limit */
	OUTCOME_NOT_ARRIVED,	/* it had not been sent by the time limit */
	OUTCOME_ABANDONED,	/* it was never sent, as its play failed */
	OUTCOME_WORKER_LOST,	/* its worker failed while it was there */
	OUTCOME_WORKER_DOWN,	/* it was sent to a worker that had failed */
	OUTCOME_NO_WORKER,	/* the router had no worker to send it to */
	OUTCOME_WORKER_REMOVED, /* an autoscaler killed its worker */
	OUTCOMES,
};

/* How a play, which is all the requests of one agent's task, ended. */
enum play_status {
	PLAY_COMPLETED, /* every request of it did */
	PLAY_INCOMPLETE,
	PLAY_STATUSES,
};

/* How an outcome appears to users. */
struct outcome_text {
	enum terminal_status status;
	struct label reason; /* the line's "reason"; empty if it needs none */
	const char *advice;  /* for the report's warning, if it has a reason */
};

/* The text of each enum outcome. */
extern const struct outcome_text outcome_texts[OUTCOMES];

/* The name of each enum terminal_status, and then NULL. */
extern const char *const terminal_status_names[];

/*
 * One admission of a request: a scheduler took it from the queue and gave it KV
 * memory. A request is admitted again after each preemption.
 */
struct admission_record {
	int64_t ordinal;      /* among all the request's admissions, from 0 */
	int64_t pool_ordinal; /* among those by the same kind of worker */
	int pool; /* that kind: ROLE_AGGREGATED, ROLE_PREFILL or ROLE_DECODE */
	int64_t at_ns;
	int64_t reused_tokens; /* found in the prefix cache */
	bool is_readmission;   /* it followed a preemption */
};

/* When a request first reached each point on the way to its first token. */
struct milestones {
	int64_t arrival_ns;	     /* the client sent it */
	int64_t frontend_ready_ns;   /* it was tokenized and preprocessed */
	int64_t received_ns;	     /* the scheduler took it in */
	int64_t selected_ns;	     /* the scheduler admitted it to a batch */
	int64_t prefill_complete_ns; /* its last prefill pass ended */
	int64_t first_token_ns;
};

/*
 * When a request reached each point of its move from a prefill worker, the
 * source, to a decode worker, the destination.
 */
struct handoff_stamps {
	int64_t prefill_admit_ns;	  /* the source admitted it */
	int64_t source_held_ns;		  /* its KV was ready to send */
	int64_t destination_reserved_ns;  /* memory was set aside for the KV */
	int64_t destination_activated_ns; /* the KV arrived */
	int64_t decode_admit_ns;	  /* it joined a decode batch */
	int64_t source_released_ns;	  /* the source let go of the KV */
};

struct result_record {
	int64_t id;
	struct label request_id, session_id; /* as its request gave them */
	int64_t turn_index;  /* in its session or play, from 0 */
	int status;	     /* an enum terminal_status */
	struct label reason; /* why it did not complete */
	int64_t worker;	     /* the index of its aggregated or decode worker */
	int64_t prefill_worker;
	int64_t retries; /* how often it was sent again after a failure */
	/*
	 * The prompt tokens that the router took to be cached on worker and on
	 * prefill_worker, in that order.
	 */
	int64_t route_overlap, prefill_route_overlap;

	struct milestones at;
	struct handoff_stamps handoff;
	int64_t retried_ns; /* a retry began, to which the milestones belong */
	int64_t encoder_ready_ns; /* an encoder pool had done its images */
	int64_t tokenized_ns;	  /* only where tokenization is configured */
	int64_t first_admit_ns;	  /* replay sets it to at.selected_ns */
	int64_t last_token_ns;
	int64_t terminal_ns; /* it ended, for whatever reason */

	/* These five are durations. */
	int64_t ttft_ns;	/* from arrival to the first token */
	int64_t ttst_ns;	/* from the first token to the second */
	int64_t tpot_ns;	/* the mean gap between tokens */
	int64_t longest_gap_ns; /* the longest gap between tokens */
	int64_t latency_ns;	/* from arrival to the last token */

	int64_t input_length; /* the whole prompt's tokens, images included */
	int64_t requested_output_length, output_length;
	int64_t reused_tokens; /* the most that any prefill found cached */
	int64_t first_reused_tokens; /* what its first prefill found cached */
	/*
	 * Only with KV offload: how much of that was on the GPU, and how much
	 * was loaded from the host, or from storage by way of the host.
	 */
	int64_t first_gpu_reused_tokens, first_host_reused_tokens;
	int64_t first_storage_reused_tokens; /* a part of the host's */
	/* How long it was passed over for copies, before that admission. */
	int64_t load_wait_ns;
	int64_t decode_reused_tokens; /* what a decode worker found cached */

	/*
	 * The two counts and the list are set only if the request was admitted
	 * again after a preemption.
	 */
	int64_t admission_count, readmission_count;
	ARRAY(struct admission_record) admissions;

	/*
	 * Only the last result of a play that has started has its status, and,
	 * if it completed, the time from its first request to its last reply.
	 */
	struct label play_id;
	int play_status; /* an enum play_status */
	int64_t play_latency_ns;
};

/* Returns the mean gap between the tokens of a result that has several. */
static inline int64_t result_mean_gap_ns(const struct result_record *result)
{
	int64_t gaps = result->output_length - 1;

	return (result->last_token_ns - result->at.first_token_ns + gaps / 2) /
	       gaps;
}

/* The table with which flat.h reads and writes a struct result_record. */
extern const struct flat_table result_table;

/*
 * Checks that a completed result has the lengths and times that scoring needs,
 * and that the times are in order. Otherwise sets the error and returns false.
 * A result of any other status passes.
 */
bool result_record_check(const struct result_record *result,
			 struct error *error);

#endif
