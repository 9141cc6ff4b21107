#include "score/ranking/candidate_name.h"

#include "base/number.h"
#include "record/fleet.h"
#include "score/metrics/features.h"
#include "score/ranking/candidate.h"

static void describe_drafts(struct buffer *out, const json_t *report)
{
	features_describe_drafts(out, json_at(report, "config"));
}

static void describe_offload(struct buffer *out, const json_t *report)
{
	features_describe_offload(out, json_at(report, "config"));
}

static void describe_pixels(struct buffer *out, const json_t *report)
{
	features_describe_pixels(out, json_at(report, "config"));
}

static void describe_cores(struct buffer *out, const json_t *report)
{
	features_describe_cores(out, json_at(report, "config"));
}

/* The settings that may follow the fleet in a candidate's name. */
static const struct {
	void (*describe)(struct buffer *out, const json_t *report);
	const char *if_empty;
} phrases[] = {
	{ .describe = describe_drafts, .if_empty = ", no speculation" },
	{ .describe = describe_offload, .if_empty = ", no offload" },
	{ .describe = describe_pixels, .if_empty = ", the model's own pixels" },
	{ .describe = describe_cores, .if_empty = ", any cores" },
	{ .describe = candidate_describe_load, .if_empty = "" },
};

_Static_assert(COUNT_OF(phrases) == NAME_PHRASES, "each phrase has a flag");

struct varied candidates_vary(const json_t *reports)
{
	struct varied varied = { 0 };
	struct buffer firsts[COUNT_OF(phrases)] = { 0 }, own = { 0 };
	const json_t *first = NULL;

	for (size_t i = 0; i < json_array_size(reports); i++) {
		const json_t *report = json_array_get(reports, i);

		if (!report_is_searched(report))
			continue;
		if (!first) {
			first = report;
			for (size_t k = 0; k < COUNT_OF(phrases); k++)
				phrases[k].describe(&firsts[k], first);
		}
		for (size_t k = 0; k < COUNT_OF(phrases); k++) {
			own.length = 0;
			phrases[k].describe(&own, report);
			if (strcmp(buffer_string(&own),
				   buffer_string(&firsts[k])) != 0)
				varied.phrases[k] = true;
		}
		if (strcmp(json_text_at(report, "config.engine.model"),
			   json_text_at(first, "config.engine.model")) != 0)
			varied.model = true;
	}
	for (size_t k = 0; k < COUNT_OF(phrases); k++)
		buffer_release(&firsts[k]);
	buffer_release(&own);
	return varied;
}

void candidate_name(struct buffer *out, const json_t *report,
		    struct varied varied)
{
	struct buffer phrase = { 0 };

	if (varied.model)
		buffer_printf(out, "%s with ",
			      json_text_at(report, "config.engine.model"));
	fleet_describe(out, json_at(report, "config"));
	for (size_t i = 0; i < COUNT_OF(phrases); i++) {
		if (!varied.phrases[i])
			continue;
		phrase.length = 0;
		phrases[i].describe(&phrase, report);
		if (phrase.length)
			buffer_printf(out, ", %s", buffer_string(&phrase));
		else
			buffer_puts(out, phrases[i].if_empty);
	}
	buffer_release(&phrase);
}
