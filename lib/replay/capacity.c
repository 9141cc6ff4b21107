#include "replay/capacity.h"

#include "replay/capacity_trial.h"

/* The search ends when the failing speed is within this of the passing one. */
static const double precision = 1.005;
static const double slowest = 0.00025, fastest = 1e9;

struct capacity_search {
	const struct capacity_question *question;
	struct spool spool;
	struct result_sink sink;
	struct capacity answer;
	struct error *error;
};

/* The speeds that are known to pass and to fail; 0 and infinity at first. */
struct bracket {
	double passes, fails;
	int limit; /* what fails at the failing speed */
};

/*
 * Returns the highest speed that is worth a trial. Sessions offer their full
 * load only once the first of them have ended. If that is not before the middle
 * fifth of the run, any overload could pass.
 */
static double fastest_for(const struct capacity_search *search,
			  const struct extent *extent)
{
	const struct source *source = &search->question->traffic->source;

	if (search->spool.recorded || source->type != SOURCE_SESSION ||
	    source->session.inter_turn_delay_ms == 0)
		return fastest;

	double idle_ms = source->session.inter_turn_delay_ms *
			 (double)(source->session.turns - 1);

	return number_shortened(
		fmax(2 * slowest,
		     fmin(fastest, ms_from_ns(extent->fifths_ns[MIDDLE_FIFTH]) /
					   idle_ms)),
		4);
}

/*
 * Brackets the capacity of an extent until fails is at most width times passes.
 * It steps away from the first speed by a growing factor until one trial has
 * passed and one has failed, and then bisects.
 */
static bool bisect(struct capacity_search *search, struct extent *extent,
		   struct bracket *bracket, double speed, double factor,
		   double width)
{
	if (!spool_find_fifths(&search->spool, extent, search->error))
		return false;

	double most = fastest_for(search, extent);

	speed = fmin(speed, most);
	*bracket = (struct bracket){ .fails = INFINITY, .limit = LIMIT_NONE };
	while (bracket->fails > bracket->passes * width &&
	       bracket->fails > slowest && bracket->passes < most) {
		int limit;

		if (!capacity_trial_judge(&search->spool, extent, speed, &limit,
					  search->error))
			return false;
		if (limit == LIMIT_NONE) {
			bracket->passes = speed;
		} else {
			bracket->fails = speed;
			bracket->limit = limit;
		}
		if (bracket->passes == 0)
			speed /= factor;
		else if (bracket->fails == INFINITY)
			speed *= factor;
		else
			speed = sqrt(bracket->passes * bracket->fails);
		/* Few digits, so that the answer can be typed as a load. */
		speed = number_shortened(fmax(slowest, fmin(speed, most)), 4);
		factor = fmin(4, factor * factor);
	}
	return true;
}

static enum sink_answer forward_result(void *context,
				       const struct result_record *result,
				       struct error *error)
{
	const struct capacity_search *search = context;

	return search->sink.result(search->sink.context, result, error);
}

static void forward_end(void *context, const struct totals *totals)
{
	struct capacity_search *search = context;
	struct totals answered = *totals;

	answered.capacity = &search->answer;
	if (search->sink.end)
		search->sink.end(search->sink.context, &answered);
}

static struct capacity answer_of(const struct capacity_search *search,
				 const struct bracket *bracket)
{
	const struct source *source = &search->question->traffic->source;
	const struct extent *whole = &search->spool.whole;
	double span_ms =
		ms_from_ns(whole->last_arrival_ns - whole->first_arrival_ns);
	int64_t turns =
		source->type == SOURCE_SESSION ? source->session.turns : 1;
	double speed = bracket->passes;
	struct capacity answer = {
		.rps = UNSET,
		.speedup = UNSET,
		.limit = bracket->limit,
	};

	if (speed > 0 && search->spool.recorded) {
		answer.rps = speed * (double)whole->requests / span_ms * 1000;
		answer.speedup = speed;
	} else if (speed > 0) {
		answer.rps = speed * (double)turns;
	}
	return answer;
}

/* Returns the fastest speed that passed, or else the slowest that was tried. */
static double best_speed(const struct bracket *bracket)
{
	return bracket->passes > 0 ? bracket->passes : bracket->fails;
}

static bool find(struct capacity_search *search)
{
	struct spool *spool = &search->spool;
	struct result_sink sink = {
		.result = forward_result,
		.end = forward_end,
		.context = search,
	};
	struct bracket bracket = { .passes = 1 };
	bool previews = spool->preview.lines && !spool->recorded;

	if (spool->whole.last_arrival_ns <= spool->whole.first_arrival_ns) {
		error_set(search->error, "the requests all arrive at once, so "
					 "they have no rate to scale");
		return error_hint(search->error, "a capacity load needs many "
						 "requests, with their times");
	}
	if (previews && !bisect(search, &spool->preview, &bracket, 1, 4, 1.05))
		return false;
	if (!bisect(search, &spool->whole, &bracket, best_speed(&bracket),
		    previews ? 1.04 : 2, precision))
		return false;
	search->answer = answer_of(search, &bracket);
	return capacity_trial_report(spool, best_speed(&bracket), sink,
				     search->error);
}

bool capacity_simulate(const struct capacity_question *question,
		       struct request_source source, struct result_sink sink,
		       struct error *error)
{
	struct capacity_search search = {
		.question = question,
		.sink = sink,
		.error = error,
	};
	bool ok = spool_fill(&search.spool, question, source, error) &&
		  find(&search);

	spool_release(&search.spool);
	return ok;
}
