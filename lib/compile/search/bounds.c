#include "compile/search/bounds.h"

#include "compile/search/tuning.h"
#include "compile/space/bill.h"

/* What other knobs might add to a score, after a glance and after a survey. */
static const double glance_margin = 0.2;
static const double survey_margin = 0.03;

/* A miss up to this distance may be luck, and says nothing of other fleets. */
static const double lucky_distance = 1.1;

/* The figures of a deployment that nothing is known against. */
static const struct figures flawless = {
	.tokens_per_second = INFINITY,
	.good_tokens_per_second = INFINITY,
	.tokens_per_user = INFINITY,
	.gpus = 1,
	.paid_gpus = 1,
};

/*
 * What a larger fleet's latencies say of a smaller one's. Clients that wait for
 * their replies pile up at the slower side, and so relieve the other. A late
 * first token then carries over only to a fleet with the same decode workers,
 * and slow decoding only to one with the same workers ahead of those.
 * Fewer aggregated workers may decode faster, too: each gets more of its
 * clients' prompts at once, and a pass that holds them all interrupts no reply.
 */
struct carry {
	bool first_token, token_gaps;
	bool goodput;
};

static bool keeps_role(const struct fleet *larger, const struct size *size,
		       enum role_kind role)
{
	return larger->family->ideal != role &&
	       larger->size.replicas[role] == size->replicas[role];
}

static struct carry carry_of(const struct fleet *larger,
			     const struct size *size)
{
	const struct offered_load *load =
		&larger->family->plan.variants[SCOPE_LOAD]->load;
	bool is_open = load->type != LOAD_CONCURRENCY &&
		       load->type != LOAD_KV_FRACTION &&
		       isinf(load->clients_max);

	return (struct carry){
		.first_token = is_open || keeps_role(larger, size, ROLE_DECODE),
		.token_gaps =
			is_open || (keeps_role(larger, size, ROLE_PREFILL) &&
				    keeps_role(larger, size, ROLE_ENCODER) &&
				    keeps_role(larger, size, ROLE_AGGREGATED)),
		.goodput = is_open,
	};
}

static bool miss_carries(const struct bar *bar, const struct trial *trial,
			 struct carry carry, const struct size *size)
{
	if (bar_distance(bar, trial) <= lucky_distance ||
	    !loss_may_recur(&trial->downfall.loss, size->replicas))
		return false;
	if (trial->cause == CAUSE_FIRST_TOKEN)
		return carry.first_token;
	if (trial->cause == CAUSE_TOKEN_GAPS)
		return carry.token_gaps;
	return true;
}

/*
 * Returns the least share of a larger fleet's power that a smaller one draws.
 * Fewer workers are no less busy, so a role's power falls at most as its
 * workers do.
 */
static double least_power_share(const struct fleet *larger,
				const struct size *size)
{
	double share = 1;

	for (enum role_kind role = 0; role < ROLES; role++)
		if (role != larger->family->ideal &&
		    larger->size.replicas[role] > 0)
			share = fmin(
				share,
				(double)size->replicas[role] /
					(double)larger->size.replicas[role]);
	return share;
}

/* Returns the best figures that a trial leaves possible for a smaller fleet. */
static struct figures best_case(const struct bar *bar,
				const struct fleet *larger,
				const struct trial *trial, struct carry carry,
				const struct size *size)
{
	struct figures figures = trial->stopped ? flawless : trial->figures;

	if (!carry.goodput)
		figures.good_tokens_per_second = figures.tokens_per_second;
	if (!carry.first_token)
		figures.ttft_ms = 0;
	if (!carry.token_gaps && bar->goal->target != TARGET_PARETO)
		figures.tokens_per_user = INFINITY;
	figures.joules_per_token *= least_power_share(larger, size);
	figures_rebill(&figures, size->bill);
	return figures;
}

static bool rewards_fewer_gpus(enum target target)
{
	return target_follows_throughput(target) &&
	       target != TARGET_THROUGHPUT && target != TARGET_GOODPUT;
}

/*
 * Knobs can mend a miss, or a latency, by almost any amount. So a glance bounds
 * only the throughput.
 */
static bool glance_allows(const struct bar *bar, const struct fleet *larger,
			  const struct size *size)
{
	if (!target_follows_throughput((enum target)bar->goal->target) ||
	    size->elastic)
		return true;
	for (size_t i = 0; i < larger->trials.count; i++) {
		struct figures figures =
			best_case(bar, larger, larger->trials.items[i],
				  (struct carry){ 0 }, size);

		if (bar_is_cleared(bar, &figures, glance_margin))
			return true;
	}
	return false;
}

/*
 * Where a smaller fleet earns nothing for its size, a margin would leave every
 * one of a plateau open. The search climbs among the leaders' neighbours then.
 */
static bool survey_allows(const struct bar *bar, const struct fleet *larger,
			  const struct size *size)
{
	enum target target = (enum target)bar->goal->target;
	struct carry carry = carry_of(larger, size);
	double margin = 0;

	if (rewards_fewer_gpus(target) ||
	    (larger->family->ideal != ROLES && !target_seeks_least(target)))
		margin = survey_margin;
	for (size_t i = 0; i < larger->trials.count; i++) {
		const struct trial *trial = larger->trials.items[i];
		struct figures figures =
			best_case(bar, larger, trial, carry, size);

		if (!miss_carries(bar, trial, carry, size) &&
		    (size->elastic || bar_is_cleared(bar, &figures, margin)))
			return true;
	}
	return false;
}

static bool fleet_allows(const struct bar *bar, const struct fleet *larger,
			 const struct size *size)
{
	if (bar_rival(bar, size->bill) && fleet_is_outclassed(larger, bar))
		return false;
	if (larger->depth == DEPTH_NONE || !larger->trials.count)
		return true;
	if (larger->depth == DEPTH_GLANCE)
		return glance_allows(bar, larger, size);
	return survey_allows(bar, larger, size);
}

/* Returns whether KV takes a node's fast link, which a larger fleet loses. */
static bool is_linked(const struct family *family, const struct size *size)
{
	const struct variant *prefill = family->plan.variants[ROLE_PREFILL];
	const struct variant *decode = family->plan.variants[ROLE_DECODE];

	return prefill && family->ideal == ROLES &&
	       max64(1, size->replicas[ROLE_PREFILL]) * prefill->worker.gpus +
			       max64(1, size->replicas[ROLE_DECODE]) *
				       decode->worker.gpus <=
		       prefill->linked_gpus;
}

static bool larger_fleets_allow(const struct bar *bar,
				const struct family *family,
				const struct size *size)
{
	for (size_t i = family ? family->fleets.count : 0; i--;) {
		const struct fleet *fleet = family->fleets.items[i];

		if (family_covers(family, &fleet->size, size) &&
		    is_linked(family, &fleet->size) ==
			    is_linked(family, size) &&
		    !fleet_allows(bar, fleet, size))
			return false;
	}
	return true;
}

bool bounds_allow_price(const struct bar *bar, const struct size *size,
			double margin)
{
	struct figures figures = flawless;

	figures_rebill(&figures, size->bill);
	return !target_seeks_least((enum target)bar->goal->target) ||
	       size->elastic || bar_is_cleared(bar, &figures, margin);
}

bool bounds_allow_alone(const struct bar *bar, const struct family *family,
			const struct size *size)
{
	if (!bounds_allow_price(bar, size, 0))
		return false;

	const struct fleet *fleet = family_fleet_if_any(family, size);

	if (!fleet || fleet->depth == DEPTH_NONE)
		return true;
	if (fleet->depth >= DEPTH_SURVEY)
		return false;
	if (target_seeks_least((enum target)bar->goal->target))
		return bar_distance(bar, fleet_best(fleet, bar)) > 0;
	return glance_allows(bar, fleet, size);
}

/* An autoscaler that starts with more workers than it needs only pays more. */
static bool smaller_start_qualifies(const struct bar *bar,
				    const struct family *family,
				    const struct size *size)
{
	for (size_t i = 0; size->elastic && i < family->fleets.count; i++) {
		const struct fleet *fleet = family->fleets.items[i];
		const struct trial *best = fleet_best(fleet, bar);

		if (best && bar_distance(bar, best) == 0 &&
		    !family_covers(family, &fleet->size, size) &&
		    family_covers(family, size, &fleet->size))
			return true;
	}
	return false;
}

bool bounds_allow(const struct bar *bar, const struct family *family,
		  const struct size *size)
{
	if (target_seeks_least((enum target)bar->goal->target) &&
	    smaller_start_qualifies(bar, family, size))
		return false;
	return bounds_allow_alone(bar, family, size) &&
	       larger_fleets_allow(bar, family, size) &&
	       larger_fleets_allow(bar, family->halves[0], size) &&
	       larger_fleets_allow(bar, family->halves[1], size);
}

bool bounds_need_half(const struct bar *bar, const struct family *half,
		      const struct size *size)
{
	for (size_t i = 0; i < half->fleets.count; i++) {
		const struct fleet *fleet = half->fleets.items[i];

		if (!family_covers(half, size, &fleet->size))
			continue;
		if (fleet->depth >= DEPTH_SURVEY &&
		    family_covers(half, &fleet->size, size))
			return false;
		/* What fewer workers cannot rule out, more cannot either. */
		if (survey_allows(bar, fleet, size))
			return false;
	}
	return true;
}
