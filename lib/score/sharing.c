#include "score/sharing.h"

#include "score/metrics/metric.h"

/* The pool's keys are the sections' texts, so their keys' order counts too. */
static void share(json_t *owner, const char *key, json_t *pool,
		  struct buffer *text)
{
	json_t *section = json_object_get(owner, key);

	if (!json_is_object(section))
		return;
	text->length = 0;
	json_write(text, section, JSON_LINE);

	json_t *known = json_object_getn(pool, text->data, text->length);

	/* 1 and 1.0 have one text, but not in YAML. */
	if (json_equal(known, section))
		json_object_set(owner, key, known);
	else
		json_object_setn_nocheck(pool, text->data, text->length,
					 section);
}

static void share_members(json_t *owner, json_t *pool, struct buffer *text)
{
	const char *key;
	json_t *member;

	json_object_foreach(owner, key, member)
		share(owner, key, pool, text);
}

void report_share_sections(json_t *report, json_t *pool)
{
	json_t *config = json_at(report, "config");
	struct buffer text = { 0 };
	const char *role;
	json_t *worker;

	share(config, "traffic", pool, &text);
	share(config, "evaluation", pool, &text);
	share(config, "router", pool, &text);
	json_object_foreach(json_at(config, "engine.workers"), role, worker)
		share_members(worker, pool, &text);
	share_members(report_metric_json(report, METRIC_PREDICTION_PROVENANCE),
		      pool, &text);
	buffer_release(&text);
}
