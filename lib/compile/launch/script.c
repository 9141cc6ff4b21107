/*
 * This file prints a launch plan as a bash script, for --emit launch. A user's
 * text gets into the script only through shell_quote(), or in a here-document.
 */
#include <string.h>

#include "base/text.h"
#include "compile/launch/format.h"
#include "compile/launch/launch.h"
#include "compile/launch/plan.h"

/*
 * Writes the line that gives $HOSTn its value. A GPU's name is a user's text,
 * so the comment shows it only up to the first unusual character.
 */
static void write_host_variable(struct buffer *out, const struct plan *plan,
				size_t index)
{
	const struct gpu *gpu = plan->hosts.items[index].gpu;
	const char *name = gpu->device ? gpu->device : gpu->name;
	size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOP"
				    "QRSTUVWXYZ0123456789 -_./");
	const char *if_unset = "-127.0.0.1";

	if (plan->hosts.count > 1)
		if_unset = "?set it to an address that the other hosts reach";
	buffer_printf(out, "HOST%zu=${HOST%zu:%s} # with %.*s\n", index, index,
		      if_unset, (int)plain, name);
}

static void write_header(struct buffer *out, const struct plan *plan)
{
	buffer_puts(out, "#!/usr/bin/env bash\n# Written by aisim-compile "
			 "--emit launch.\n#\n");
	format_summary(out, plan);
	buffer_puts(out, "#\n"
			 "# usage: SCRIPT [N]    on host N (0 if not given): "
			 "start its servers, and wait\n"
			 "#        SCRIPT bench  send the traffic, once they "
			 "are all up\n");
	format_caveats(out, plan);
	buffer_puts(out, "\n# What is in single quotes is meant as it stands.\n"
			 "# shellcheck disable=SC1003,SC1112,SC2016,SC2088\n"
			 "set -eu\n\n");
	for (size_t i = 0; i < plan->hosts.count; i++)
		write_host_variable(out, plan, i);
	for (size_t i = 0; i < json_array_size(plan->secrets); i++) {
		const char *name =
			json_string_value(json_array_get(plan->secrets, i));

		buffer_printf(
			out,
			"%s=${%s:?set it to the key that your clients send}\n",
			name, name);
	}
}

static void write_file(struct buffer *out, const struct invocation *invocation)
{
	if (!knob_given(invocation, KNOB_FILE))
		return;
	buffer_printf(out, "\ncat >%s <<EOF\n",
		      invocation->knobs[KNOB_FILE].text);
	format_options_file(out, invocation);
	buffer_puts(out, "EOF\n");
}

/* Writes a here-document that expands nothing, and that the text cannot end. */
static void write_template(struct buffer *out, const struct plan *plan)
{
	const char *text = plan->chat_template;
	const char *end = "TEMPLATE";

	for (int i = 2; strstr(text, end); i++)
		end = arena_printf(plan->arena, "TEMPLATE_%d", i);
	buffer_printf(out, "\ncat >" PLAN_TEMPLATE_PATH " <<'%s'\n%s%s%s\n",
		      end, text, ends_with(text, "\n") ? "" : "\n", end);
}

static bool has_options_files(const struct plan *plan)
{
	for (size_t i = 0; i < plan->set->count; i++)
		if (knob_given(&plan->servers[i], KNOB_FILE))
			return true;
	return knob_given(&plan->router, KNOB_FILE);
}

/*
 * Writes the options files, and the trap that cleans up when the script ends.
 */
static void write_setup(struct buffer *out, const struct plan *plan)
{
	bool has_files = has_options_files(plan) || plan->chat_template;

	buffer_puts(out, "\npids=()\n");
	if (has_files)
		buffer_puts(out, "files=$(mktemp -d)\n");
	buffer_puts(out, "trap 'kill \"${pids[@]}\" 2>/dev/null || true");
	if (has_files)
		buffer_puts(out, "; rm -r \"$files\"");
	buffer_puts(out, "' EXIT\n");
	for (size_t i = 0; i < plan->set->count; i++)
		write_file(out, &plan->servers[i]);
	write_file(out, &plan->router);
	if (plan->chat_template)
		write_template(out, plan);
}

/* Writes a command that runs in the background until the script ends. */
static void write_start(struct buffer *out, const struct invocation *invocation,
			const char *wrapper)
{
	buffer_puts(out, "\t");
	format_command(out, invocation, wrapper);
	buffer_puts(out, " &\n\tpids+=(\"$!\")\n");
}

static void write_server(struct buffer *out, const struct plan *plan,
			 const struct plan_replica *replica, size_t host)
{
	struct plan_process process = plan_process(plan, replica, host);

	buffer_printf(out, "\t# %s\n",
		      role_names[plan_role(plan, replica)->kind]);
	if (process.cache_server.program)
		write_start(out, &process.cache_server, "");
	if (process.started_elsewhere)
		buffer_printf(out, "\techo '%s' >&2\n",
			      process.started_elsewhere);
	else
		write_start(out, &process.server, process.wrapper);
}

/* Writes the branch of the script's `case` that runs on one host. */
static void write_host(struct buffer *out, const struct plan *plan, size_t host)
{
	buffer_printf(out, "%zu)\n", host);
	for (size_t i = 0; i < plan->replicas.count; i++) {
		const struct plan_replica *replica = &plan->replicas.items[i];

		if (host >= replica->first_host &&
		    host < replica->first_host + replica->hosts)
			write_server(out, plan, replica, host);
	}
	if (host == 0 && plan->router.program) {
		buffer_puts(out, "\t# router\n");
		write_start(out, &plan->router, "");
	}
	buffer_puts(out, "\t;;\n");
}

static void write_script(struct buffer *out, const struct plan *plan)
{
	write_header(out, plan);
	write_setup(out, plan);
	buffer_puts(out, "\ncase ${1:-0} in\n");
	for (size_t host = 0; host < plan->hosts.count; host++)
		write_host(out, plan, host);
	buffer_puts(out, "bench)\n\t");
	if (plan->client.program)
		format_command(out, &plan->client, "");
	else
		buffer_puts(out, "echo 'the benchmark client cannot send this "
				 "traffic' >&2\n\texit 1");
	buffer_printf(out,
		      "\n\t;;\n*)\n"
		      "\techo \"usage: $0 [HOST, from 0 to %zu | bench]\" >&2\n"
		      "\texit 2\n\t;;\nesac\n\n"
		      "for pid in \"${pids[@]}\"; do\n\twait \"$pid\"\ndone\n",
		      plan->hosts.count - 1);
}

bool launch_write(struct buffer *out, const struct role_set *set, json_t *notes,
		  struct error *error)
{
	struct plan plan;
	bool ok = plan_make(&plan, set, PLAN_ON_HOSTS, error);

	if (ok) {
		write_script(out, &plan);
		json_array_extend(notes, plan.caveats);
	}
	plan_release(&plan);
	return ok;
}
