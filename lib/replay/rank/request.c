#include "replay/rank/request.h"

void request_init(struct request *request, struct prompt *prompt,
		  int64_t output_tokens)
{
	request->prompt = prompt;
	request->output_target = output_tokens;
	request->last_token_ns = UNSET;
	request->second_token_ns = UNSET;
	request->first_row_ns = UNSET;
	request->at = (struct milestones){
		.arrival_ns = UNSET,
		.frontend_ready_ns = UNSET,
		.received_ns = UNSET,
		.selected_ns = UNSET,
		.prefill_complete_ns = UNSET,
		.first_token_ns = UNSET,
	};
}

void request_release(struct request *request)
{
	prompt_release(request->prompt);
	free(request->offload);
	free(request->readmissions.items);
}

void request_note_admission(struct request *request, int64_t reused_tokens,
			    int64_t now_ns)
{
	struct admission_record again = { .at_ns = now_ns,
					  .reused_tokens = reused_tokens,
					  .is_readmission = true };

	request->reused_tokens = max64(request->reused_tokens, reused_tokens);
	if (request->at.selected_ns != UNSET) {
		VECTOR_PUSH(request->readmissions, again);
		return;
	}
	request->at.selected_ns = now_ns;
	request->first_reused_tokens = reused_tokens;
}

void request_history(const struct request *request, enum role_kind pool,
		     struct admissions *history)
{
	struct admission_record first = {
		.at_ns = request->at.selected_ns,
		.reused_tokens = request->first_reused_tokens
	};

	if (first.at_ns == UNSET)
		return;
	for (size_t i = 0; i <= request->readmissions.count; i++) {
		struct admission_record admission =
			i ? request->readmissions.items[i - 1] : first;

		admission.ordinal = (int64_t)history->count;
		admission.pool_ordinal = (int64_t)i;
		admission.pool = (int)pool;
		VECTOR_PUSH(*history, admission);
	}
}

void request_note_token(struct request *request, struct histogram *gaps,
			int64_t now_ns)
{
	if (request->outputs == 0) {
		request->at.first_token_ns = now_ns;
	} else {
		int64_t gap_ns = now_ns - request->last_token_ns;

		histogram_add(gaps, gap_ns, 1);
		request->longest_gap_ns =
			max64(request->longest_gap_ns, gap_ns);
	}
	if (request->outputs && request->second_token_ns == UNSET)
		request->second_token_ns = now_ns;
	request->last_token_ns = now_ns;
}
