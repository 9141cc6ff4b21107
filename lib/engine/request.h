/* A request as a rank sees it. Whoever hands it to the rank owns it. */
#ifndef ENGINE_REQUEST_H
#define ENGINE_REQUEST_H

#include "base/alloc.h"
#include "base/heap.h"
#include "base/list.h"
#include "engine/prompt.h"
#include "record/result.h"

enum phase {
	PHASE_OUTSIDE, /* not yet received, or ended */
	PHASE_WAITING,
	PHASE_PREFILLING, /* admitted, with chunks still to launch */
	PHASE_RUNNING,
};

/* Its part in the running set, which alone may change it. */
struct row {
	int64_t join_step, last_step;
	int64_t place; /* in the batch; lower is earlier */
	bool parked;
	struct link link, fresh;
	struct heap_node finishing, riding;
};

struct request {
	struct prompt *prompt;
	int64_t output_target;
	int64_t state_tokens; /* of the pool, for its windows and state */
	enum phase phase;
	enum outcome outcome; /* once it has ended */

	/* While it runs these three lag behind; see running.h. */
	int64_t outputs; /* observed */
	int64_t kv_tokens;
	int64_t last_token_ns;

	struct milestones at;
	int64_t second_token_ns;
	int64_t first_reused_tokens, reused_tokens;
	VECTOR(struct admission_record) admissions; /* empty until the second */

	struct row row;
	struct heap_node waiting;
	struct radix_node *cached; /* the prefix that it locks */
	int64_t prompt_plan;	   /* the plan that launched its last chunk */
	struct link in_pass;	   /* until that pass is observed */
	struct link ended;
};

/* What a prefill computes: the prompt, and any outputs from before a
 * retraction. */
static inline int64_t request_sequence(const struct request *request)
{
	return request->prompt->tokens + request->outputs;
}

/* Takes over the prompt. */
void request_init(struct request *request, struct prompt *prompt,
		  int64_t output_tokens);
void request_release(struct request *request);

void request_note_admission(struct request *request, int64_t reused_tokens,
			    int64_t now_ns);

#endif
