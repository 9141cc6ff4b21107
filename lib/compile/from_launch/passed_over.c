#include "compile/from_launch/passed_over.h"

#include "base/text.h"
#include "compile/config/warning_note.h"
#include "compile/manifest/manifest.h"
#include "compile/shell/builtins.h"

struct passed_over passed_over_new(json_t *notes)
{
	return (struct passed_over){ .commands = json_object(),
				     .containers = json_object(),
				     .notes = notes };
}

void passed_over_release(struct passed_over *passed)
{
	json_decref(passed->commands);
	json_decref(passed->containers);
}

void passed_over_command(struct passed_over *passed, const struct word *name)
{
	if (!name->expands && !strpbrk(name->text, "=: \n"))
		json_put(passed->commands, name->text, json_true());
	if (sources_settings(name))
		json_append_printf(passed->notes,
				   WARNING_NOTE
				   "whatever '%s' sets is left out, as sourced "
				   "files are not read",
				   name[1].text);
}

void passed_over_check_client(struct passed_over *passed,
			      const struct word *word)
{
	for (; word->text; word++) {
		const char *slash = strrchr(word->text, '/');
		const char *name = slash ? slash + 1 : word->text;

		if (strcmp(name, "install") == 0)
			return;
		if (word_among(name, "benchmark_serving.py bench_serving.py "
				     "token_benchmark_ray.py genai-perf aiperf "
				     "guidellm inference-perf")) {
			json_append_printf(passed->notes,
					   WARNING_NOTE
					   "the traffic of %s is left out, as "
					   "that client is not read; give "
					   "`traffic` in a file",
					   name);
			return;
		}
	}
}

void passed_over_container(struct passed_over *passed,
			   const struct container *container)
{
	const char *name = container->name ? container->name : "";

	json_put(passed->containers, name, json_true());
	if (container->gpus ||
	    (container->image && strstr(container->image, "router")))
		json_append_printf(passed->notes,
				   WARNING_NOTE
				   "container '%s' is left out, as it runs no "
				   "program that aisim knows",
				   name);
}

void passed_over_report(const struct passed_over *passed, struct arena *arena)
{
	if (json_object_size(passed->commands))
		json_append_printf(passed->notes,
				   "these commands were passed over: %s",
				   json_join_keys(passed->commands, arena));

	const char *containers = json_join_keys(passed->containers, arena);

	if (*containers)
		json_append_printf(passed->notes,
				   "these containers were passed over: %s",
				   containers);
}

bool passed_over_refuse(const struct passed_over *passed, const char *text,
			struct arena *arena, struct error *error)
{
	const char *containers = json_join_keys(passed->containers, arena);

	error_set(error, "found no server, router or benchmark client");
	if (!*containers && manifest_recognize(text))
		return error_hint(
			error,
			"the kinds that are read are Deployment, StatefulSet, "
			"Pod, Job, LeaderWorkerSet and DynamoGraphDeployment, "
			"with at least one replica");
	if (*containers)
		return error_hint(error,
				  "no known program is in the command of %s; "
				  "if its image starts the server, write that "
				  "command in the manifest",
				  containers);
	if (strstr(text, "```"))
		return error_hint(error, "Markdown is not read; give the lines "
					 "between its ``` marks");
	if (json_object_get(passed->commands, "FROM"))
		return error_hint(error,
				  "a Dockerfile is not read; give the command "
				  "that its ENTRYPOINT and CMD make");
	if (json_object_get(passed->commands, "[Service]"))
		return error_hint(
			error, "a systemd unit is not read; give the command "
			       "of its ExecStart");
	return error_hint(
		error,
		"start with vllm serve, python -m sglang.launch_server or "
		"trtllm-serve; for a file, write @FILE");
}
