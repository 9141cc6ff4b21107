#include "predict/judge.h"

bool predict_and_judge(const struct prediction *prediction,
		       const struct standard *standard, bool stop_early,
		       struct judgement *judgement, struct error *error)
{
	struct prediction run = *prediction;

	(void)stop_early;
	run.sla = standard->sla;
	*judgement = (struct judgement){ .count = UNSET };
	if (run.traffic->source.type != SOURCE_TRACE)
		judgement->count = traffic_count(run.traffic);
	if (!predict(&run, &judgement->metrics, error))
		return false;
	judgement->replayed = prediction_result_count(&run);
	judgement->verdict = verdict_of(judgement->metrics, standard);
	return true;
}
