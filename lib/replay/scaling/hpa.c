/*
 * This is the policy of Kubernetes's Horizontal Pod Autoscaler, one for each
 * role. At each decision its metrics give an answer, its recent answers steady
 * that, and its pace limits the move.
 */
#include "replay/scaling/policy.h"

#include <string.h>

#include "base/alloc.h"

/* These are the controller's rules for an HPA without `behavior`. */
enum {
	PLAIN_WINDOW_SECONDS = 300,
	PLAIN_GROWTH_FACTOR = 2,
	PLAIN_GROWTH_FLOOR = 4
};

struct past_decision {
	int64_t at_ns;
	int64_t answer; /* of the metrics, before any limit */
	int64_t change; /* in workers, that was made */
};

struct role_hpa {
	const struct scaling_spec *spec;
	VECTOR(struct past_decision) past; /* oldest first */
};

struct hpa {
	const struct autoscaler_spec *spec;
	int64_t due_ns;
	struct role_hpa roles[LANGUAGE_ROLES];
};

static void *create(const struct engine_spec *engine)
{
	struct hpa *hpa = xcalloc(1, sizeof(*hpa));

	hpa->spec = engine->autoscaler;
	for (size_t kind = 0; kind < LANGUAGE_ROLES; kind++) {
		struct role_hpa *role = &hpa->roles[kind];

		role->spec = hpa->spec->roles[kind];
		if (!role->spec)
			continue;

		/* The size that it finds counts as its first answer. */
		struct past_decision start = {
			.answer = engine->workers[kind]->replicas
		};

		VECTOR_PUSH(role->past, start);
	}
	return hpa;
}

static void destroy(void *state)
{
	struct hpa *hpa = state;

	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		free(hpa->roles[role].past.items);
	free(hpa);
}

static int64_t due_ns(const void *state)
{
	return ((const struct hpa *)state)->due_ns;
}

static double need_by(const struct metric_target *metric,
		      const struct role_reading *role)
{
	return role->total[metric->metric] / metric->target;
}

double hpa_need(const struct scaling_spec *spec,
		const struct role_reading *role)
{
	double need = 0;

	for (size_t i = 0; i < spec->metrics.count; i++)
		need = fmax(need, need_by(&spec->metrics.items[i], role));
	return need;
}

/*
 * A worker without a metric is taken to speak against the move: it counts as
 * idle if the others are over the target, and as on target if they are under.
 */
static int64_t answer_of(const struct metric_target *metric,
			 const struct role_reading *role, double tolerance)
{
	double need = need_by(metric, role);
	double serving = (double)role->serving;
	double replicas = (double)role->replicas;

	if (need < serving)
		need += replicas - serving;
	else if (need < replicas)
		return role->replicas;
	if (fabs(need - replicas) <= tolerance * replicas)
		return role->replicas;
	return whole_workers(need);
}

static bool is_within(const struct past_decision *past, int64_t now_ns,
		      double seconds)
{
	return now_ns - past->at_ns < ns_from_seconds(seconds);
}

struct answers {
	int64_t lowest, highest;
};

/* Returns the range of the present answer and those of the last seconds. */
static struct answers recent_answers(const struct role_hpa *hpa,
				     const struct past_decision *now,
				     double seconds)
{
	struct answers range = { .lowest = now->answer,
				 .highest = now->answer };

	for (size_t i = 0; i < hpa->past.count; i++) {
		const struct past_decision *past = &hpa->past.items[i];

		if (!is_within(past, now->at_ns, seconds))
			continue;
		range.lowest = min64(range.lowest, past->answer);
		range.highest = max64(range.highest, past->answer);
	}
	return range;
}

/*
 * Returns how many workers a pace lets come or go now. direction is 1 for
 * growth and -1 for shrinking. What has moved in the period is used up.
 */
static int64_t allowance(const struct role_hpa *hpa,
			 const struct scaling_pace *pace, int64_t now_ns,
			 int64_t replicas, int direction)
{
	int64_t moved = 0;

	if (pace->pods == UNSET && pace->percent == UNSET)
		return 0;
	for (size_t i = 0; i < hpa->past.count; i++)
		if (is_within(&hpa->past.items[i], now_ns,
			      pace->period_seconds))
			moved += hpa->past.items[i].change;

	int64_t share =
		whole_workers((double)(replicas - moved) * pace->percent / 100);
	int64_t step = pace->takes_least ? min64(pace->pods, share)
					 : max64(pace->pods, share);

	if (pace->pods == UNSET)
		step = share;
	else if (pace->percent == UNSET)
		step = pace->pods;
	return max64(0, step - direction * moved);
}

static int64_t move_by_behavior(const struct role_hpa *hpa,
				const struct past_decision *now,
				int64_t replicas)
{
	const struct scaling_pace *up = &hpa->spec->behavior->scale_up;
	const struct scaling_pace *down = &hpa->spec->behavior->scale_down;
	int64_t least = recent_answers(hpa, now, up->window_seconds).lowest;
	int64_t most = recent_answers(hpa, now, down->window_seconds).highest;

	if (least > replicas)
		return min64(least, replicas + allowance(hpa, up, now->at_ns,
							 replicas, 1));
	if (most < replicas)
		return max64(most, replicas - allowance(hpa, down, now->at_ns,
							replicas, -1));
	return replicas;
}

static int64_t move_plainly(const struct role_hpa *hpa,
			    const struct past_decision *now, int64_t replicas)
{
	return min64(recent_answers(hpa, now, PLAIN_WINDOW_SECONDS).highest,
		     max64(PLAIN_GROWTH_FACTOR * replicas, PLAIN_GROWTH_FLOOR));
}

/* Returns how far back any rule looks. */
static double memory_seconds(const struct scaling_behavior *behavior)
{
	if (!behavior)
		return PLAIN_WINDOW_SECONDS;
	return fmax(fmax(behavior->scale_up.window_seconds,
			 behavior->scale_up.period_seconds),
		    fmax(behavior->scale_down.window_seconds,
			 behavior->scale_down.period_seconds));
}

/* Adds a decision to the past, and forgets those that no longer count. */
static void remember(struct role_hpa *hpa, struct past_decision now)
{
	double seconds = memory_seconds(hpa->spec->behavior);
	size_t old = 0;

	while (old < hpa->past.count &&
	       !is_within(&hpa->past.items[old], now.at_ns, seconds))
		old++;
	hpa->past.count -= old;
	memmove(hpa->past.items, hpa->past.items + old,
		hpa->past.count * sizeof(now));
	VECTOR_PUSH(hpa->past, now);
}

static int64_t decide_role(struct role_hpa *hpa,
			   const struct role_reading *role, int64_t now_ns,
			   double tolerance)
{
	const struct scaling_spec *spec = hpa->spec;
	struct past_decision now = { .at_ns = now_ns };

	for (size_t i = 0; i < spec->metrics.count; i++)
		now.answer =
			max64(now.answer, answer_of(&spec->metrics.items[i],
						    role, tolerance));

	int64_t wanted = spec->behavior
				 ? move_by_behavior(hpa, &now, role->replicas)
				 : move_plainly(hpa, &now, role->replicas);

	wanted = bounded_workers(spec, wanted);
	now.change = wanted - role->replicas;
	remember(hpa, now);
	return wanted;
}

static void decide(void *state, const struct reading *reading,
		   int64_t wanted[static LANGUAGE_ROLES])
{
	struct hpa *hpa = state;

	/* With no worker to report a metric, the controller does nothing. */
	for (size_t role = 0; role < LANGUAGE_ROLES; role++)
		if (hpa->roles[role].spec && reading->roles[role].serving)
			wanted[role] = decide_role(
				&hpa->roles[role], &reading->roles[role],
				reading->now_ns, hpa->spec->tolerance);
	hpa->due_ns += ns_from_seconds(hpa->spec->interval_seconds);
}

const struct autoscaler_ops hpa_ops = {
	.create = create,
	.destroy = destroy,
	.due_ns = due_ns,
	.decide = decide,
};
