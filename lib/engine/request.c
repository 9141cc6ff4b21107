#include "engine/request.h"

void request_init(struct request *request, struct prompt *prompt,
		  int64_t output_tokens)
{
	*request = (struct request){
		.prompt = prompt,
		.output_target = output_tokens,
		.last_token_ns = UNSET,
		.at = { UNSET, UNSET, UNSET, UNSET, UNSET, UNSET },
		.second_token_ns = UNSET,
	};
}

void request_release(struct request *request)
{
	prompt_release(request->prompt);
	free(request->admissions.items);
}

static void add_to_history(struct request *request, int64_t reused_tokens,
			   int64_t at_ns)
{
	int64_t ordinal = (int64_t)request->admissions.count;
	struct admission_record admission = {
		.ordinal = ordinal,
		.pool_ordinal = ordinal,
		.pool = POOL_AGGREGATED,
		.at_ns = at_ns,
		.reused_tokens = reused_tokens,
		.is_readmission = ordinal > 0,
	};

	VECTOR_PUSH(request->admissions, admission);
}

void request_note_admission(struct request *request, int64_t reused_tokens,
			    int64_t now_ns)
{
	request->reused_tokens = max64(request->reused_tokens, reused_tokens);
	if (request->at.selected_ns == UNSET) {
		request->at.selected_ns = now_ns;
		request->first_reused_tokens = reused_tokens;
		return;
	}
	if (!request->admissions.count)
		add_to_history(request, request->first_reused_tokens,
			       request->at.selected_ns);
	add_to_history(request, reused_tokens, now_ns);
}
