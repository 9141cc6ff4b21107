/*
 * This file writes a launch plan as Kubernetes manifests, for --emit
 * kubernetes. Each command is spelt as for a script and then split into words,
 * with the pods' addresses as the values of the plan's $HOSTn. So both outputs
 * always start the same server.
 */
#include "base/invariant.h"
#include "base/text.h"
#include "compile/launch/format.h"
#include "compile/launch/launch.h"
#include "compile/launch/launcher.h"
#include "compile/launch/offload.h"
#include "compile/manifest/container.h"
#include "compile/objects/objects.h"
#include "compile/shell/expand.h"
#include "compile/shell/shell.h"
#include "io/yaml.h"

/* vLLM's images lack its router, so that is installed as its pod starts. */
#define ROUTER_IMAGE "python:3.12-slim"
#define ROUTER_INSTALL "pip install vllm-router==0.1.17 && exec \"$@\""

/* MPI reaches a worker's other pods by SSH, with the key in a Secret. */
#define SSH_SETUP                                                      \
	"set -e; mkdir -p ~/.ssh /run/sshd; install -m 600 /ssh/id "   \
	"~/.ssh/id_ed25519; "                                          \
	"ssh-keygen -y -f ~/.ssh/id_ed25519 >~/.ssh/authorized_keys; " \
	"echo StrictHostKeyChecking accept-new >~/.ssh/config; "

enum {
	LISTED_MAX = 4096 /* replicas whose addresses a program is given */
};

struct writer {
	struct plan plan;
	struct arena *arena;
	const char *name;   /* what the objects' names start with */
	struct scope scope; /* the values of the plan's shell variables */
	json_t *objects;
};

static const char *label_of(const struct writer *writer, const char *part)
{
	return arena_printf(writer->arena, "%s-%s", writer->name, part);
}

static void set_host(struct scope *scope, size_t host, struct word address)
{
	scope_set(scope, arena_printf(scope->arena, "HOST%zu", host), address);
}

/* Returns whether a program lists a role's replicas by address. */
static bool is_listed(const struct plan *plan, enum role_kind kind)
{
	if (kind != ROLE_ENCODER)
		return knob_given(&plan->router, KNOB_PREFILL_URLS);
	for (size_t i = 0; i < plan->set->count; i++)
		if (knob_given(&plan->servers[i], KNOB_ENCODER_URLS))
			return true;
	return false;
}

static void name_listed_replicas(struct writer *writer)
{
	const struct plan *plan = &writer->plan;
	size_t counts[ROLES] = { 0 };

	for (size_t i = 0; i < plan->replicas.count; i++) {
		const struct plan_replica *replica = &plan->replicas.items[i];
		enum role_kind kind = plan_role(plan, replica)->kind;
		const char *label = label_of(writer, role_names[kind]);

		if (is_listed(plan, kind))
			set_host(&writer->scope, replica->first_host,
				 (struct word){ .text = arena_printf(
							writer->arena,
							"%s-%zu.%s", label,
							counts[kind]++,
							label) });
	}
}

/* Returns the words of a command, to which more adds shell code. */
static const struct word *words_of(struct invocation invocation,
				   const char *more, struct scope scope)
{
	struct buffer text = { 0 };
	struct simple_command *command;
	struct error error;

	knob_set_text(&invocation, KNOB_HOST, "0.0.0.0");
	invocation.knobs[KNOB_GPUS].given = false;
	invocation.knobs[KNOB_INTEL_GPUS].given = false;
	if (knob_given(&invocation, KNOB_HANDSHAKE_HOST))
		knob_set_code(&invocation, KNOB_HANDSHAKE_HOST, "$(POD_IP)");
	format_command(&text, &invocation, "");
	buffer_puts(&text, more);

	bool ok = shell_follow(&command,
			       (struct word){ .text = buffer_string(&text) },
			       &scope, NULL, &error);

	INVARIANT(ok && command);
	buffer_release(&text);
	return command->words;
}

/* Puts a program's options file in a JSON object of files' texts, by name. */
static void put_options(json_t *files, struct writer *writer,
			struct invocation invocation)
{
	struct buffer text = { 0 };

	knob_set_text(&invocation, KNOB_HOST, "0.0.0.0");
	format_options_file(&text, &invocation);

	struct word path = expand_text(
		(struct word){ .text = invocation.knobs[KNOB_FILE].text },
		QUOTING_SHELL, &writer->scope);
	struct word options =
		expand_text((struct word){ .text = buffer_string(&text) },
			    QUOTING_DOCUMENT, &writer->scope);

	json_put(files, path.text + strlen(OPTIONS_FOLDER "/"),
		 json_string(options.text));
	buffer_release(&text);
}

/* Adds the ConfigMap of the files that a program reads, if it reads any. */
static void add_options(struct writer *writer, struct pod *pod,
			struct invocation invocation)
{
	const char *template = writer->plan.chat_template;
	json_t *files = json_object();

	if (knob_given(&invocation, KNOB_FILE))
		put_options(files, writer, invocation);
	if (template && invocation.program == writer->plan.launcher->server)
		json_put(files, PLAN_TEMPLATE_FILE, json_string(template));
	if (json_object_size(files)) {
		pod->options_map = pod->label;
		json_array_append_new(writer->objects,
				      object_config_map(pod->label, files));
	}
	json_decref(files);
}

/* Has the leader start every rank by mpirun, once its workers answer. */
static void join_by_mpi(struct writer *writer, struct pod *leader,
			struct pod *worker, size_t pods)
{
	static const struct word daemon[] = { { .text = "/usr/sbin/sshd" },
					      { .text = "-D" },
					      { .text = NULL } };
	long long gpus = leader->gpus;

	leader->ssh_secret = worker->ssh_secret = "mpi-ssh";
	leader->script = arena_printf(
		writer->arena,
		SSH_SETUP "hosts=localhost:%lld; for i in `seq %zu`; do "
			  "host=$HOSTNAME-$i.%s; "
			  "until ssh $host true; do sleep 5; done; "
			  "hosts=$hosts,$host:%lld; done; "
			  "exec mpirun --allow-run-as-root --mca "
			  "orte_keep_fqdn_hostnames 1 -x PATH -x "
			  "LD_LIBRARY_PATH -x HF_TOKEN "
			  "-n %lld -H $hosts trtllm-llmapi-launch \"$@\"",
		gpus, pods - 1, leader->label, gpus, gpus * (long long)pods);
	worker->script = SSH_SETUP "ssh-keygen -A; exec \"$@\"";
	worker->words = daemon;
	json_add_once(writer->plan.caveats,
		      json_string("mpirun needs sshd in the image, and an SSH "
				  "key without a passphrase: "
				  "kubectl create secret generic mpi-ssh "
				  "--from-file=id=KEY"));
}

static json_t *wide_workload(struct writer *writer, struct pod leader,
			     const struct plan_replica *replica,
			     struct scope scope)
{
	const struct plan *plan = &writer->plan;
	struct plan_process process =
		plan_process(plan, replica, replica->first_host + 1);
	struct pod worker = leader;

	worker.label = NULL;
	worker.bootstrap_port = 0;
	knob_set_code(&process.server, KNOB_NODE_RANK, "$(LWS_WORKER_INDEX)");
	worker.words = words_of(process.server, "", scope);
	if (process.started_elsewhere)
		join_by_mpi(writer, &leader, &worker, replica->hosts);
	json_add_once(plan->caveats,
		      json_string("a worker that is wider than a node needs "
				  "the LeaderWorkerSet controller"));
	return object_leader_worker_set(
		&leader, &worker,
		plan_role(plan, replica)->worker->parallelism.replicas,
		(int64_t)replica->hosts, writer->arena);
}

/* Returns the code with which a pod starts its cache server, or NULL. */
static const char *cache_script(const struct plan_process *process)
{
	struct buffer text = { 0 };

	if (!process->cache_server.program)
		return NULL;
	format_command(&text, &process->cache_server, "");

	const char *script =
		arena_printf(process->server.arena, "%s &\nexec \"$@\"",
			     buffer_string(&text));

	buffer_release(&text);
	return script;
}

/* Returns a role's keys if a ScaledObject can scale it, and otherwise NULL. */
static struct scaling_config *scaling_of(const struct plan *plan,
					 enum role_kind kind)
{
	struct autoscaler_config *autoscaler = plan->set->config->autoscaler;

	if (!autoscaler || autoscaler->policy != AUTOSCALER_HPA ||
	    kind == ROLE_ENCODER || is_listed(plan, kind))
		return NULL;
	return autoscaler_role(autoscaler, kind);
}

static void add_autoscaler_caveats(const struct plan *plan)
{
	const struct config *config = plan->set->config;
	const char *needs = plan->launcher->prometheus.needs;

	if (!scaling_of(plan, config_front(config))) {
		json_append_printf(
			plan->caveats,
			"the autoscaler is not written, as %s; the replicas "
			"stay as they start",
			config->autoscaler->policy == AUTOSCALER_HPA
				? "this router has a fixed list of workers"
				: "the planner needs Dynamo's operator");
		return;
	}
	json_append_printf(plan->caveats,
			   "the autoscaler needs KEDA, and a "
			   "Prometheus at " PROMETHEUS_ADDRESS
			   " that scrapes the servers' pods, and for GPU use "
			   "NVIDIA's DCGM exporter");
	if (needs)
		json_append_printf(
			plan->caveats,
			"the servers export their metrics only with %s", needs);
	if (config->autoscaler->interval_seconds != HPA_INTERVAL_SECONDS ||
	    config->autoscaler->tolerance != HPA_TOLERANCE)
		json_append_printf(plan->caveats,
				   "the autoscaler's interval and tolerance "
				   "are settings of the whole cluster");
}

/* Adds the objects of a role. Its replicas are alike, so one stands for all. */
static void add_role(struct writer *writer, const struct plan_replica *replica)
{
	const struct plan *plan = &writer->plan;
	const struct role *role = plan_role(plan, replica);
	struct plan_process process =
		plan_process(plan, replica, replica->first_host);
	struct invocation server = process.server;
	int64_t replicas = role->worker->parallelism.replicas;
	bool listed = is_listed(plan, role->kind);
	struct scaling_config *scaling = scaling_of(plan, role->kind);
	struct scope scope = writer->scope;
	json_t *workload;

	set_host(&scope, replica->first_host,
		 (struct word){ .text = "$(LWS_LEADER_ADDRESS)",
				.expands = true });

	struct pod pod = {
		.label = label_of(writer, role_names[role->kind]),
		.image = launcher_image(role),
		.words = words_of(server, "", scope),
		.script = cache_script(&process),
		.secrets = plan->secrets,
		.tier_bytes =
			replica->gpus *
			offload_gpu_bytes(role,
					  &plan->set->memories[replica->role]),
		.gpu = &role->gpu,
		.gpus = replica->gpus,
		.port = replica->port,
		.readiness = router_health_check(&role->config->router),
		.grace_seconds = UNSET,
	};

	if (scaling)
		pod.grace_seconds =
			(int64_t)ceil(role->config->autoscaler->grace_seconds);
	if (role->worker->cpu_cores > 0)
		pod.cpus = role->worker->cpu_cores + CORES_PER_GPU * pod.gpus;
	if (!knob_given(&server, KNOB_HANDSHAKE_HOST))
		pod.bootstrap_port =
			knob_take_int(&server, KNOB_HANDSHAKE_PORT, 0);
	add_options(writer, &pod, server);
	if (replica->hosts > 1)
		workload = wide_workload(writer, pod, replica, scope);
	else if (listed)
		workload = object_stateful_set(&pod, replicas, writer->arena);
	else
		workload = object_deployment(&pod, replicas, writer->arena);
	json_array_append_new(writer->objects, workload);
	if (scaling)
		json_array_append_new(
			writer->objects,
			scaled_object_new(workload, scaling,
					  &plan->launcher->prometheus,
					  writer->arena));
	/* A LeaderWorkerSet makes a headless Service of its own name. */
	if (replica->hosts == 1)
		json_array_append_new(writer->objects,
				      object_service(pod.label, &pod, listed));
	if (!plan->router.program && role->kind == ROLE_AGGREGATED)
		json_array_append_new(
			writer->objects,
			object_service(writer->name, &pod, false));
}

/*
 * Takes the servers' addresses off a router, and returns the flags with which
 * it watches for their pods instead.
 */
static const char *discovery_flags(const struct writer *writer,
				   struct invocation *router)
{
	static const char *const selectors[LANGUAGE_ROLES] = {
		[ROLE_AGGREGATED] = "--selector",
		[ROLE_PREFILL] = "--prefill-selector",
		[ROLE_DECODE] = "--decode-selector",
	};
	const char *flags = arena_printf(
		writer->arena,
		" --service-discovery --service-discovery-namespace "
		"$(POD_NAMESPACE) --service-discovery-port %lld",
		(long long)writer->plan.replicas.items->port);

	for (enum role_kind kind = 0; kind < LANGUAGE_ROLES; kind++) {
		struct knob_value *list =
			&router->knobs[KNOB_AGGREGATED_SERVERS + kind];

		if (list->given)
			flags = arena_printf(
				writer->arena, "%s %s " POD_LABEL "=%s", flags,
				selectors[kind],
				label_of(writer, role_names[kind]));
		list->given = false;
	}
	return flags;
}

static void add_router(struct writer *writer)
{
	struct invocation router = writer->plan.router;
	const char *flags = "";
	struct pod pod = {
		.label = label_of(writer, "router"),
		.image = launcher_image(writer->plan.set->roles),
		.port = knob_take_int(&router, KNOB_PORT, 0),
		.secrets = writer->plan.secrets,
		.readiness = { .interval_seconds = HEALTH_CHECK_SECONDS,
			       .failures = HEALTH_CHECK_FAILURES },
		.grace_seconds = UNSET,
	};

	if (router.program == vllm_launcher.router) {
		pod.image = ROUTER_IMAGE;
		pod.script = ROUTER_INSTALL;
	}
	if (!is_listed(&writer->plan, ROLE_PREFILL)) {
		flags = discovery_flags(writer, &router);
		pod.account = pod.label;
		objects_add_watcher(writer->objects, pod.account);
	}
	pod.words = words_of(router, flags, writer->scope);
	add_options(writer, &pod, router);
	json_array_append_new(writer->objects,
			      object_deployment(&pod, 1, writer->arena));
	json_array_append_new(writer->objects,
			      object_service(writer->name, &pod, false));
}

/* Has Kubernetes fill in each secret, and tells the user how to provide it. */
static void name_secrets(struct writer *writer)
{
	const json_t *secrets = writer->plan.secrets;
	const char *literals = "";

	for (size_t i = 0; i < json_array_size(secrets); i++) {
		const char *name =
			json_string_value(json_array_get(secrets, i));
		struct word reference = { .text = arena_printf(writer->arena,
							       "$(%s)", name),
					  .expands = true };

		scope_set(&writer->scope, name, reference);
		literals =
			arena_printf(writer->arena, "%s --from-literal=%s=KEY",
				     literals, name);
	}
	if (*literals)
		json_append_printf(writer->plan.caveats,
				   "the pods start only once they have the "
				   "keys that your clients send: kubectl "
				   "create secret generic " KEYS_SECRET "%s",
				   literals);
}

static void add_objects(struct writer *writer)
{
	const struct plan *plan = &writer->plan;
	const char *model = plan->servers->knobs[KNOB_MODEL].text;
	const char *draft = plan->servers->knobs[KNOB_DRAFT_MODEL].text;
	bool crosses_nodes =
		plan->set->config->engine.mode == MODE_DISAGGREGATED;

	writer->name = object_name(model, writer->arena);
	scope_set(&writer->scope, "files",
		  (struct word){ .text = OPTIONS_FOLDER });
	name_listed_replicas(writer);
	name_secrets(writer);
	for (size_t i = 0; i < plan->replicas.count; i++) {
		const struct plan_replica *replica = &plan->replicas.items[i];

		if (i == 0 || replica->role != replica[-1].role)
			add_role(writer, replica);
		crosses_nodes = crosses_nodes || replica->hosts > 1;
	}
	if (plan->router.program)
		add_router(writer);
	if (plan->set->config->autoscaler)
		add_autoscaler_caveats(plan);
	if (crosses_nodes)
		json_append_printf(
			plan->caveats,
			"the links between pods were scored at RDMA's speed; "
			"add your cluster's RDMA resources to the pods");
	if (strchr("./", *model) || ends_with(model, "/"))
		json_append_printf(
			plan->caveats,
			"the model is a folder; mount it in the servers' pods");
	if (draft && strchr("./", *draft))
		json_append_printf(plan->caveats,
				   "the drafter is a folder; mount it in the "
				   "servers' pods");
}

static void write_objects(struct buffer *out, const struct writer *writer)
{
	static const char *const placements[VENDORS] = {
		[VENDOR_NVIDIA] = "Nodes are chosen by the label\n# of "
				  "NVIDIA's GPU Feature Discovery.",
		[VENDOR_AMD] =
			"Nodes are chosen by the labels\n# of AMD's node "
			"labeller. Check that the image's tag is published.\n#",
		[VENDOR_INTEL] =
			"Any node with an Intel Xe GPU\n# may be chosen. Check "
			"that the image's tag is published.\n#",
	};

	buffer_puts(out, "# Written by aisim-compile --emit kubernetes.\n#\n");
	format_summary(out, &writer->plan);
	buffer_printf(out,
		      "#\n# Clients connect to http://%s:%lld. %s A gated "
		      "model needs a token:\n"
		      "#   kubectl create secret generic hf-token "
		      "--from-literal=token=TOKEN\n",
		      writer->name,
		      (long long)writer->plan.replicas.items->port,
		      placements[writer->plan.set->roles->gpu.vendor]);
	format_caveats(out, &writer->plan);
	for (size_t i = 0; i < json_array_size(writer->objects); i++) {
		buffer_puts(out, "---\n");
		yaml_write_portable(out, json_array_get(writer->objects, i));
	}
}

static bool check_lists(const struct plan *plan, struct error *error)
{
	size_t listed = 0;

	for (size_t i = 0; i < plan->replicas.count; i++)
		if (is_listed(plan,
			      plan_role(plan, &plan->replicas.items[i])->kind))
			listed++;
	if (listed <= LISTED_MAX)
		return true;
	error_limit(
		error,
		"manifests list up to %d workers by address, and these are %zu",
		LISTED_MAX, listed);
	error_hint(error, "split the fleet into several deployments");
	return error_under(error, "engine.workers");
}

bool launch_write_kubernetes(struct buffer *out, const struct role_set *set,
			     json_t *notes, struct error *error)
{
	struct writer writer = {
		.arena = set->roles->arena,
		.scope = scope_new(set->roles->arena),
		.objects = json_array(),
	};
	bool ok = plan_make(&writer.plan, set, PLAN_IN_PODS, error) &&
		  check_lists(&writer.plan, error);

	if (ok) {
		add_objects(&writer);
		write_objects(out, &writer);
		json_array_extend(notes, writer.plan.caveats);
	}
	json_decref(writer.objects);
	plan_release(&writer.plan);
	return ok;
}
