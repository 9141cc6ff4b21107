#include "compile/manifest/runner.h"

#include "base/number.h"
#include "base/text.h"
#include "compile/config/warning_note.h"
#include "compile/manifest/variables_file.h"
#include "compile/shell/expand.h"

#define DOCKERS "docker podman nerdctl nvidia-docker container"
#define APPTAINERS "apptainer singularity"

/* How a runner's options are told from what follows them. */
struct syntax {
	const char *switches; /* the long options without a value */
	const char *valued;   /* the letters of the short options with one */
};

static const struct syntax docker_syntax = {
	.switches = "--rm --detach --interactive --tty --privileged --init "
		    "--read-only --publish-all --no-healthcheck "
		    "--oom-kill-disable --quiet --replace",
	.valued = "acehlmpuvw",
};

static const struct syntax apptainer_syntax = {
	.switches =
		"--nv --nvccli --rocm --cleanenv --contain --containall "
		"--compat --fakeroot --no-home --no-eval --no-init --writable "
		"--writable-tmpfs --userns --unsquash --ipc --pid --net",
	.valued = "BHoSW",
};

static const struct syntax slurm_syntax = {
	.switches =
		"--overlap --exclusive --exact --label --unbuffered --pty "
		"--overcommit --oversubscribe --kill-on-bad-exit --no-kill "
		"--verbose --quiet --requeue --no-requeue --container-writable "
		"--container-remap-root --no-container-remap-root "
		"--container-mount-home --no-container-mount-home "
		"--container-entrypoint --no-container-entrypoint",
	.valued = "ACDGJNacdeimnopqrtwx",
};

struct runner_option {
	const char *name;
	struct word value; /* its text is "" for a switch */
};

/* Returns whether an unknown word, such as $FLAGS, has options or an image
 * after it. */
static bool stands_for_options(const struct word *word)
{
	return word->expands && *word->text == '$' && word[1].text &&
	       (*word[1].text == '-' || strchr(word[1].text, ':'));
}

/* Reads the option at the cursor. Returns false at the end of the options. */
static bool next_option(struct runner_option *option,
			const struct word **cursor, const struct syntax *syntax,
			struct arena *arena)
{
	const struct word *word = *cursor;

	while (word->text && stands_for_options(word))
		word = ++*cursor;
	if (!word->text || word->text[0] != '-' || !word->text[1])
		return false;

	bool is_long = word->text[1] == '-';
	size_t length = is_long ? strcspn(word->text, "=") : 2;
	bool valued = strchr(syntax->valued, word->text[1]);

	option->name = text_slice(arena, word->text, length);
	option->value = *word++;
	option->value.text += length;
	if (is_long)
		valued = length > 2 &&
			 !word_among(option->name, syntax->switches);
	if (*option->value.text == '=')
		option->value.text++;
	else if (valued && !*option->value.text && word->text &&
		 *word->text != '-')
		option->value = *word++;
	*cursor = word;
	return true;
}

/* Appends the items of a value such as "a,b". */
static void add_items(struct words *words, struct word list,
		      struct arena *arena)
{
	for (const char *at = list.text; *at; at += strspn(at, ",")) {
		struct word item = list;

		item.text = text_slice(arena, at, strcspn(at, ","));
		at += strlen(item.text);
		VECTOR_PUSH(*words, item);
	}
}

/* Takes NAME=VALUE, or a bare NAME, which passes on the runner's own value. */
static void pass_variable(struct scope *inner, struct word word,
			  const struct scope *outer)
{
	struct word value = scope_value(outer, word.text);

	if (value.text)
		scope_export(inner, word.text, value);
	else if (strchr(word.text, '='))
		scope_export_assignment(inner, word);
	else
		scope_export_name(inner, word.text);
}

/* Apptainer names what it pulls from docker://A/NAME:TAG as NAME_TAG.sif. */
static const char *image_name(const char *text, struct arena *arena)
{
	const char *scheme = strstr(text, "://");
	const char *folder = strrchr(text, '/');
	const char *tag = strrchr(text, '_');

	if (!ends_with(text, ".sif") || !tag || (folder && tag < folder))
		return scheme ? scheme + strlen("://") : text;
	return arena_printf(arena, "%.*s:%.*s", (int)(tag - text), text,
			    (int)(strlen(tag + 1) - strlen(".sif")), tag + 1);
}

int64_t runner_count_devices(struct word list)
{
	int64_t count = 1;

	if (!list.text || list.expands || !*list.text ||
	    strcmp(list.text, "all") == 0)
		return 0;
	for (const char *at = list.text; *at; at++)
		if (*at == ',')
			count++;
	return count;
}

/* Returns how many GPUs Docker's --gpus gives, or 0 if that is not known. */
static int64_t count_gpus(struct word value, struct arena *arena)
{
	const char *list = value.text + strspn(value.text, "\"");

	if (!starts_with(list, "device="))
		return max64(0, word_integer(value, 0));
	list += strlen("device=");
	value.text = text_slice(arena, list, strcspn(list, "\""));
	return runner_count_devices(value);
}

/* Reads OPTIONS IMAGE ARGUMENTS, as Docker and Apptainer both have them. */
static void read_run(struct container *container, const struct word *word,
		     const struct syntax *syntax, const struct scope *outer,
		     json_t *notes)
{
	struct arena *arena = outer->arena;
	struct words mounts = { 0 };
	struct words command = { 0 };
	struct runner_option option;

	while (next_option(&option, &word, syntax, arena)) {
		if (word_among(option.name, "-e --env"))
			pass_variable(&container->scope, option.value, outer);
		else if (strcmp(option.name, "--env-file") == 0)
			variables_file_read(&container->scope,
					    option.value.text, notes);
		else if (word_among(option.name, "-v --volume -B --bind"))
			add_items(&mounts, option.value, arena);
		else if (strcmp(option.name, "--entrypoint") == 0)
			VECTOR_PUSH(command, option.value);
		else if (strcmp(option.name, "--gpus") == 0)
			container->gpus = count_gpus(option.value, arena);
		else if (strcmp(option.name, "--cpus") == 0)
			container->cpus = container_cpus(option.value);
	}
	if (command.count)
		container->command = words_finish(&command, arena);
	container->mounts = words_finish(&mounts, arena);
	if (word->text) {
		container->image = image_name(word->text, arena);
		container->arguments = word + 1;
	}
}

/* What a job or one srun asks of Slurm. */
struct allocation {
	struct word nodes, tasks, tasks_per_node; /* NULL texts if not given */
	int64_t gpus_per_node;			  /* 0 if not given */
};

static void read_allocation(struct allocation *allocation,
			    const struct runner_option *option)
{
	struct word value = option->value;
	const char *colon = strrchr(value.text, ':');

	if (word_among(option->name, "-N --nodes")) {
		allocation->nodes = value;
	} else if (word_among(option->name, "-n --ntasks")) {
		allocation->tasks = value;
	} else if (word_among(option->name,
			      "--ntasks-per-node --tasks-per-node")) {
		allocation->tasks_per_node = value;
	} else if (strcmp(option->name, "--gpus-per-node") == 0 ||
		   (strcmp(option->name, "--gres") == 0 &&
		    starts_with(value.text, "gpu"))) {
		value.text = colon ? colon + 1 : value.text;
		allocation->gpus_per_node =
			min64(word_integer(value, 0), INT16_MAX);
	}
}

/* Exports an allocation, over any that it is a part of. */
static void export_allocation(struct scope *scope,
			      const struct allocation *allocation)
{
	struct word tasks = allocation->tasks;

	if (allocation->nodes.text) {
		scope_export(scope, "SLURM_NNODES", allocation->nodes);
		scope_export(scope, "SLURM_STEP_NUM_NODES", allocation->nodes);
	}
	if (allocation->tasks_per_node.text)
		scope_export(scope, "SLURM_NTASKS_PER_NODE",
			     allocation->tasks_per_node);
	if (!tasks.text &&
	    (allocation->nodes.text || allocation->tasks_per_node.text))
		tasks = expand_text(
			(struct word){
				.text = "$((${SLURM_NNODES:-1} * "
					"${SLURM_NTASKS_PER_NODE:-1}))" },
			QUOTING_SHELL, scope);
	if (tasks.text)
		scope_export(scope, "SLURM_NTASKS", tasks);
	if (allocation->gpus_per_node > 0) {
		struct word gpus = word_of_integer(scope->arena,
						   allocation->gpus_per_node);

		scope_export(scope, "SLURM_GPUS_ON_NODE", gpus);
		scope_export(scope, "SLURM_GPUS_PER_NODE", gpus);
	}
	scope_export(scope, "SLURM_NODEID", (struct word){ .text = "0" });
	scope_export(scope, "SLURM_PROCID", (struct word){ .text = "0" });
	scope_export(scope, "SLURM_LOCALID", (struct word){ .text = "0" });
}

static void read_srun(struct container *container, const struct word *word)
{
	struct scope *scope = &container->scope;
	struct allocation allocation = { 0 };
	struct words mounts = { 0 };
	struct runner_option option;

	while (next_option(&option, &word, &slurm_syntax, scope->arena)) {
		read_allocation(&allocation, &option);
		if (strcmp(option.name, "--container-image") == 0)
			container->image =
				image_name(option.value.text, scope->arena);
		else if (strcmp(option.name, "--container-mounts") == 0)
			add_items(&mounts, option.value, scope->arena);
	}
	export_allocation(scope, &allocation);
	container->command = word;
	container->mounts = words_finish(&mounts, scope->arena);
	container->replicas = scope_value(scope, "SLURM_NTASKS");
	container->numbered = true;

	int64_t nodes = word_integer(scope_value(scope, "SLURM_NNODES"), 1);

	if (word_integer(container->replicas, 1) <= nodes)
		container->gpus = word_integer(
			scope_value(scope, "SLURM_GPUS_ON_NODE"), 0);
}

/*
 * Returns whether the words start with one of the programs, then of the verbs.
 */
static bool runs(const struct word *words, const char *programs,
		 const char *verbs)
{
	const char *slash = strrchr(words->text, '/');

	return word_among(slash ? slash + 1 : words->text, programs) &&
	       (!verbs || (words[1].text && word_among(words[1].text, verbs)));
}

bool runner_is(const struct word *words)
{
	return runs(words, "srun", NULL) || runs(words, DOCKERS, "run") ||
	       runs(words, APPTAINERS, "run exec");
}

void runner_read(struct container *container, const struct word *words,
		 const struct scope *scope, json_t *notes)
{
	*container = (struct container){ .line = words->line, .scope = *scope };
	if (runs(words, "srun", NULL)) {
		read_srun(container, words + 1);
	} else if (runs(words, DOCKERS, NULL)) {
		container->scope.newest = NULL;
		read_run(container, words + 2, &docker_syntax, scope, notes);
	} else {
		read_run(container, words + 2, &apptainer_syntax, scope, notes);
	}
	if (runs(words, APPTAINERS, "exec")) {
		container->command = container->arguments;
		container->arguments = NULL;
	}
}

void runner_read_job(struct scope *scope, const char *script, json_t *notes)
{
	static const char mark[] = "#SBATCH";
	struct allocation allocation = { .nodes = { .text = "1" } };
	struct runner_option option;
	bool is_job = false;

	/* Slurm reads no further than the first command. */
	for (script += strspn(script, " \t\n"); *script == '#';
	     script += strspn(script, " \t\n")) {
		struct word line = { .text = text_slice(
					     scope->arena, script,
					     strcspn(script, "\n")) };
		struct words words = { 0 };

		script += strlen(line.text);
		if (!starts_with(line.text, mark))
			continue;
		is_job = true;
		line.text += strlen(mark);
		split_words(&words, line, scope);

		const struct word *word = words_finish(&words, scope->arena);

		while (next_option(&option, &word, &slurm_syntax,
				   scope->arena)) {
			read_allocation(&allocation, &option);
			if (word_among(option.name, "-a --array"))
				json_append_printf(
					notes, WARNING_NOTE
					"the job's array is left out, so one "
					"job is predicted");
		}
	}
	if (is_job) {
		export_allocation(scope, &allocation);
		scope_export(scope, "SLURM_JOB_NUM_NODES", allocation.nodes);
	}
}
