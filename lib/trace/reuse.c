#include "trace/reuse.h"

#include "trace/import/prefixes.h"

struct reuse reuse_of(const struct import *import)
{
	struct prefixes prefixes = { 0 };
	struct reuse reuse = { 0 };
	int64_t history = 0;

	for (size_t i = 0; i < import->rows.count; i++) {
		const struct request_record *request =
			&import->rows.items[i].request;

		if (!request->extends)
			history = 0;
		prefixes_add(&prefixes, request);
		for (size_t k = 0; k < prefixes.repeats.count; k++)
			reuse.shared_tokens += prefixes.repeats.items[k].tokens;
		if (!request->hash_ids.count)
			reuse.cached_tokens += max64(
				0, min64(request->input_tokens,
					 request->cached_tokens - history));
		reuse.history_tokens += history;
		history += request->input_tokens + request->output_tokens;
	}
	prefixes_release(&prefixes);
	return reuse;
}
