/* A prediction or a search in YAML, through compile. */
#include "compile/space/search_file.h"
#include "fuzz.h"
#include "settings/document.h"

/*
 * A search with more candidates than this is read, but not run. So is one that
 * asks for longer runs, as optimizer.max_seconds lets the first one finish.
 */
enum {
	CANDIDATES_MAX = 200,
	REQUESTS_MAX = 10000
};

static bool asks_for_long_runs(const json_t *root)
{
	return json_number_at(root, "traffic.stop.requests") > REQUESTS_MAX ||
	       json_number_at(root, "traffic.stop.sessions") > REQUESTS_MAX ||
	       json_number_at(root, "traffic.stop.requests_per_load_unit") >
		       REQUESTS_MAX;
}

static double count_candidates(const struct space *space)
{
	double count = 1;

	for (size_t i = 0; i < SCOPES; i++)
		count *= (double)space->sizes[i];
	for (size_t i = 0; i < ROLES; i++)
		count *= (double)max64(1, space->replicas[i].count);
	return count;
}

static bool is_large_search(const json_t *root)
{
	if (!is_search(root))
		return false;

	struct compile_cache cache = { 0 };
	struct error error = { 0 };
	struct field_context context = { &cache.arena, json_array(), &error };
	struct search_file search;
	double count = 0;

	if (search_file_read(&search, root, &cache, &context))
		for (size_t i = 0; i < search.count; i++)
			count += count_candidates(&search.spaces[i]);
	search_file_release(&search);
	json_decref(context.notes);
	compile_cache_release(&cache);
	return count > CANDIDATES_MAX || asks_for_long_runs(root);
}

void fuzz(const char *text, size_t length)
{
	struct document document;
	struct error error = { 0 };
	struct setting deadline = SET("optimizer.max_seconds", "0.1");
	struct compile_options options = {
		.path = INPUT,
		.emit = EMIT_SPEC,
		.jobs = "1",
	};

	(void)text;
	if (length % 2 == 0)
		options.emit = (int)(length / 2 % (EMIT_KUBERNETES + 1));
	/* For specs, --what-if would also search, which is too slow. */
	options.what_if = options.emit != EMIT_SPEC && length % 5 == 0;
	if (fuzz_verdict(document_read(&document, INPUT, &error), &error) &&
	    !is_large_search(document.root)) {
		if (is_search(document.root))
			options.settings = (struct settings){ &deadline, 1 };
		fuzz_compile(&options);
	}
	document_release(&document);
}
