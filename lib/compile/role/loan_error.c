#include "compile/role/loan_error.h"

/* Four of five passes are within these; see docs/internals/borrowing.md. */
static const double loan_errors[LOANS] = {
	[LOAN_GPU] = 0.05,   [LOAN_ENGINE] = 0.14, [LOAN_GENERATION] = 0.21,
	[LOAN_DTYPE] = 0.21, [LOAN_VENDOR] = 0.59, [LOAN_PCIE] = 1,
};

/* The sizes of the two passes that stand for all of a role's. */
static const double recorded_request_tokens = 2048;
static const double chunk_tokens = 8192;
static const double decode_rows = 32;
static const double image_patches = 4096;

/* Returns the error of a pass with this batch for each list that has one. */
static double pass_error(const struct role *role,
			 const struct batch batches[LISTS])
{
	double whole_ms = 0;
	double doubtful_ms = 0;

	for (size_t list = 0; list < LISTS; list++) {
		const struct ops *ops = &role->forward.lists[list];

		if (batches[list].sequences == 0)
			continue;
		for (size_t i = 0; i < ops->count; i++) {
			struct ops one = { .items = &ops->items[i],
					   .count = 1 };
			double ms = ops_ms(&one, &role->gpu, batches[list]);

			whole_ms += ms;
			doubtful_ms += ms * loan_errors[one.items->kernel.loan];
		}
	}
	return whole_ms > 0 ? doubtful_ms / whole_ms : 0;
}

static double prefill_error(const struct role *role, double tokens)
{
	struct batch chunk = { .sequences = 1,
			       .tokens = fmin(tokens, chunk_tokens) };
	struct batch image = { .sequences = 1, .tokens = image_patches };

	chunk.prefix = (tokens - chunk.tokens) / 2;
	return pass_error(role, (struct batch[LISTS]){
					[LIST_TOKENS] = chunk,
					[LIST_SHARED] = chunk,
					[LIST_PREFILL] = chunk,
					[LIST_PATCHES] = image,
					[LIST_PATCH_ATTENTION] = image,
				});
}

static double decode_error(const struct role *role, double tokens)
{
	struct batch rows = { .sequences = decode_rows, .tokens = 1 };
	struct batch attending = rows;

	attending.prefix = tokens;
	return pass_error(role, (struct batch[LISTS]){
					[LIST_TOKENS] = rows,
					[LIST_SHARED] = rows,
					[LIST_SAMPLING] = rows,
					[LIST_DECODE] = attending,
				});
}

struct loan_error loan_error_of(const struct role_set *set)
{
	struct loan_error error = { 0 };

	for (size_t i = 0; i < set->count; i++) {
		const struct role *role = &set->roles[i];
		double tokens = role_mean_request_tokens(role);

		if (tokens < 1)
			tokens = recorded_request_tokens;
		if (role->kind != ROLE_DECODE)
			error.prefill = fmax(error.prefill,
					     prefill_error(role, tokens));
		if (role->kind != ROLE_PREFILL)
			error.decode =
				fmax(error.decode, decode_error(role, tokens));
	}
	return error;
}
