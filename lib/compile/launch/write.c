/* The launch script. A user's text gets into it only through shell_quote(). */
#include <string.h>

#include "compile/launch/format.h"
#include "compile/launch/launch.h"
#include "compile/launch/plan.h"

enum {
	NIXL_PORT = 5600, /* vLLM's ranks take one each from there */
	COMMENT_WIDTH = 78,
	GPUS_MAX = 16384,
};

/* The caveats are our own sentences, with no user's text in them. */
static void write_caveat(struct buffer *out, const char *text)
{
	size_t line = out->length;

	buffer_puts(out, "#  -");
	for (; *text; text += strspn(text, " ")) {
		size_t length = strcspn(text, " ");

		if (out->length - line + length > COMMENT_WIDTH) {
			line = out->length + 1;
			buffer_puts(out, "\n#   ");
		}
		buffer_printf(out, " %.*s", (int)length, text);
		text += length;
	}
	buffer_puts(out, "\n");
}

/* A GPU's name is a user's text too, so only its plain start is shown. */
static void write_host_variable(struct buffer *out,
				const struct launch_plan *plan, size_t index)
{
	const struct gpu *gpu = plan->seating.hosts.items[index].gpu;
	const char *name = gpu->device ? gpu->device : gpu->name;
	size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOP"
				    "QRSTUVWXYZ0123456789 -_./");

	buffer_printf(
		out, "HOST%zu=${HOST%zu:%s} # with %.*s\n", index, index,
		plan->seating.hosts.count > 1
			? "?set it to an address that the other hosts reach"
			: "-127.0.0.1",
		(int)plain, name);
}

static void write_header(struct buffer *out, const struct launch_plan *plan)
{
	const struct role_set *set = plan->set;

	buffer_puts(out, "#!/usr/bin/env bash\n# Written by aisim-compile "
			 "--emit launch.\n#\n");
	for (size_t i = 0; i < set->count; i++) {
		buffer_printf(
			out, "# %s: %lld x %lld GPU",
			role_names[set->roles[i].kind],
			(long long)set->roles[i].worker->parallelism.replicas,
			(long long)role_gpus(&set->roles[i]));
		if (set->memories[i].kv_tokens)
			buffer_printf(
				out,
				", scored with %lld tokens of KV on a rank",
				(long long)set->memories[i].kv_tokens);
		buffer_puts(out, "\n");
	}
	buffer_puts(out, "#\n"
			 "# usage: SCRIPT [N]    on host N (0 if not given): "
			 "start its servers, and wait\n"
			 "#        SCRIPT bench  send the traffic, once they "
			 "are all up\n");
	if (json_array_size(plan->caveats))
		buffer_puts(out,
			    "#\n# Where this differs from what was scored:\n");
	for (size_t i = 0; i < json_array_size(plan->caveats); i++)
		write_caveat(out, json_string_value(
					  json_array_get(plan->caveats, i)));
	buffer_puts(out, "\n# What is in single quotes is meant as it stands.\n"
			 "# shellcheck disable=SC1003,SC1112,SC2016,SC2088\n"
			 "set -eu\n\n");
	for (size_t i = 0; i < plan->seating.hosts.count; i++)
		write_host_variable(out, plan, i);
}

static void write_file(struct buffer *out, const struct invocation *invocation)
{
	if (!invocation->knobs[KNOB_FILE].given)
		return;
	buffer_printf(out, "\ncat >%s <<EOF\n",
		      invocation->knobs[KNOB_FILE].text);
	launch_format_file(out, invocation);
	buffer_puts(out, "EOF\n");
}

static void write_setup(struct buffer *out, const struct launch_plan *plan)
{
	bool has_files = plan->backend == BACKEND_TRTLLM;

	buffer_printf(out,
		      "\npids=()\n%strap 'kill \"${pids[@]}\" 2>/dev/null || "
		      "true%s' EXIT\n",
		      has_files ? "files=$(mktemp -d)\n" : "",
		      has_files ? "; rm -r \"$files\"" : "");
	for (size_t i = 0; i < plan->set->count; i++)
		write_file(out, &plan->servers[i]);
	write_file(out, &plan->router);
}

static void write_start(struct buffer *out, const struct invocation *invocation,
			const char *wrapper)
{
	buffer_puts(out, "\t");
	launch_format(out, invocation, wrapper);
	buffer_puts(out, " &\n\tpids+=(\"$!\")\n");
}

static const char *gpu_list_of(const struct launch_plan *plan,
			       const struct seat *seat)
{
	const char *list = "";

	for (int64_t gpu = seat->first_gpu; gpu < seat->first_gpu + seat->gpus;
	     gpu++)
		list = arena_printf(plan->arena, "%s%s%lld", list,
				    *list ? "," : "", (long long)gpu);
	return list;
}

/* TensorRT-LLM's first host starts the ranks of all the others. */
static const char *mpi_wrapper(const struct launch_plan *plan,
			       const struct seat *seat)
{
	const char *hosts = "";

	for (size_t host = seat->host; host < seat->host + seat->hosts; host++)
		hosts = arena_printf(plan->arena, "%s%s$HOST%zu:%lld", hosts,
				     *hosts ? "," : "", host,
				     (long long)seat->gpus);
	return arena_printf(
		plan->arena,
		"mpirun -n %lld -H \"%s\" \\\n\t\ttrtllm-llmapi-launch ",
		(long long)role_gpus(role_of(plan, seat)), hosts);
}

static void join_leader(struct invocation *server,
			const struct launch_plan *plan, const struct seat *seat,
			size_t host)
{
	int64_t port = seat->port + LEADER_OFFSET;
	const char *leader = host_code(plan, seat->host);

	knob_set(server, KNOB_NODES, (double)seat->hosts);
	knob_set(server, KNOB_NODE_RANK, (double)(host - seat->host));
	if (host > seat->host)
		knob_set(server, KNOB_HEADLESS, true);
	knob_set_code(server, KNOB_LEADER,
		      plan->backend == BACKEND_SGLANG
			      ? arena_printf(plan->arena, "\"$HOST%zu:%lld\"",
					     seat->host, (long long)port)
			      : leader);
	knob_set_int(server, KNOB_LEADER_PORT, port);
	if (server->knobs[KNOB_DP].given)
		knob_set_code(server, KNOB_DP_LEADER, leader);
}

static void write_server(struct buffer *out, const struct launch_plan *plan,
			 const struct seat *seat, size_t host)
{
	struct invocation server = plan->servers[seat->role];
	enum role_kind kind = role_of(plan, seat)->kind;
	bool by_mpi = plan->backend == BACKEND_TRTLLM && seat->hosts > 1;

	buffer_printf(out, "\t# %s\n", role_names[kind]);
	if (by_mpi && host > seat->host) {
		buffer_printf(out,
			      "\techo 'mpirun on host %zu starts the ranks "
			      "here' >&2\n",
			      seat->host);
		return;
	}
	knob_set_text(&server, KNOB_GPUS, gpu_list_of(plan, seat));
	knob_set_code(&server, KNOB_HOST, host_code(plan, host));
	knob_set_int(&server, KNOB_PORT, seat->port);
	if (plan->backend == BACKEND_SGLANG && kind == ROLE_PREFILL)
		knob_set_int(&server, KNOB_SIDE_PORT,
			     seat->port + BOOTSTRAP_OFFSET);
	if (plan->backend == BACKEND_VLLM && server.knobs[KNOB_ROLE].given) {
		knob_set_code(&server, KNOB_SIDE_HOST, host_code(plan, host));
		knob_set_int(&server, KNOB_SIDE_PORT,
			     NIXL_PORT + seat->first_gpu);
	}
	if (server.knobs[KNOB_LANGUAGE_ONLY].given)
		knob_set_int(&server, KNOB_ENCODER_PORT,
			     seat->port + ENCODER_OFFSET);
	if (seat->hosts > 1)
		join_leader(&server, plan, seat, host);
	write_start(out, &server, by_mpi ? mpi_wrapper(plan, seat) : "");
}

static void write_host(struct buffer *out, const struct launch_plan *plan,
		       size_t host)
{
	buffer_printf(out, "%zu)\n", host);
	for (size_t i = 0; i < plan->seating.seats.count; i++) {
		const struct seat *seat = &plan->seating.seats.items[i];

		if (host >= seat->host && host < seat->host + seat->hosts)
			write_server(out, plan, seat, host);
	}
	if (host == 0 && plan->router.program) {
		buffer_puts(out, "\t# router\n");
		write_start(out, &plan->router, "");
	}
	buffer_puts(out, "\t;;\n");
}

static void write_script(struct buffer *out, const struct launch_plan *plan)
{
	write_header(out, plan);
	write_setup(out, plan);
	buffer_puts(out, "\ncase ${1:-0} in\n");
	for (size_t host = 0; host < plan->seating.hosts.count; host++)
		write_host(out, plan, host);
	buffer_puts(out, "bench)\n\t");
	if (plan->client.program)
		launch_format(out, &plan->client, "");
	else
		buffer_puts(out, "echo 'the benchmark client cannot send this "
				 "traffic' >&2\n\texit 1");
	buffer_printf(out,
		      "\n\t;;\n*)\n"
		      "\techo \"usage: $0 [HOST, from 0 to %zu | bench]\" >&2\n"
		      "\texit 2\n\t;;\nesac\n\n"
		      "for pid in \"${pids[@]}\"; do\n\twait \"$pid\"\ndone\n",
		      plan->seating.hosts.count - 1);
}

static bool check_size(const struct role_set *set, struct error *error)
{
	int64_t gpus = 0;

	for (size_t i = 0; i < set->count; i++)
		gpus += role_gpus(&set->roles[i]) *
			set->roles[i].worker->parallelism.replicas;
	return gpus <= GPUS_MAX ||
	       error_key(error, "engine.workers",
			 "a script launches up to %d GPUs, and these have %lld",
			 GPUS_MAX, (long long)gpus);
}

bool launch_write(struct buffer *out, const struct role_set *set, json_t *notes,
		  struct error *error)
{
	if (!config_check_backend(set->config, error) ||
	    !check_size(set, error))
		return false;

	struct launch_plan plan = { set,
				    (enum backend)set->config->engine.backend,
				    set->roles->arena, json_array(),
				    seating_of(set) };
	bool ok = launch_plan_make(&plan, error);

	if (ok) {
		write_script(out, &plan);
		json_array_extend(notes, plan.caveats);
	}
	json_decref(plan.caveats);
	seating_release(&plan.seating);
	return ok;
}
