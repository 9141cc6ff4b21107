/* The launch script. A user's text gets into it only through shell_word(). */
#include <string.h>

#include "config/launch_traffic.h"
#include "cost/launch.h"
#include "cost/launch_hosts.h"
#include "cost/launch_role.h"

enum {
	NIXL_PORT = 5600,   /* vLLM's ranks take one each from there */
	BOOTSTRAP_PORT = 1, /* above a server's own */
	LEADER_PORT = 2,    /* likewise; SGLang takes several from there */
	ENCODER_PORT = 12,  /* likewise */
	STARTUP_SECONDS = 3600,
	COMMENT_WIDTH = 78,
	GPUS_MAX = 16384,
};

struct script {
	const struct cast *cast;
	enum backend backend;
	struct arena *arena;
	json_t *caveats;
	struct seating seating;

	struct invocation servers[ROLES]; /* as in the cast */
	struct invocation router; /* without a program if there is none */
	struct invocation client; /* likewise */
};

static const struct role *role_of(const struct script *script,
				  const struct seat *seat)
{
	return &script->cast->roles[seat->role];
}

/* The engines want a checkpoint's folder, and would take -x for a flag. */
static const char *served_model(const struct script *script)
{
	static const char file[] = "config.json";
	const char *name = script->cast->config->engine.model;
	const char *slash = strrchr(name, '/');
	const char *last = slash ? slash + 1 : name;
	const char *suffix = strrchr(last, '.');
	size_t length = strlen(name);

	if (strcmp(last, file) == 0)
		length = (size_t)(last - name);
	else if (suffix && strcmp(suffix, ".json") == 0)
		json_say(script->caveats, "engine.model is a file, where the "
					  "engine needs a checkpoint");
	return arena_printf(script->arena, "%s%.*s",
			    *name == '-' || !length ? "./" : "", (int)length,
			    name);
}

static const char *host_code(const struct script *script, size_t host)
{
	return arena_printf(script->arena, "\"$HOST%zu\"", host);
}

/* Sets a knob to the addresses of a role's servers, one on each line. */
static void list_servers(const struct script *script, enum role_kind kind,
			 struct invocation *lister, enum knob knob)
{
	bool in_file = lister->program == &trtllm_proxy;
	struct buffer lines = { 0 };

	for (size_t i = 0; i < script->seating.seats.count; i++) {
		const struct seat *seat = &script->seating.seats.items[i];

		if (role_of(script, seat)->kind != kind)
			continue;
		buffer_printf(&lines,
			      in_file ? "$HOST%zu:%lld"
				      : "\"http://$HOST%zu:%lld\"",
			      seat->host, (long long)seat->port);
		if (kind == ROLE_PREFILL && script->backend == BACKEND_SGLANG)
			buffer_printf(&lines, " %lld",
				      (long long)seat->port + BOOTSTRAP_PORT);
		buffer_puts(&lines, "\n");
	}
	if (lines.length)
		knob_set_code(
			lister, knob,
			arena_string(script->arena, buffer_string(&lines)));
	buffer_release(&lines);
}

static void plan_proxy(struct script *script, int policy)
{
	struct worker_config *const *workers =
		script->cast->config->engine.workers.roles;
	struct invocation *proxy = &script->router;

	proxy->program = &trtllm_proxy;
	if (policy >= ROUTER_CACHE_AWARE) {
		policy = ROUTER_KV;
		json_say(script->caveats,
			 "the proxy's kv_cache_aware policy stands in for the "
			 "router that was scored");
	}
	knob_set(proxy, KNOB_ROUTING, policy);
	knob_set(proxy, KNOB_DECODE_ROUTING, policy);
	knob_set_code(proxy, KNOB_FILE, "\"$files/proxy.yaml\"");
	knob_set_code(proxy, KNOB_HOST, "$HOST0");
	knob_set_int(proxy, KNOB_PREFILLS,
		     workers[ROLE_PREFILL]->parallelism.replicas);
	knob_set_int(proxy, KNOB_DECODES,
		     workers[ROLE_DECODE]->parallelism.replicas);
	list_servers(script, ROLE_PREFILL, proxy, KNOB_PREFILL_URLS);
	list_servers(script, ROLE_DECODE, proxy, KNOB_DECODE_URLS);
}

static void plan_router(struct script *script, int policy, bool split)
{
	struct invocation *router = &script->router;

	router->program = &launch_routers[script->backend == BACKEND_SGLANG
						  ? BACKEND_SGLANG
						  : BACKEND_VLLM];
	if (script->backend == BACKEND_TRTLLM)
		json_say(script->caveats,
			 "TensorRT-LLM has no router for aggregated servers, "
			 "so vLLM's stands before them");
	if (policy == ROUTER_KV)
		json_say(script->caveats, "Dynamo's KV router is not launched, "
					  "and cache_aware stands in for it");
	/* At any imbalance, cache_aware then picks the least loaded worker. */
	if (policy == ROUTER_LEAST_LOADED) {
		knob_set(router, KNOB_BALANCE_REQUESTS, 0);
		knob_set(router, KNOB_BALANCE_RATIO, 1);
	}
	knob_set(router, KNOB_ROUTING,
		 policy == ROUTER_ROUND_ROBIN ? policy : ROUTER_CACHE_AWARE);
	knob_set(router, KNOB_DISAGGREGATED, split);
	knob_set_code(router, KNOB_HOST, host_code(script, 0));
	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++)
		list_servers(script, kind, router, KNOB_WORKERS + kind);
}

/* A lone aggregated worker answers the clients itself. */
static void plan_front(struct script *script)
{
	const struct config *config = script->cast->config;
	bool split = config->engine.mode == MODE_DISAGGREGATED;
	int policy = config->router.policy;

	script->router.arena = script->arena;
	if (split && script->backend == BACKEND_TRTLLM)
		plan_proxy(script, policy);
	else if (split || policy != ROUTER_ROUND_ROBIN ||
		 script->cast->roles->worker->parallelism.replicas > 1)
		plan_router(script, policy, split);
	else
		script->seating.seats.items->port = FRONT_PORT;
	knob_set(&script->router, KNOB_PORT, FRONT_PORT);
	knob_set(&script->router, KNOB_PATIENCE, STARTUP_SECONDS);
}

static void plan_client(struct script *script, const char *model)
{
	struct invocation *client = &script->client;

	*client = (struct invocation){ &launch_clients[script->backend],
				       script->arena };
	knob_set_text(client, KNOB_MODEL, model);
	knob_set_code(client, KNOB_HOST, host_code(script, 0));
	knob_set(client, KNOB_PORT, FRONT_PORT);
	if (!traffic_to_client(client, script->cast->config, script->caveats))
		client->program = NULL;
}

static void name_differences(const struct script *script)
{
	const struct config *config = script->cast->config;
	const struct transfer_config *transfer = config->engine.kv_transfer;
	bool sglang = script->backend == BACKEND_SGLANG;
	bool ranked = false;

	for (size_t i = 0; i < script->cast->count; i++)
		ranked = ranked || script->cast->roles[i].layout.ranks > 1;
	if (ranked && (!sglang || config->router.policy != ROUTER_ROUND_ROBIN))
		json_say(script->caveats, "the engine, not the router, places "
					  "requests on a worker's ranks");
	if (transfer && script->backend != BACKEND_TRTLLM &&
	    (transfer->first_token == FIRST_TOKEN_PREFILL) != sglang)
		json_say(script->caveats,
			 "this engine's first token comes from %s, unlike "
			 "kv_transfer.first_token",
			 sglang ? "prefill" : "decode");
	if (config->engine.workers.encoder && script->backend == BACKEND_VLLM)
		json_say(
			script->caveats,
			"the proxy that sends images to the encoder servers is "
			"not launched, as vLLM has it only among its examples; "
			"all hosts must share the folder 'embeddings'");
	if (config->engine.workers.encoder && script->backend == BACKEND_TRTLLM)
		json_say(script->caveats,
			 "the proxy that sends images to the encoder servers "
			 "is not launched, as TensorRT-LLM has none; the "
			 "workers load the vision tower too");
}

static bool plan(struct script *script, struct error *error)
{
	const struct cast *cast = script->cast;
	const char *model = served_model(script);

	for (size_t i = 0; i < cast->count; i++) {
		struct invocation *server = &script->servers[i];
		enum role_kind kind = cast->roles[i].kind;

		if (!role_to_server(server, &cast->roles[i], &cast->memories[i],
				    script->caveats, error))
			return false;
		knob_set_text(server, KNOB_MODEL, model);
		if (server->program == &launch_servers[BACKEND_TRTLLM])
			knob_set_code(server, KNOB_FILE,
				      arena_printf(script->arena,
						   "\"$files/%s.yaml\"",
						   role_names[kind]));
		if (kind == config_front(cast->config))
			list_servers(script, ROLE_ENCODER, server,
				     KNOB_ENCODER_URLS);
	}
	plan_front(script);
	plan_client(script, model);
	name_differences(script);
	return true;
}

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
static void write_host_variable(struct buffer *out, const struct script *script,
				size_t index)
{
	const struct gpu *gpu = script->seating.hosts.items[index].gpu;
	const char *name = gpu->device ? gpu->device : gpu->name;
	size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOP"
				    "QRSTUVWXYZ0123456789 -_./");

	buffer_printf(
		out, "HOST%zu=${HOST%zu:%s} # with %.*s\n", index, index,
		script->seating.hosts.count > 1
			? "?set it to an address that the other hosts reach"
			: "-127.0.0.1",
		(int)plain, name);
}

static void write_header(struct buffer *out, const struct script *script)
{
	const struct cast *cast = script->cast;

	buffer_puts(out, "#!/usr/bin/env bash\n# Written by aisim-compile "
			 "--emit launch.\n#\n");
	for (size_t i = 0; i < cast->count; i++) {
		buffer_printf(
			out, "# %s: %lld x %lld GPU",
			role_names[cast->roles[i].kind],
			(long long)cast->roles[i].worker->parallelism.replicas,
			(long long)role_gpus(&cast->roles[i]));
		if (cast->memories[i].kv_tokens)
			buffer_printf(
				out,
				", scored with %lld tokens of KV on a rank",
				(long long)cast->memories[i].kv_tokens);
		buffer_puts(out, "\n");
	}
	buffer_puts(out, "#\n"
			 "# usage: SCRIPT [N]    on host N (0 if not given): "
			 "start its servers, and wait\n"
			 "#        SCRIPT bench  send the traffic, once they "
			 "are all up\n");
	if (json_array_size(script->caveats))
		buffer_puts(out,
			    "#\n# Where this differs from what was scored:\n");
	for (size_t i = 0; i < json_array_size(script->caveats); i++)
		write_caveat(out, json_string_value(
					  json_array_get(script->caveats, i)));
	buffer_puts(out, "\n# What is in single quotes is meant as it stands.\n"
			 "# shellcheck disable=SC1003,SC1112,SC2016,SC2088\n"
			 "set -eu\n\n");
	for (size_t i = 0; i < script->seating.hosts.count; i++)
		write_host_variable(out, script, i);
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

static void write_setup(struct buffer *out, const struct script *script)
{
	bool has_files = script->backend == BACKEND_TRTLLM;

	buffer_printf(out,
		      "\npids=()\n%strap 'kill \"${pids[@]}\" 2>/dev/null || "
		      "true%s' EXIT\n",
		      has_files ? "files=$(mktemp -d)\n" : "",
		      has_files ? "; rm -r \"$files\"" : "");
	for (size_t i = 0; i < script->cast->count; i++)
		write_file(out, &script->servers[i]);
	write_file(out, &script->router);
}

static void write_start(struct buffer *out, const struct invocation *invocation,
			const char *wrapper)
{
	buffer_puts(out, "\t");
	launch_format(out, invocation, wrapper);
	buffer_puts(out, " &\n\tpids+=(\"$!\")\n");
}

static const char *gpu_list_of(const struct script *script,
			       const struct seat *seat)
{
	const char *list = "";

	for (int64_t gpu = seat->first_gpu; gpu < seat->first_gpu + seat->gpus;
	     gpu++)
		list = arena_printf(script->arena, "%s%s%lld", list,
				    *list ? "," : "", (long long)gpu);
	return list;
}

/* TensorRT-LLM's first host starts the ranks of all the others. */
static const char *mpi_wrapper(const struct script *script,
			       const struct seat *seat)
{
	const char *hosts = "";

	for (size_t host = seat->host; host < seat->host + seat->hosts; host++)
		hosts = arena_printf(script->arena, "%s%s$HOST%zu:%lld", hosts,
				     *hosts ? "," : "", host,
				     (long long)seat->gpus);
	return arena_printf(
		script->arena,
		"mpirun -n %lld -H \"%s\" \\\n\t\ttrtllm-llmapi-launch ",
		(long long)role_gpus(role_of(script, seat)), hosts);
}

static void join_leader(struct invocation *server, const struct script *script,
			const struct seat *seat, size_t host)
{
	int64_t port = seat->port + LEADER_PORT;
	const char *leader = host_code(script, seat->host);

	knob_set(server, KNOB_NODES, (double)seat->hosts);
	knob_set(server, KNOB_NODE_RANK, (double)(host - seat->host));
	if (host > seat->host)
		knob_set(server, KNOB_HEADLESS, true);
	knob_set_code(server, KNOB_LEADER,
		      script->backend == BACKEND_SGLANG
			      ? arena_printf(script->arena, "\"$HOST%zu:%lld\"",
					     seat->host, (long long)port)
			      : leader);
	knob_set_int(server, KNOB_LEADER_PORT, port);
	if (server->knobs[KNOB_DP].given)
		knob_set_code(server, KNOB_DP_LEADER, leader);
}

static void write_server(struct buffer *out, const struct script *script,
			 const struct seat *seat, size_t host)
{
	struct invocation server = script->servers[seat->role];
	enum role_kind kind = role_of(script, seat)->kind;
	bool by_mpi = script->backend == BACKEND_TRTLLM && seat->hosts > 1;

	buffer_printf(out, "\t# %s\n", role_names[kind]);
	if (by_mpi && host > seat->host) {
		buffer_printf(out,
			      "\techo 'mpirun on host %zu starts the ranks "
			      "here' >&2\n",
			      seat->host);
		return;
	}
	knob_set_text(&server, KNOB_GPUS, gpu_list_of(script, seat));
	knob_set_code(&server, KNOB_HOST, host_code(script, host));
	knob_set_int(&server, KNOB_PORT, seat->port);
	if (script->backend == BACKEND_SGLANG && kind == ROLE_PREFILL)
		knob_set_int(&server, KNOB_SIDE_PORT,
			     seat->port + BOOTSTRAP_PORT);
	if (script->backend == BACKEND_VLLM && server.knobs[KNOB_ROLE].given) {
		knob_set_code(&server, KNOB_SIDE_HOST, host_code(script, host));
		knob_set_int(&server, KNOB_SIDE_PORT,
			     NIXL_PORT + seat->first_gpu);
	}
	if (server.knobs[KNOB_LANGUAGE_ONLY].given)
		knob_set_int(&server, KNOB_ENCODER_PORT,
			     seat->port + ENCODER_PORT);
	if (seat->hosts > 1)
		join_leader(&server, script, seat, host);
	write_start(out, &server, by_mpi ? mpi_wrapper(script, seat) : "");
}

static void write_host(struct buffer *out, const struct script *script,
		       size_t host)
{
	buffer_printf(out, "%zu)\n", host);
	for (size_t i = 0; i < script->seating.seats.count; i++) {
		const struct seat *seat = &script->seating.seats.items[i];

		if (host >= seat->host && host < seat->host + seat->hosts)
			write_server(out, script, seat, host);
	}
	if (host == 0 && script->router.program) {
		buffer_puts(out, "\t# router\n");
		write_start(out, &script->router, "");
	}
	buffer_puts(out, "\t;;\n");
}

static void write_script(struct buffer *out, const struct script *script)
{
	write_header(out, script);
	write_setup(out, script);
	buffer_puts(out, "\ncase ${1:-0} in\n");
	for (size_t host = 0; host < script->seating.hosts.count; host++)
		write_host(out, script, host);
	buffer_puts(out, "bench)\n\t");
	if (script->client.program)
		launch_format(out, &script->client, "");
	else
		buffer_puts(out, "echo 'the benchmark client cannot send this "
				 "traffic' >&2\n\texit 1");
	buffer_printf(out,
		      "\n\t;;\n*)\n"
		      "\techo \"usage: $0 [HOST, from 0 to %zu | bench]\" >&2\n"
		      "\texit 2\n\t;;\nesac\n\n"
		      "for pid in \"${pids[@]}\"; do\n\twait \"$pid\"\ndone\n",
		      script->seating.hosts.count - 1);
}

static bool check_size(const struct cast *cast, struct error *error)
{
	int64_t gpus = 0;

	for (size_t i = 0; i < cast->count; i++)
		gpus += role_gpus(&cast->roles[i]) *
			cast->roles[i].worker->parallelism.replicas;
	return gpus <= GPUS_MAX ||
	       error_key(error, "engine.workers",
			 "a script launches up to %d GPUs, and these have %lld",
			 GPUS_MAX, (long long)gpus);
}

bool launch_write(struct buffer *out, const struct cast *cast, json_t *notes,
		  struct error *error)
{
	if (!config_check_backend(cast->config, error) ||
	    !check_size(cast, error))
		return false;

	struct script script = { cast,
				 (enum backend)cast->config->engine.backend,
				 cast->roles->arena, json_array(),
				 seating_of(cast) };
	bool ok = plan(&script, error);

	if (ok) {
		write_script(out, &script);
		json_array_extend(notes, script.caveats);
	}
	json_decref(script.caveats);
	seating_release(&script.seating);
	return ok;
}
