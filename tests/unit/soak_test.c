/*
 * usage: soak_test [COUNT [SEED]]
 * Takes random predictions through compile, trace, replay and score, until
 * COUNT have completed a request. The last one's files stay in the working
 * folder. A crash, a hang, a leak, or a difference from --check or from
 * predict() prints the prediction and its trace. From the default COUNT up, it
 * also fails if one of the features below was in none that completed.
 */
#include <signal.h>
#include <unistd.h>

#include "base/invariant.h"
#include "check.h"
#include "compile/emit.h"
#include "io/yaml.h"
#include "lowered.h"
#include "random_prediction.h"
#include "replay/replay.h"
#include "score/score.h"
#include "trace/trace.h"

enum {
	SETUPS = 400, /* over which the predictions are spread */
	DEFAULT_COUNT = 48,
	HANG_SECONDS = 120,
	/* In a row that complete nothing, before a setup is given up. */
	MISSES_MAX = 10,
};

/* Global, for the signal handler. */
static struct buffer yaml, trace;

static void show(const char *text, size_t length)
{
	if (length && write(STDERR_FILENO, text, length) < 0)
		_Exit(EXIT_FAILURE);
}

static void give_up(int signal_number)
{
	static const char hang[] = "# This hangs:\n",
			  other[] = "# This fails:\n";

	if (signal_number == SIGALRM)
		show(hang, sizeof(hang) - 1);
	else
		show(other, sizeof(other) - 1);
	show(yaml.data, yaml.length);
	show(trace.data, trace.length);
	_Exit(EXIT_FAILURE);
}

static struct output *create(const char *path)
{
	struct error error;

	unlink(path); /* a file system may flush a file that replaces another */

	struct output *output = output_open(path, &error);

	INVARIANT(output);
	return output;
}

static void save(const char *path, const struct buffer *text)
{
	struct error error;
	struct output *output = create(path);

	buffer_add(output_buffer(output), text->data, text->length);
	require(output_commit(output, &error), &error);
}

static bool compile_spec(struct compile_cache *cache, struct error *error)
{
	struct emitter emitter = {
		.emit = EMIT_SPEC,
		.output = create("spec"),
		.cache = cache,
		.notes = json_array(),
		.warnings = json_array(),
	};
	json_t *root =
		yaml_read(buffer_string(&yaml), yaml.length, NULL, error);

	INVARIANT(root);

	bool ok = emit_prediction(&emitter, root, "", error);

	emitter_finish(&emitter);
	json_decref(emitter.notes);
	json_decref(emitter.warnings);
	json_decref(root);
	return output_finish(emitter.output, ok, error);
}

static bool write_requests(struct error *error)
{
	struct output *output = create("requests");
	struct stream *stream = stream_open(&(const char *){ "spec" }, 1);
	json_t *notes = json_array();
	bool ok = trace_specs(stream, output, notes, error);

	json_decref(notes);
	stream_close(stream);
	return output_finish(output, ok, error);
}

/* Leaves the results both in the file "run" and in the buffer. */
static bool replay(struct replay_options options, struct buffer *run,
		   struct error *error)
{
	struct stream *stream = stream_open(&(const char *){ "requests" }, 1);
	struct output *output = create("run");
	bool ok = replay_stream(&options, stream, output, error);

	stream_close(stream);
	return output_finish(output, ok, error) &&
	       input_read_file("run", run, error);
}

/* Returns whether a request completed. */
static bool replay_both_ways(struct random *random, struct error *error)
{
	struct buffer quick = { 0 }, checked = { 0 };
	struct replay_options checking = { .check = true };

	if (random_between(random, 1, 8) == 1)
		checking.timeline = create("timeline");
	require(replay((struct replay_options){ 0 }, &quick, error), error);
	require(replay(checking, &checked, error), error);
	if (checking.timeline)
		output_discard(checking.timeline);
	INVARIANT(strcmp(buffer_string(&quick), buffer_string(&checked)) == 0);

	bool completed =
		strstr(quick.data, "\"terminal_status\":\"completed\"");

	buffer_release(&quick);
	buffer_release(&checked);
	return completed;
}

static void score(int format, struct error *error)
{
	struct score_options options = { .format = format, .target = UNSET };
	struct output *output = create("report");

	/* A missed SLA sets an error, but the report is whole. */
	score_files(&options, &(const char *){ "run" }, 1, output, error);
	require(error_status(error) != STATUS_BAD_INPUT, error);
	*error = (struct error){ 0 };
	require(output_commit(output, error), error);
}

static void compare_in_memory(struct compile_cache *cache, struct error *error)
{
	struct lowered *lowered = lower_file("run.yaml", cache);
	json_t *metrics;

	score(FORMAT_JSON, error);
	require(predict(&lowered->prediction, &metrics, error), error);
	INVARIANT(equals_report(metrics, "report"));
	json_decref(metrics);
	lowered_free(lowered);
}

/* These are LeakSanitizer's, and are NULL in a build without it. */
// NOLINTBEGIN(bugprone-reserved-identifier)
int __lsan_do_recoverable_leak_check(void) __attribute__((weak));
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));
// NOLINTEND(bugprone-reserved-identifier)

/* The search is slow, and needless unless more is held than last time. */
static void check_leaks(void)
{
	static size_t last;

	if (!__lsan_do_recoverable_leak_check)
		return;

	size_t held = __sanitizer_get_current_allocated_bytes();

	INVARIANT(held <= last || !__lsan_do_recoverable_leak_check());
	last = held;
}

enum ending {
	REFUSED,
	NONE_COMPLETED,
	COMPLETED,
	ENDINGS
};

/* Compile may refuse a prediction, but a later command may not. */
static enum ending try_one(struct setup setup, struct compile_cache *cache,
			   struct random *random)
{
	struct error error = { 0 };

	yaml.length = trace.length = 0;
	draw_prediction(&yaml, &trace, setup, random);
	save("run.yaml", &yaml);
	save(TRACE_PATH, &trace);
	alarm(HANG_SECONDS);
	if (!compile_spec(cache, &error))
		return REFUSED;
	require(write_requests(&error), &error);

	bool completed = replay_both_ways(random, &error);

	/* predict() runs no fixed fleet beside an autoscaled one. */
	if (!strstr(buffer_string(&yaml), "compare: true"))
		compare_in_memory(cache, &error);
	score((int)random_between(random, 0, FORMAT_HTML), &error);
	return completed ? COMPLETED : NONE_COMPLETED;
}

/* The keys of features that are often refused, and so could go untested. */
static const char *const features[] = {
	"speculation:", "host_offload:", "decode_context:", "prefill_context:",
	"faults:",	"autoscaler:",	 "video:",	    "{schedule:",
	"agentic",	"scale:"
};

/* Adds the last prediction to the counts of the features that it has. */
static void count_features(int64_t *uses)
{
	for (size_t i = 0; i < COUNT_OF(features); i++)
		if (strstr(buffer_string(&yaml), features[i]))
			uses[i]++;
}

int main(int argc, char **argv)
{
	int64_t wanted = argc > 1 ? strtoll(argv[1], NULL, 10) : DEFAULT_COUNT;
	uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
	int64_t counts[ENDINGS] = { 0 };
	int64_t uses[COUNT_OF(features)] = { 0 };

	signal(SIGABRT, give_up);
	signal(SIGALRM, give_up);
	for (uint64_t round = 0; counts[COMPLETED] < wanted; round++) {
		struct random random = random_stream(seed, round);
		struct setup setup = draw_setup(&random);
		struct compile_cache cache = { 0 };
		int64_t until =
			min64(wanted, counts[COMPLETED] + 1 + wanted / SETUPS);

		for (int misses = 0;
		     counts[COMPLETED] < until && misses < MISSES_MAX;) {
			enum ending ending = try_one(setup, &cache, &random);

			check_leaks();
			counts[ending]++;
			if (ending == COMPLETED) {
				count_features(uses);
				misses = 0;
			} else {
				misses++;
			}
		}
		compile_cache_release(&cache);
		/* About half the draws miss, most by the engines' own rules. */
		CHECK(counts[REFUSED] + counts[NONE_COMPLETED] <
		      100 + 2 * counts[COMPLETED]);
	}
	signal(SIGABRT, SIG_DFL);
	printf("%lld completed requests, %lld completed none, and %lld were "
	       "refused\n",
	       (long long)counts[COMPLETED], (long long)counts[NONE_COMPLETED],
	       (long long)counts[REFUSED]);
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		printf("%s %lld\n", features[i], (long long)uses[i]);
		SUBJECT("%s", features[i]);
		CHECK(uses[i] > 0 || wanted < DEFAULT_COUNT);
	}
	return EXIT_SUCCESS;
}
