#include "replay/capacity.h"

#include "replay/capacity_trial.h"

static const double precision = 1.005;
static const double slowest = 0.00025, fastest = 1e9;

struct finder {
	const struct capacity_question *question;
	struct spool spool;
	struct result_sink sink;
	struct capacity answer;
	struct error *error;
};

/* The speeds that are known to pass and to fail; 0 and infinity at first. */
struct bracket {
	double passes, fails;
	int limit;
};

/*
 * Sessions offer their full load only once the first have ended. If that is not
 * before the middle fifth, any overload could pass.
 */
static double fastest_for(const struct finder *finder,
			  const struct extent *extent)
{
	const struct source *source = &finder->question->traffic->source;

	if (finder->spool.recorded || source->type != SOURCE_SESSION ||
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
 * Steps away from a speed by a growing factor until the answer is passed, then
 * halves.
 */
static bool narrow(struct finder *finder, struct extent *extent,
		   struct bracket *bracket, double speed, double factor,
		   double width)
{
	if (!spool_find_fifths(&finder->spool, extent, finder->error))
		return false;

	double most = fastest_for(finder, extent);

	speed = fmin(speed, most);
	*bracket = (struct bracket){ 0, INFINITY, LIMIT_NONE };
	while (bracket->fails > bracket->passes * width &&
	       bracket->fails > slowest && bracket->passes < most) {
		int limit;

		if (!capacity_trial_judge(&finder->spool, extent, speed, &limit,
					  finder->error))
			return false;
		if (limit == LIMIT_NONE)
			bracket->passes = speed;
		else
			*bracket = (struct bracket){ bracket->passes, speed,
						     limit };
		if (bracket->passes > 0 && bracket->fails < INFINITY)
			speed = sqrt(bracket->passes * bracket->fails);
		else
			speed = bracket->passes > 0 ? speed * factor
						    : speed / factor;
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
	const struct finder *finder = context;

	return finder->sink.result(finder->sink.context, result, error);
}

static void forward_end(void *context, const struct totals *totals)
{
	struct finder *finder = context;
	struct totals answered = *totals;

	answered.capacity = &finder->answer;
	if (finder->sink.end)
		finder->sink.end(finder->sink.context, &answered);
}

static struct capacity answer_of(const struct finder *finder,
				 const struct bracket *bracket)
{
	const struct source *source = &finder->question->traffic->source;
	const struct extent *whole = &finder->spool.whole;
	double span_ms =
		ms_from_ns(whole->last_arrival_ns - whole->first_arrival_ns);
	int64_t turns =
		source->type == SOURCE_SESSION ? source->session.turns : 1;
	double speed = bracket->passes;
	struct capacity answer = { UNSET, UNSET, bracket->limit };

	if (speed > 0 && finder->spool.recorded) {
		answer.rps = speed * (double)whole->requests / span_ms * 1000;
		answer.speedup = speed;
	} else if (speed > 0) {
		answer.rps = speed * (double)turns;
	}
	return answer;
}

/* The fastest that passes, or if none does, the slowest that was tried. */
static double best_speed(const struct bracket *bracket)
{
	return bracket->passes > 0 ? bracket->passes : bracket->fails;
}

static bool find(struct finder *finder)
{
	struct spool *spool = &finder->spool;
	struct result_sink sink = { forward_result, forward_end, finder };
	struct bracket bracket = { .passes = 1 };
	bool previews = spool->preview.lines && !spool->recorded;

	if (spool->whole.last_arrival_ns <= spool->whole.first_arrival_ns) {
		error_set(finder->error, "the requests all arrive at once, so "
					 "they have no rate to scale");
		return error_hint(finder->error, "a capacity load needs many "
						 "requests, with their times");
	}
	if (previews && !narrow(finder, &spool->preview, &bracket, 1, 4, 1.05))
		return false;
	if (!narrow(finder, &spool->whole, &bracket, best_speed(&bracket),
		    previews ? 1.04 : 2, precision))
		return false;
	finder->answer = answer_of(finder, &bracket);
	return capacity_trial_show(spool, best_speed(&bracket), sink,
				   finder->error);
}

bool capacity_simulate(const struct capacity_question *question,
		       struct request_source source, struct result_sink sink,
		       struct error *error)
{
	struct finder finder = { question, .sink = sink, .error = error };
	bool ok = spool_fill(&finder.spool, question, source, error) &&
		  find(&finder);

	spool_release(&finder.spool);
	return ok;
}
