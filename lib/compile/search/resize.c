#include "compile/search/resize.h"

#include <string.h>

#include "compile/estimate/resolve.h"
#include "compile/search/screen.h"
#include "compile/search/slack.h"
#include "compile/space/walk.h"

/*
 * A risk may take more GPUs than the search's budget, which is worth knowing.
 * So a fleet may grow to this many times its GPUs.
 */
static const int64_t most_growth = 4;

/* A prediction has no budget, so it may grow to this many GPUs at least. */
static const int64_t usual_budget = 32;

/* A search for the best size of a few deployments, under one scenario. */
struct resizing {
	const struct bench *bench;
	struct search_file search;
	struct walk walk;
	struct families families;
};

static struct domain copy_of(const struct domain *domain)
{
	struct domain copy = *domain;

	json_incref(copy.choices);
	return copy;
}

/* Returns a new configuration. A zeroed scenario changes nothing. */
static json_t *changed(const struct scenario *scenario, const json_t *config)
{
	if (!scenario->changes)
		return alloc_checked(json_deep_copy(config));
	return scenario_apply(scenario, config);
}

static bool is_set_by(const struct scenario *scenario, const char *path)
{
	json_t *empty = json_object();
	json_t *set = changed(scenario, empty);
	bool is_set = json_at(set, path);

	json_decref(set);
	json_decref(empty);
	return is_set;
}

/* A count that the search file or the scenario fixes stays as it is. */
static void open_replicas(struct space *space, const struct space *own,
			  const struct scenario *scenario, enum role_kind role,
			  int64_t budget)
{
	space->has_role[role] = own->has_role[role];
	if (is_set_by(scenario,
		      role_path(role, replicas_key(role), &space->arena)))
		return;
	space->fills_budget[role] = own->fills_budget[role];
	if (own->fills_budget[role])
		space->replicas[role] = (struct domain){
			.count = budget, .min = 1, .step = 1, .whole = true
		};
	else
		space->replicas[role] = copy_of(&own->replicas[role]);
}

/* The router that suits one count of workers may not suit another. */
static void open_router(struct space *space, const struct space *own,
			const struct scenario *scenario)
{
	for (size_t i = 0; i < own->variables[SCOPE_LOAD].count; i++) {
		struct variable variable = own->variables[SCOPE_LOAD].items[i];

		if (strcmp(variable.path, "router.policy") != 0 ||
		    is_set_by(scenario, variable.path))
			continue;
		variable.domain = copy_of(&variable.domain);
		VECTOR_PUSH(space->variables[SCOPE_LOAD], variable);
		space->sizes[SCOPE_LOAD] = variable.domain.count;
		space->tries_routers = own->tries_routers;
	}
}

static void add_space(struct search_file *search, const struct trial *leader,
		      const struct scenario *scenario)
{
	struct space *space = &search->spaces[search->count++];
	json_t *config = trial_deployment(leader);

	space->base = changed(scenario, config);
	json_decref(config);
	for (size_t scope = 0; scope < SCOPES; scope++)
		space->sizes[scope] = 1;
	for (enum role_kind role = 0; role < ROLES; role++)
		open_replicas(space, leader->space, scenario, role,
			      search->goal.constraints.max_candidate_gpus);
	open_router(space, leader->space, scenario);
}

/* Returns the best fleet's new configuration, or NULL. */
static json_t *find_best(struct resizing *resizing, struct error *error)
{
	const struct bench *bench = resizing->bench;
	struct progress silent = { 0 };

	if (!families_find(&resizing->families, &resizing->walk, &silent,
			   NULL) ||
	    !families_arrange(&resizing->families, error))
		return NULL;

	struct screen screen = {
		.families = resizing->families.list.items,
		.family_count = resizing->families.list.count,
		.lab = bench->lab,
		.progress = bench->progress,
		.hasty = true,
		.bar = { .goal = &resizing->search.goal, .best_only = true },
	};
	json_t *best = NULL;

	if (screen_run(&screen, error) && screen.bar.best && !screen.timed_out)
		best = trial_config(screen.bar.best);
	screen_release(&screen);
	return best;
}

/* Returns a search without spaces, by the goal of the bench's own. */
static struct search_file search_around(const struct bench *bench,
					const struct trial *best)
{
	struct search_file search = { .goal = bench->search->goal,
				      .optimizer = bench->search->optimizer };
	int64_t *budget = &search.goal.constraints.max_candidate_gpus;

	*budget = max64(*budget, most_growth * llround(best->figures.gpus));
	return search;
}

/*
 * Takes over a search, and appends its best fleet to the runs. One that cannot
 * be made is left out, as the user's own search has had its answer.
 */
static void resize(const struct bench *bench, struct search_file search,
		   struct scenario scenario, struct scenario_runs *runs)
{
	struct resizing resizing = { .bench = bench, .search = search };
	struct scenario_run run = { .scenario = scenario, .resized = true };
	struct error error = { 0 };
	struct buffer none = { 0 };
	json_t *skipped = json_array();

	walk_start(&resizing.walk, &resizing.search, bench->cache, NULL,
		   &error);
	run.config = find_best(&resizing, &error);
	if (error.kind != ERROR_NONE)
		buffer_puts(&none, error.message);
	else if (lab_is_out_of_time(bench->lab))
		buffer_puts(&none, "optimizer.max_seconds ended the search");
	else
		buffer_printf(
			&none, "no such fleet within %lld GPUs qualifies",
			(long long)search.goal.constraints.max_candidate_gpus);
	if (!run.config)
		run.left_out = buffer_string(&none);
	scenario_runs_add(runs, run);
	families_release(&resizing.families);
	walk_finish(&resizing.walk, skipped);
	search_file_release(&resizing.search);
	buffer_release(&none);
	json_decref(skipped);
}

static bool is_worth_resizing(const struct scenario_run *run)
{
	return run->config && !run->resized && !run->scenario.must_survive;
}

/* A lever sets other keys for another engine, or does not apply to it. */
static const struct scenario *namesake(const struct scenario_runs *runs,
				       const struct scenario *scenario)
{
	for (size_t i = 0; i < runs->count; i++) {
		const struct scenario *own = &runs->items[i].scenario;

		if (own->changes && strcmp(own->name, scenario->name) == 0)
			return own;
	}
	return NULL;
}

bool resize_leaders(const struct bench *bench, const struct trial *leaders,
		    size_t count, struct scenario_runs *runs,
		    struct error *error)
{
	struct scenario_runs plans[LEADERS_RESIZED] = {
		0
	}; /* of the runners-up */
	bool ok = true;

	for (size_t k = 1; ok && k < count; k++) {
		json_t *config = trial_config(&leaders[k]);

		ok = scenario_runs_plan(&plans[k], bench->scenarios, config,
					false, bench->cache, error);
		json_decref(config);
	}
	for (size_t i = 0; ok && i < runs->count; i++) {
		if (!is_worth_resizing(&runs->items[i]))
			continue;

		struct scenario scenario = runs->items[i].scenario;
		struct search_file search = search_around(bench, leaders);

		add_space(&search, leaders, &scenario);
		for (size_t k = 1; k < count; k++)
			if (namesake(&plans[k], &scenario))
				add_space(&search, &leaders[k],
					  namesake(&plans[k], &scenario));
		resize(bench, search, scenario, runs);
	}
	for (size_t k = 1; k < count; k++)
		scenario_runs_release(&plans[k]);
	return ok;
}

static bool can_be_sized(const struct config *config, const json_t *root)
{
	int load = config->traffic.load.type;

	return sla_is_set(&config->evaluation.sla) &&
	       !json_at(root, "autoscaler") && load != LOAD_CONCURRENCY &&
	       load != LOAD_KV_FRACTION && load != LOAD_CAPACITY;
}

/*
 * Makes a search for the fewest GPUs, whose space is a prediction with its
 * replicas open. It gets no space if the prediction cannot be sized.
 */
static bool search_prediction(struct search_file *search, const json_t *root,
			      struct compile_cache *cache, struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { .arena = &arena,
					 .notes = json_array(),
					 .error = error };
	struct config config;
	struct role_set set = { 0 };

	/* No goodput is asked for, so the SLA alone decides. */
	search->goal = (struct goal){
		.target = TARGET_MIN_GPUS,
		.constraints = { .min_candidate_gpus = UNSET,
				 .min_goodput_rps = 0 },
	};

	bool ok = optimizer_read(&search->optimizer, root, &context) &&
		  resolve_prediction(&config, &set, &arena, root, cache,
				     &context);

	if (ok && can_be_sized(&config, root)) {
		struct space *space = &search->spaces[search->count++];

		if (config.evaluation.sla.attainment != UNSET)
			search->goal.constraints.min_goodput_rps = UNSET;
		search->goal.constraints.max_candidate_gpus = usual_budget;
		space->base = alloc_checked(json_deep_copy(root));
		json_object_del(space->base, "scenarios");
		for (size_t i = 0; i < set.count; i++) {
			space->has_role[set.roles[i].kind] = true;
			space->fills_budget[set.roles[i].kind] = true;
		}
	}
	json_decref(context.notes);
	arena_release(&arena);
	return ok;
}

static bool size_prediction(const struct bench *bench,
			    struct scenario_runs *runs, json_t *findings,
			    struct error *error)
{
	struct trial trial = { .space = bench->search->spaces, .ideal = ROLES };
	struct trial *item = &trial;
	struct trial_batch batch = { .items = &item, .count = 1 };
	struct examiner examiner = { .goal = &bench->search->goal,
				     .lab = bench->lab,
				     .progress = bench->progress };
	struct scenario as_it_is = { 0 };

	if (!lab_run(bench->lab, &batch, bench->progress, error) ||
	    (trial.passes && !slack_find_headroom(&examiner, &trial, error)))
		return false;
	json_object_update_new(findings, slack_findings(&trial));

	struct search_file search = search_around(bench, &trial);

	add_space(&search, &trial, &as_it_is);
	resize(bench, search, as_it_is, runs);
	return resize_leaders(bench, &trial, 1, runs, error);
}

bool resize_prediction(struct scenario_runs *runs, const json_t *config,
		       json_t *findings, size_t threads,
		       struct compile_cache *cache, struct error *error)
{
	struct search_file search = { 0 };
	bool ok = search_prediction(&search, config, cache, error);

	if (ok && search.count) {
		struct progress progress =
			progress_start("aisim-compile: replays");
		struct bench bench = { .search = &search,
				       .cache = cache,
				       .lab = lab_new(&search, cache, threads),
				       .progress = &progress };

		ok = size_prediction(&bench, runs, findings, error);
		progress_clear(&progress);
		lab_free(bench.lab);
	}
	search_file_release(&search);
	return ok;
}
