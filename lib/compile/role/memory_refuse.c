/* Says why a server lacks memory, and finds settings with which it starts. */
#include "compile/role/memory.h"
#include "compile/role/startup.h"
#include "compile/role/startup_cure.h"

static bool refuse_encoder(const struct memory *memory, const struct role *role,
			   struct error *error)
{
	error_key(error, "tensor",
		  "the vision tower does not fit on %lld x %s: each GPU lacks "
		  "%.2f GiB",
		  (long long)role_gpus(role), role->gpu.name,
		  gib_from_bytes(memory->shortfall_bytes));
	error_hint(error, "raise it, or use a GPU with more memory");
	return config_blame(role->kind, error);
}

/*
 * Returns the smallest tensor size above the role's own that fits, and fills in
 * its account. Returns UNSET if none fits.
 */
static int64_t find_wider(struct memory *memory, const struct role *role)
{
	struct role wider = *role;
	struct error unfit;

	for (int64_t tensor = role->layout.tensor + 1;
	     tensor <= role->model.dimensions.num_attention_heads; tensor++)
		if (role_lay_out(&wider, tensor, &unfit) &&
		    memory_account(memory, &wider, &unfit) && memory->fits)
			return tensor;
	return UNSET;
}

/* Returns whether the role starts as `worker`, with room to run a pass. */
static bool starts_as(struct memory *memory, const struct role *role,
		      const struct worker_config *worker)
{
	struct role changed = *role;
	struct worker_config given = *role->given;
	struct error unfit;

	if (worker->scheduler.max_sequences !=
	    role->worker->scheduler.max_sequences)
		given.scheduler.max_sequences = worker->scheduler.max_sequences;
	given.kv_cache.capacity = worker->kv_cache.capacity;
	changed.given = &given;
	changed.worker = worker;
	return memory_account(memory, &changed, &unfit) && memory->fits &&
	       memory->reserved_bytes >
		       memory->total_bytes - memory->free_bytes;
}

static const char *with_tokens(const struct role *role, const char *change,
			       const struct memory *memory)
{
	return arena_printf(role->arena, "%s, with %s tokens of KV", change,
			    number_grouped((double)memory->kv_tokens, 0).text);
}

/* Returns another memory fraction that starts, in words, or NULL. */
static const char *cure_by_fraction(const struct memory *memory,
				    const struct role *role)
{
	/* The first that starts should leave room for both KV and graphs. */
	static const double usual[] = { 0.85, 0.9, 0.8, 0.92, 0.95, 0.97 };
	struct worker_config worker = *role->worker;
	struct memory tried;

	for (size_t i = 0; i < COUNT_OF(usual); i++) {
		const char *way =
			usual[i] > memory->memory_fraction ? "raise" : "lower";

		worker.kv_cache.capacity.memory_fraction = usual[i];
		if (starts_as(&tried, role, &worker))
			return with_tokens(
				role,
				arena_printf(role->arena,
					     "%s memory_fraction to %g", way,
					     usual[i]),
				&tried);
	}
	return NULL;
}

/*
 * Halves *limit, which is a member of `worker` with the key `name`, until the
 * role starts. Returns that change in words, or NULL. It restores *limit.
 */
static const char *cure_by_halving(const struct role *role,
				   struct worker_config *worker, int64_t *limit,
				   const char *name, int64_t least)
{
	int64_t original = *limit;
	const char *cure = NULL;
	struct memory tried;

	while (!cure && (*limit /= 2) >= least)
		if (starts_as(&tried, role, worker))
			cure = with_tokens(
				role,
				arena_printf(role->arena, "lower %s to %lld",
					     name, (long long)*limit),
				&tried);
	*limit = original;
	return cure;
}

/*
 * Raises a size of a pool that the user gave too small to the least that
 * starts. Returns that change in words, or NULL if it is no cure.
 */
static const char *cure_by_pool_size(const struct memory *memory,
				     const struct role *role)
{
	struct worker_config worker = *role->worker;
	int64_t *size = &worker.kv_cache.state_slots;
	int64_t least = memory->plan.least_state_slots * role->layout.ranks;
	const char *name = "state_slots";
	struct memory tried;

	if (*size == UNSET || *size >= least) {
		size = &worker.kv_cache.capacity.max_tokens;
		least = memory->plan.least_tokens;
		name = "capacity.max_tokens";
	}
	if (*size == UNSET || *size >= least)
		return NULL;
	*size = least;
	if (!starts_as(&tried, role, &worker))
		return NULL;
	return arena_printf(role->arena, "raise %s to %lld or more", name,
			    (long long)least);
}

/* Returns a change that starts without more GPUs, or NULL if none is found. */
static const char *cure_in_place(const struct memory *memory,
				 const struct role *role)
{
	struct worker_config worker = *role->worker;
	const struct {
		int64_t *limit;
		const char *name;
		int64_t least;
	} limits[] = {
		{ &worker.scheduler.max_sequences, "max_sequences", 1 },
		{ &worker.scheduler.max_batched_tokens, "max_batched_tokens",
		  256 },
		{ &worker.kv_cache.state_slots, "state_slots", 1 },
		{ &worker.vision.cache_mib, "vision.cache_mib", 1 },
	};

	if (memory->memory_fraction == UNSET ||
	    memory->weights_bytes >= memory->free_bytes)
		return NULL;

	const char *cure = cure_by_pool_size(memory, role);

	if (!cure)
		cure = cure_by_fraction(memory, role);
	for (size_t i = 0; !cure && i < COUNT_OF(limits); i++)
		cure = cure_by_halving(role, &worker, limits[i].limit,
				       limits[i].name, limits[i].least);
	return cure;
}

/* Returns the words for the memory fraction that was used, or "". */
static const char *at_fraction(const struct memory *memory,
			       const struct role *role)
{
	if (memory->memory_fraction == UNSET)
		return "";
	if (role->worker->kv_cache.capacity.memory_fraction != UNSET)
		return arena_printf(role->arena, " at a memory fraction of %g",
				    memory->memory_fraction);
	return arena_printf(role->arena,
			    " at %s's default memory fraction of %.3f",
			    role->backend->title, memory->memory_fraction);
}

static const char *what_lacks_room(const struct memory *memory,
				   const struct role *role)
{
	const struct cache_plan *plan = &memory->plan;

	if (memory->pools_too_large)
		return "capturing CUDA graphs beside its KV cache";
	if (plan->state_slots < plan->least_state_slots)
		return "the recurrent state of one request";
	if (plan->state_slots)
		return arena_printf(role->arena,
				    "%lld recurrent states and any KV",
				    (long long)plan->state_slots);
	if (plan->window_pool_tokens && plan->tokens)
		return "a window pool that holds one window";
	return "any KV";
}

bool memory_refuse(const struct memory *memory, const struct role *role,
		   struct error *error)
{
	if (!memory->shortfall_bytes || startup_rejects_gpu(role, memory))
		return startup_refuse(role, memory, error);
	if (role->kind == ROLE_ENCODER)
		return refuse_encoder(memory, role, error);

	struct memory wider;
	long long tensor = find_wider(&wider, role);
	const char *cure = cure_in_place(memory, role);

	if (!cure)
		cure = startup_fp8_cure(role);
	error_key(error, "parallelism.tensor",
		  "%s does not fit on %lld x %s: each GPU holds %.1f GiB of "
		  "weights, and lacks %.2f GiB for %s%s",
		  role->config->engine.model, (long long)role_gpus(role),
		  role->gpu.name,
		  gib_from_bytes(memory->weights_bytes +
				 role->forward.tower_bytes),
		  gib_from_bytes(memory->shortfall_bytes),
		  what_lacks_room(memory, role), at_fraction(memory, role));
	if (tensor == UNSET)
		error_hint(error, "no tensor size fits: %s",
			   cure ? cure : "use a GPU with more memory");
	else
		error_hint(error,
			   "%s%sthe smallest layout that fits is TP %lld "
			   "(tensor: %lld), with %s tokens of KV",
			   cure ? cure : "", cure ? "; or " : "", tensor,
			   tensor,
			   number_grouped((double)wider.kv_tokens, 0).text);
	return config_blame(role->kind, error);
}
