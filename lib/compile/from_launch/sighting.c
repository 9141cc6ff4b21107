#include "compile/from_launch/sighting.h"

#include "base/number.h"
#include "base/text.h"
#include "compile/config/warning_note.h"
#include "compile/from_launch/api_read.h"
#include "compile/from_launch/arguments.h"
#include "compile/manifest/runner.h"

#define NO_BREAK_SPACE "\u00a0"

/* Other variables are taken to be the script's own, or the cluster's. */
#define ENGINE_VARIABLES                                                       \
	"VLLM_* SGLANG_* SGL_* TRTLLM_* TLLM_* DYN_* LMCACHE_* NCCL_* CUDA_* " \
	"PYTORCH_*"

/*
 * Reads the exported variables. One that the program's table lacks counts only
 * if an engine may read it.
 */
static bool read_environment(struct invocation *invocation,
			     const struct scope *scope, struct error *error)
{
	api_read_scope(invocation, scope);
	for (const struct word *word = scope_environment(scope); word->text;
	     word++) {
		const char *name = text_slice(scope->arena, word->text,
					      strcspn(word->text, "="));
		bool is_known =
			*name >= 'A' && *name <= 'Z' &&
			flag_find(invocation->program, name) != &unknown_flag;

		if ((is_known || names_include(ENGINE_VARIABLES, name)) &&
		    !arguments_read_prefix(invocation, word, word + 1, error)) {
			error->line = word->line;
			return false;
		}
	}
	return true;
}

/*
 * In a list of args, "--flag value" is one word, which the engines refuse. The
 * value is not shown, as it may be a secret.
 */
static bool check_words(const struct word *word, struct error *error)
{
	for (; word->text; word++) {
		int length = (int)strcspn(word->text, "= \t\n");
		const char *gap = strstr(word->text, NO_BREAK_SPACE);

		if (gap && gap < word->text + length) {
			error_set(error,
				  "an argument has a no-break space, at which "
				  "the shell does not split words");
			error->line = word->line;
			return error_hint(error, "type a space in its place");
		}
		if (*word->text != '-' || length < 2 ||
		    strchr("=", word->text[length]))
			continue;
		error_set(error,
			  "'%.*s' and what follows it are one argument, which "
			  "the engine refuses",
			  length, word->text);
		error->line = word->line;
		return error_hint(
			error,
			"make each an item of its own, or join them with =");
	}
	return true;
}

/* Returns the line of the argument that an error is about, or the fallback. */
static size_t line_at_fault(const struct word *word, const struct error *error,
			    size_t fallback)
{
	for (; word->text; word++) {
		size_t length = strcspn(word->text, "=");
		const char *quoted = strchr(error->message, '\'');

		if (*error->key
			    ? strncmp(error->key, word->text, length) == 0 &&
				      strchr(".", error->key[length])
			    : quoted && length &&
				      starts_with(quoted + 1, word->text))
			return word->line;
	}
	return fallback;
}

/* Returns the number of nodes that a server's flags name, or 0. */
static int64_t nodes_named(const struct sighting *sighting)
{
	for (const struct word *word = sighting->arguments; word->text;
	     word++) {
		size_t length = strcspn(word->text, "=");
		const char *name =
			text_slice(sighting->scope->arena, word->text, length);
		struct word value = word[1];

		if (*name != '-' ||
		    flag_find(sighting->program, name)->knob != KNOB_NODES)
			continue;
		if (word->text[length])
			value = (struct word){ .text = word->text + length +
						       1 };
		return max64(0, word_integer(value, 0));
	}
	return 0;
}

static bool has_word(const struct word *word, const char *names)
{
	for (; word->text; word++)
		if (names_include(names, word->text))
			return true;
	return false;
}

static double size_of(const struct invocation *server, enum knob knob)
{
	return knob_given(server, knob) ? server->knobs[knob].number : 1;
}

static double gpus_needed(const struct invocation *server)
{
	bool has_ranks = knob_given(server, KNOB_DP_ATTENTION) &&
			 server->knobs[KNOB_DP_ATTENTION].number != 0;

	return size_of(server, KNOB_TP) * size_of(server, KNOB_PP) *
	       size_of(server, KNOB_CP) *
	       (has_ranks ? 1 : size_of(server, KNOB_DP));
}

/* Returns how many of a container's replicas make up each server. */
static int64_t replicas_in_server(const struct sighting *sighting,
				  const struct invocation *server,
				  int64_t replicas)
{
	const struct container *container = sighting->container;
	int64_t nodes = nodes_named(sighting);

	if (!container->numbered)
		return 1;
	/* Under MPI, each task is one GPU of the same server. */
	if (has_word(sighting->start, "trtllm-llmapi-launch"))
		return replicas;
	if (nodes)
		return nodes;
	if (sighting->on_ray)
		return replicas;
	if (!container->gpus)
		return 1;
	return (int64_t)fmin(
		ceil(gpus_needed(server) / (double)container->gpus),
		(double)replicas);
}

/* Returns how many GPUs CUDA shows a server, or 0 if nothing limits them. */
static int64_t visible_gpus(const struct sighting *sighting)
{
	static const char name[] = "CUDA_VISIBLE_DEVICES";
	struct scope scope = *sighting->scope;

	/* Under MPI or Slurm, the list is that of one task among several. */
	if (sighting->container->numbered ||
	    has_word(sighting->start, "trtllm-llmapi-launch"))
		return 0;
	for (const struct word *word = sighting->start; word < sighting->name;
	     word++)
		if (starts_with(word->text, name))
			scope_export_assignment(&scope, *word);
	for (const struct word *word = scope_environment(&scope); word->text;
	     word++)
		if (starts_with(word->text, name) &&
		    word->text[strlen(name)] == '=')
			return runner_count_devices(scope_value(&scope, name));
	return 0;
}

static bool check_gpus(const struct sighting *sighting,
		       const struct invocation *server, double given,
		       const struct field_context *context)
{
	double needed = gpus_needed(server);
	/* These flags reach for GPUs that other containers hold. */
	bool spreads =
		sighting->on_ray || nodes_named(sighting) > 1 ||
		has_word(sighting->arguments,
			 "ray --distributed-executor-backend=ray "
			 "--data-parallel-size-local* "
			 "-dpl --data-parallel-rank* --data-parallel-address*");

	if (given > needed)
		json_append_printf(context->notes,
				   WARNING_NOTE
				   "a server is given %.0f GPUs and uses %.0f; "
				   "the idle ones are not counted",
				   given, needed);
	if (given == 0)
		given = (double)visible_gpus(sighting);
	if (given == 0 || given >= needed || spreads)
		return true;
	error_set(context->error,
		  "the server needs %.0f GPUs and is given %.0f, so it would "
		  "not start",
		  needed, given);
	return error_hint(context->error,
			  "ask for more GPUs, or lower its parallel sizes");
}

static bool count_copies(struct invocation *server,
			 const struct sighting *sighting,
			 const struct field_context *context)
{
	const struct container *container = sighting->container;
	int64_t replicas = container->replicas.text
				   ? word_integer(container->replicas, 0)
				   : 1;

	if (replicas < 1 || replicas > INT32_MAX) {
		error_set(context->error,
			  "expected a number of replicas, got '%s'",
			  container->replicas.text);
		context->error->line = container->replicas.line;
		return error_hint(context->error,
				  "write a whole number in its place");
	}

	if (server->program->kind == PROGRAM_CACHE) {
		server->copies = replicas;
		return true;
	}

	int64_t together = replicas_in_server(sighting, server, replicas);

	server->copies = max64(1, replicas / together);
	if (container->cpus > 0)
		server->frontend_cores = (int64_t)fmax(
			1, container->cpus -
				   CORES_PER_GPU * ceil(gpus_needed(server) /
							(double)together));
	return check_gpus(sighting, server,
			  (double)container->gpus * (double)together, context);
}

/*
 * In llm-d, every server both sends and takes KV, and a label gives its role.
 */
static void read_role_label(struct invocation *server, const char *label)
{
	if (!label || !knob_given(server, KNOB_CONNECTOR) ||
	    !knob_given(server, KNOB_BOTH_ROLES) ||
	    knob_given(server, KNOB_ROLE))
		return;
	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++)
		if (strcmp(label, role_names[kind]) == 0)
			knob_set(server, KNOB_ROLE, kind);
}

struct invocation *sighting_read(const struct sighting *sighting,
				 const struct field_context *context)
{
	struct error *error = context->error;
	bool has_replicas = sighting->program->kind == PROGRAM_SERVER ||
			    sighting->program->kind == PROGRAM_CACHE;
	struct invocation *invocation =
		arena_alloc(context->arena, sizeof(*invocation));

	invocation->program = sighting->program;
	invocation->arena = context->arena;
	invocation->file = sighting->file;
	invocation->line = sighting->line;
	invocation->pod = sighting->container->pod;
	if (sighting->container->image)
		invocation->image = arena_string(context->arena,
						 sighting->container->image);
	scope_spend(sighting->scope, sizeof(*invocation));
	if (scope_check_work(sighting->scope, error) &&
	    check_words(sighting->arguments, error) &&
	    read_environment(invocation, sighting->scope, error) &&
	    arguments_read_prefix(invocation, sighting->start, sighting->name,
				  error) &&
	    arguments_read(invocation, sighting->arguments, sighting->files,
			   error) &&
	    (!has_replicas || count_copies(invocation, sighting, context))) {
		read_role_label(invocation, sighting->container->role);
		return invocation;
	}
	if (!error->file[0] && !error->line)
		error->line = line_at_fault(sighting->arguments, error,
					    sighting->line);
	return NULL;
}
