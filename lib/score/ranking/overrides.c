#include "score/ranking/overrides.h"

#include "record/spec.h"
#include "settings/document.h"

bool overrides_read(struct overrides *overrides, int target,
		    const struct settings *sla, struct error *error)
{
	struct document document;
	bool ok = document_open(&document, NULL, sla, error);
	const json_t *strict = json_at(document.root, "strict");

	*overrides = (struct overrides){ .target = target,
					 .sla = json_incref(document.root),
					 .strict = UNSET };
	if (strict)
		overrides->strict = json_is_true(strict);
	if (ok && strict && !json_is_boolean(strict))
		ok = error_option(error, "--sla",
				  "strict must be true or false");
	json_object_del(overrides->sla, "strict");
	document_release(&document);
	return ok;
}

void overrides_release(struct overrides *overrides)
{
	json_decref(overrides->sla);
}

static bool read_goal(struct goal *goal, const json_t *report,
		      struct arena *arena, struct error *error)
{
	static const struct field field = { .key = "search",
					    .type = FIELD_SECTION,
					    .fields = goal_fields,
					    .open = true };

	*goal = (struct goal){ 0 };
	return field_read(
		&field, json_at(report, "search"), goal,
		&(struct field_context){ .arena = arena, .error = error });
}

static bool agree_on_target(int *target, const json_t *report,
			    struct error *error)
{
	struct arena arena = { 0 };
	struct goal goal;
	bool ok = read_goal(&goal, report, &arena, error);

	arena_release(&arena);
	if (!ok)
		return false;
	if (*target != UNSET && *target != goal.target) {
		error_set(error, "the reports have mixed targets, %s and %s",
			  target_names[*target], target_names[goal.target]);
		return error_hint(error, "choose one with --target");
	}
	*target = goal.target;
	return true;
}

bool overrides_target(int *target, const struct overrides *overrides,
		      const json_t *reports, struct error *error)
{
	*target = overrides->target;
	if (*target != UNSET)
		return true;
	for (size_t i = 0; i < json_array_size(reports); i++) {
		const json_t *report = json_array_get(reports, i);

		if (json_at(report, "search.target") &&
		    !agree_on_target(target, report, error))
			return false;
	}
	return true;
}

bool overrides_goal(struct goal *goal, const struct overrides *overrides,
		    int target, const json_t *report, struct arena *arena,
		    struct error *error)
{
	if (!read_goal(goal, report, arena, error))
		return false;
	goal->target = target == UNSET ? TARGET_THROUGHPUT : target;
	/* Whoever gives bounds on the command line wants them enforced. */
	if (overrides->strict != UNSET)
		goal->strict_sla = overrides->strict;
	else if (json_object_size(overrides->sla) &&
		 !target_is_goodput((enum target)goal->target) &&
		 !json_at(overrides->sla, "attainment"))
		goal->strict_sla = true;
	return true;
}

bool overrides_evaluation(struct evaluation *evaluation,
			  const struct overrides *overrides,
			  const json_t *record, struct arena *arena,
			  struct error *error)
{
	*evaluation = (struct evaluation){ 0 };
	if (!spec_read_evaluation(record, evaluation, arena, error))
		return false;
	if (!json_object_size(overrides->sla))
		return true;

	json_t *sla = field_write(&sla_field, &evaluation->sla);

	/*
	 * An SLA bounds either the whole latency or its parts, so a new bound
	 * of one sort removes the run's own bounds of the other.
	 */
	if (json_at(overrides->sla, "e2e_ms")) {
		json_object_del(sla, "ttft_ms");
		json_object_del(sla, "itl_ms");
	} else if (json_at(overrides->sla, "ttft_ms") ||
		   json_at(overrides->sla, "itl_ms")) {
		json_object_del(sla, "e2e_ms");
	}
	json_object_update(sla, overrides->sla);

	bool ok = field_read(&sla_field, sla, &evaluation->sla,
			     &(struct field_context){ .arena = arena,
						      .error = error }) ||
		  error_at(error, "--sla", 0);

	json_decref(sla);
	return ok;
}

/* Unlike json_equal(), this takes 1 and 1.0 for the same. */
static bool same_when_written(const json_t *a, const json_t *b)
{
	struct buffer texts[2] = { { 0 } };

	json_write(&texts[0], a, JSON_SORTED);
	json_write(&texts[1], b, JSON_SORTED);

	bool alike =
		strcmp(buffer_string(&texts[0]), buffer_string(&texts[1])) == 0;

	buffer_release(&texts[0]);
	buffer_release(&texts[1]);
	return alike;
}

bool overrides_amend_spec(const struct overrides *overrides,
			  const struct sla *sla, json_t *spec,
			  struct error *error)
{
	if (!json_object_size(overrides->sla))
		return true;

	const char *load = json_text_at(spec, "config.traffic.load.type");
	json_t *amended = field_write(&sla_field, sla);
	bool still_valid =
		strcmp(load, "capacity") != 0 ||
		same_when_written(amended,
				  json_at(spec, "config.evaluation.sla"));

	json_put_at(spec, "config.evaluation.sla", amended);
	spec_renew_id(spec);
	if (still_valid)
		return true;
	error_option(error, "--sla",
		     "this run's capacity was found under another SLA");
	return error_hint(error, "give aisim-compile the bounds: --set "
				 "evaluation.sla.KEY=VALUE");
}
