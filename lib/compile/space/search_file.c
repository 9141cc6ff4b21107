#include "compile/space/search_file.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "compile/space/layouts.h"

struct reader {
	struct search_file *search;
	struct compile_cache *cache;
	struct error *error;
};

bool is_search(const json_t *root)
{
	return json_object_get(root, "optimization");
}

/*
 * Reads one top-level section into member, with its defaults if it is absent.
 */
static bool read_section(void *member, const char *key, const json_t *root,
			 const struct field_context *context)
{
	struct field field = *field_find(&config_field, key);

	field.type = FIELD_SECTION;
	field.offset = 0;
	return field_read(&field, json_at(root, key), member, context);
}

bool optimizer_read(struct optimizer *optimizer, const json_t *root,
		    const struct field_context *context)
{
	*optimizer = (struct optimizer){ 0 };
	return read_section(optimizer, "optimizer", root, context);
}

/*
 * Gives a key a domain of choices, written as a JSON array, unless the file
 * gives the key or has something other than a plain mapping above it.
 */
static void search_unless_given(json_t *base, const char *path,
				const char *choices)
{
	char *section = xstrdup(path);

	*strrchr(section, '.') = '\0';

	const json_t *parent = json_at(base, section);

	if (!json_at(base, path) &&
	    (!parent || (json_is_object(parent) && !is_domain(parent))))
		json_put_at(base, path,
			    json_pack("{s:o}", "choices",
				      json_loads(choices, 0, NULL)));
	free(section);
}

/* What any of a search's models has, which widens the usual domains. */
struct model_kinds {
	bool experts, state;
};

/*
 * Searches the batch limits that a file leaves out, as AISimulate does. A model
 * with experts gets a small pass too, as the passes of all its ranks must fit
 * in memory together. One with recurrent state gets a small batch, as an engine
 * may not start without a state for each sequence. null is the engine's own
 * default.
 */
static void add_usual_domains(struct space *space, enum role_kind role,
			      struct model_kinds kinds)
{
	const char *tokens = "[8192, 16384, 32768, null]";
	const char *sequences = "[256, 512, 1024, null]";

	if (kinds.experts)
		tokens = "[2048, 8192, 16384, 32768, null]";
	if (role == ROLE_PREFILL)
		sequences = "[1, 2, 4, 8, 16, 32, 64, 128, 256, null]";
	else if (kinds.state)
		sequences = "[64, 128, 256, 512, 1024, null]";
	if (role != ROLE_DECODE)
		search_unless_given(space->base,
				    role_path(role,
					      "scheduler.max_batched_tokens",
					      &space->arena),
				    tokens);
	search_unless_given(
		space->base,
		role_path(role, "scheduler.max_sequences", &space->arena),
		sequences);
}

bool holds_roles(const struct field *field)
{
	/* The "workers" of tokenization are a count, and no roles. */
	if (strcmp(field->key, "tokenization") == 0)
		return false;
	return field_find(field, "parallelism") ||
	       field_find(field, "workers") ||
	       field_find(field, "aggregated") ||
	       field_find(field, "batch_size");
}

/*
 * Makes the domain at a path a variable of the space. A role's replicas are
 * kept apart from the variables, as they change nothing about a worker.
 */
static bool add_domain(struct space *space, const json_t *value,
		       const char *path, struct error *error)
{
	const struct field *field = field_find(&config_field, path);
	struct domain domain = { 0 };

	if (field->type == FIELD_REFUSED)
		return error_key(error, path, "not supported: %s", field->help);
	if (starts_with(path, "evaluation")) {
		error_key(error, path,
			  "judges all the candidates alike, so it cannot be "
			  "searched");
		return error_hint(
			error,
			"give one value; aisim-score --sla tries another");
	}
	if (holds_roles(field)) {
		error_key(error, path, "cannot be searched as a whole");
		return error_hint(error,
				  "put the choices on the keys inside it");
	}
	for (enum role_kind role = 0; role < ROLES; role++)
		if (strcmp(path, role_path(role, replicas_key(role),
					   &space->arena)) == 0)
			return domain_read(&space->replicas[role], value, field,
					   role == ROLE_ENCODER, error) ||
			       error_under(error, path);
	if (domain_read(&domain, value, field, false, error))
		return space_add_variable(space, path, domain, false, error);
	domain_release(&domain);
	return error_under(error, path);
}

/*
 * Moves each domain below a mapping into the space. One at an unknown key
 * stays, so that the key is refused when a candidate is read.
 */
static bool take_domains(struct space *space, json_t *mapping, const char *path,
			 struct error *error)
{
	const char *key;
	json_t *value;
	void *next;

	json_object_foreach_safe(mapping, next, key, value) {
		const char *below = arena_printf(&space->arena, "%s%s%s", path,
						 *path ? "." : "", key);

		if (!is_domain(value) || !field_find(&config_field, below)) {
			if (!take_domains(space, value, below, error))
				return false;
		} else if (add_domain(space, value, below, error)) {
			json_object_del(mapping, key);
		} else {
			return false;
		}
	}
	return true;
}

/* An unknown model adds nothing, and is reported when a candidate is read. */
static void add_kinds(struct model_kinds *kinds, const struct reader *reader,
		      const json_t *name)
{
	struct error unknown;

	if (!json_is_string(name))
		return;

	const struct model *model = compile_cache_model(
		reader->cache, json_string_value(name), &unknown);

	if (model && model_has_experts(model))
		kinds->experts = true;
	if (model && model_has_state(model))
		kinds->state = true;
}

/* `models` is the value of engine.model: one name, or choices. */
static struct model_kinds kinds_of(const struct reader *reader,
				   const json_t *models)
{
	const json_t *choices = json_at(models, "choices");
	struct model_kinds kinds = { 0 };

	for (size_t i = 0; i < json_array_size(choices); i++)
		add_kinds(&kinds, reader, json_array_get(choices, i));
	add_kinds(&kinds, reader, models);
	return kinds;
}

/*
 * Moves the host profile, which prices image preprocessing, to the role that
 * takes the images: the encoder pool if there is one, and otherwise front, the
 * role that computes prompts.
 */
static void place_host_profile(json_t *workers, const char *front, bool pool)
{
	json_t *encoder = json_at(workers, "encoder");
	json_t *worker = json_at(workers, front);
	json_t *profile = json_at(pool ? worker : encoder, "host_profile");
	json_t *to = pool ? encoder : worker;

	if (profile && !json_at(to, "host_profile") &&
	    !json_at(to, "frontend")) {
		json_put(to, "host_profile", json_deep_copy(profile));
		/* Encoder servers have only the Python frontend. */
		if (pool)
			json_object_del(json_at(to, "host_profile"),
					"frontend");
	}
	if (pool)
		json_object_del(worker, "host_profile");
}

/*
 * Gives the base the mode and roles of one topology, and removes the rest.
 * pool_varies says that the file has an encoder pool, but is also searched
 * without it.
 */
static void fit_to_topology(struct space *space, enum mode mode, bool pool,
			    bool pool_varies)
{
	json_t *engine = json_at(space->base, "engine");
	bool split = mode == MODE_DISAGGREGATED;

	json_put(engine, "mode",
		 json_string(split ? "disaggregated" : "aggregated"));
	for (enum role_kind role = 0; role < ROLES; role++) {
		const char *path = role_path(role, NULL, &space->arena);

		if (role == ROLE_ENCODER)
			space->has_role[role] = pool;
		else if (role == ROLE_AGGREGATED)
			space->has_role[role] = !split;
		else
			space->has_role[role] = split;
		if (space->has_role[role] && !json_at(space->base, path))
			json_put_at(space->base, path, json_object());
	}
	if (pool_varies)
		place_host_profile(
			json_at(engine, "workers"),
			role_names[split ? ROLE_PREFILL : ROLE_AGGREGATED],
			pool);
	for (size_t role = 0; role < ROLES; role++)
		if (!space->has_role[role])
			json_object_del(json_at(engine, "workers"),
					role_names[role]);
	if (!split)
		json_object_del(engine, "kv_transfer");
}

/* Returns whether the file lets any role have more than one worker. */
static bool may_replicate(struct space *space)
{
	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++) {
		const char *path =
			role_path(role, replicas_key(role), &space->arena);

		if (space->has_role[role] &&
		    json_integer_value(json_at(space->base, path)) != 1)
			return true;
	}
	return false;
}

/* Every policy takes the keys that say what to do about a lost worker. */
static bool leaves_policy_open(const json_t *base)
{
	const char *key;
	json_t *value;

	json_object_foreach(json_at(base, "router"), key, value)
		if (strcmp(key, "retries") != 0 &&
		    strcmp(key, "health_check") != 0)
			return false;
	return true;
}

static bool add_space(const struct reader *reader, const json_t *base,
		      enum mode mode, bool pool, bool pool_varies)
{
	struct space *space = &reader->search->spaces[reader->search->count++];
	struct model_kinds kinds =
		kinds_of(reader, json_at(base, "engine.model"));

	space->base = alloc_checked(json_deep_copy(base));
	for (size_t scope = 0; scope < SCOPES; scope++)
		space->sizes[scope] = 1;
	fit_to_topology(space, mode, pool, pool_varies);
	for (enum role_kind role = 0; role < LANGUAGE_ROLES; role++) {
		const json_t *worker = json_at(
			space->base, role_path(role, NULL, &space->arena));

		if (!json_is_object(worker) || is_domain(worker))
			continue;
		add_usual_domains(space, role, kinds);
		if (!layouts_add(
			    space, role, kinds.experts,
			    reader->search->goal.constraints.max_candidate_gpus,
			    reader->error))
			return false;
	}
	space->tries_routers = leaves_policy_open(base) && may_replicate(space);
	if (space->tries_routers)
		search_unless_given(space->base, "router.policy",
				    "[\"round_robin\", \"least_loaded\", "
				    "\"cache_aware\", \"kv_router\"]");
	return take_domains(space, space->base, "", reader->error);
}

/*
 * Returns a bit for each mode whose roles are declared, or for both if none is.
 */
static unsigned declared_modes(const json_t *base)
{
	unsigned modes = 0;

	if (json_at(base, "engine.workers.aggregated"))
		modes |= VARIANT(MODE_AGGREGATED);
	if (json_at(base, "engine.workers.prefill") ||
	    json_at(base, "engine.workers.decode"))
		modes |= VARIANT(MODE_DISAGGREGATED);
	if (!modes)
		return VARIANT(MODE_AGGREGATED) | VARIANT(MODE_DISAGGREGATED);
	return modes;
}

/* Sets a bit for each mode to search: those in engine.mode, if it is given. */
static bool find_modes(unsigned *modes, const json_t *base, struct error *error)
{
	const struct field *field = field_find(&config_field, "engine.mode");
	json_t *given = json_at(base, "engine.mode");

	if (!given) {
		*modes = declared_modes(base);
		return true;
	}

	json_t *listed = is_domain(given)
				 ? json_incref(given)
				 : json_pack("{s:[O]}", "choices", given);
	struct domain domain = { 0 };
	bool ok = domain_read(&domain, listed, field, false, error);

	*modes = 0;
	for (size_t i = 0; ok && i < json_array_size(domain.choices); i++) {
		const char *name =
			json_string_value(json_array_get(domain.choices, i));

		if (name &&
		    strcasecmp(name, field->choices[MODE_DISAGGREGATED]) == 0)
			*modes |= VARIANT(MODE_DISAGGREGATED);
		else
			*modes |= VARIANT(MODE_AGGREGATED);
	}
	domain_release(&domain);
	json_decref(listed);
	return ok || error_under(error, "engine.mode");
}

static bool check_modes(unsigned modes, const json_t *base, struct error *error)
{
	static const struct {
		enum mode mode;
		const char *path;
	} parts[] = {
		{ MODE_AGGREGATED, "engine.workers.aggregated" },
		{ MODE_DISAGGREGATED, "engine.workers.prefill" },
		{ MODE_DISAGGREGATED, "engine.workers.decode" },
		{ MODE_DISAGGREGATED, "engine.kv_transfer" },
	};

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (!json_at(base, parts[i].path) ||
		    modes & VARIANT(parts[i].mode))
			continue;
		error_key(error, parts[i].path,
			  "belongs to a mode that is not searched");
		return error_hint(error,
				  "remove it, or add that mode to engine.mode");
	}
	return true;
}

/* Whether the search has candidates without an encoder pool, and with one. */
struct pools {
	bool without, with;
};

static bool find_pools(struct pools *pools, const json_t *base,
		       struct error *error)
{
	static const char path[] = "engine.workers.encoder.replicas";
	const json_t *replicas = json_at(base, path);
	struct domain domain = { 0 };
	bool ok = !is_domain(replicas) ||
		  domain_read(&domain, replicas,
			      field_find(&config_field, path), true, error);

	pools->without =
		!json_at(base, "engine.workers.encoder") ||
		(json_is_integer(replicas) && !json_integer_value(replicas));
	for (int64_t i = 0; ok && i < domain.count; i++)
		if (domain_number(&domain, i) == 0)
			pools->without = true;
	pools->with = !pools->without || domain.count > 1;
	domain_release(&domain);
	return ok || error_under(error, path);
}

/*
 * Refuses an analytical encoder pool beside workers that have a host profile.
 * The pool would pay nothing for preprocessing, and so win unfairly.
 */
static bool check_pool_pays(const json_t *workers, struct error *error)
{
	bool priced = json_at(workers, "aggregated.host_profile") ||
		      json_at(workers, "prefill.host_profile");

	if (!priced ||
	    strcasecmp(json_text_at(workers, "encoder.mode"), "native") == 0)
		return true;
	error_key(error, "engine.workers.encoder",
		  "an analytical pool does not price preprocessing, so it "
		  "cannot be compared with workers that have a host_profile");
	return error_hint(
		error, "add mode: native and transfer.bandwidth_gb_per_second");
}

/* Puts optimization.hardware in place of an engine.hardware of "auto". */
static bool settle_hardware(json_t *base, const struct goal *goal,
			    struct error *error)
{
	static const char path[] = "engine.hardware";
	const char *given = json_text_at(base, path);
	bool automatic = strcmp(given, "auto") == 0;

	if (automatic && goal->hardware) {
		json_put_at(base, path, json_string(goal->hardware));
		return true;
	}
	if (automatic)
		error_key(error, path,
			  "is auto, and optimization.hardware is missing");
	else if (goal->hardware && strcmp(given, goal->hardware) != 0)
		error_key(error, path,
			  "is not auto, so optimization.hardware would be "
			  "ignored");
	else
		return true;
	return error_hint(error, "name the GPU in engine.hardware alone, or "
				 "list several as its choices");
}

/* Checks a backend_version that is a mapping from backends to versions. */
static bool check_versions(json_t *base, struct error *error)
{
	static const char path[] = "engine.backend_version";
	json_t *versions = json_at(base, path);
	const char *key;
	json_t *version;

	if (is_domain(versions))
		return true;
	json_object_foreach(versions, key, version) {
		if (backend_find(key) != BACKENDS && !json_is_object(version))
			continue;
		error_key(error, key,
			  "expected vllm, sglang or trtllm, with one version");
		return error_under(error, path);
	}
	return true;
}

static bool add_spaces(const struct reader *reader, json_t *base)
{
	unsigned modes;
	struct pools pools;

	if (!json_is_object(json_at(base, "engine")))
		return error_key(
			reader->error, "engine",
			"expected a mapping with the model and the hardware");
	if (!settle_hardware(base, &reader->search->goal, reader->error) ||
	    !check_versions(base, reader->error) ||
	    !find_modes(&modes, base, reader->error) ||
	    !check_modes(modes, base, reader->error) ||
	    !find_pools(&pools, base, reader->error) ||
	    (pools.with &&
	     !check_pool_pays(json_at(base, "engine.workers"), reader->error)))
		return false;
	search_unless_given(base, "engine.backend", "[\"vllm\", \"sglang\"]");

	bool varies = pools.without && json_at(base, "engine.workers.encoder");

	for (enum mode mode = 0; mode <= MODE_DISAGGREGATED; mode++) {
		if (!(modes & VARIANT(mode)))
			continue;
		if (pools.without &&
		    !add_space(reader, base, mode, false, varies))
			return false;
		if (pools.with && !add_space(reader, base, mode, true, varies))
			return false;
	}
	return true;
}

bool search_file_read(struct search_file *search, const json_t *root,
		      struct compile_cache *cache,
		      const struct field_context *context)
{
	struct reader reader = { .search = search,
				 .cache = cache,
				 .error = context->error };
	json_t *base = alloc_checked(json_deep_copy(root));
	struct buffer text = { 0 };

	*search = (struct search_file){ 0 };
	json_write(&text, root, JSON_SORTED);
	snprintf(search->id, sizeof(search->id), "%016" PRIx64,
		 hash_bytes(text.data, text.length));
	json_object_del(base, "optimization");
	json_object_del(base, "optimizer");
	json_object_del(base, "scenarios");
	config_repeat_traces(json_at(base, "traffic.source"));

	bool ok = read_section(&search->goal, "optimization", root, context) &&
		  optimizer_read(&search->optimizer, root, context) &&
		  add_spaces(&reader, base);

	buffer_release(&text);
	json_decref(base);
	return ok;
}

void search_file_release(struct search_file *search)
{
	for (size_t i = 0; i < search->count; i++)
		space_release(&search->spaces[i]);
}
