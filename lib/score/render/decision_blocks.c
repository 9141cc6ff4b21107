#include "score/render/decision_blocks.h"

#include "score/decision/margins.h"
#include "score/render/columns.h"
#include "score/render/facts.h"

static void add_sentences(struct blocks *blocks, const char *kind,
			  const char *const *sentences, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_append_printf(list, "%s", sentences[i]);
	blocks_add(blocks, kind, list);
}

void decision_add_summary(struct blocks *blocks,
			  const struct decision *decision)
{
	blocks_section(blocks, "Why");
	add_sentences(blocks, "list", decision->reasons.items,
		      decision->reasons.count);
	blocks_section(blocks, "What could go wrong");
	add_sentences(blocks, "list", decision->risks.items,
		      decision->risks.count);
}

static void put_text(json_t *row, const char *key, const char *text)
{
	if (text)
		json_put(row, key, json_string(text));
}

static void put_figure(json_t *row, const char *key, double value)
{
	if (isfinite(value))
		json_put(row, key, json_real(value));
}

/* Returns a report's row, without the ranges that would crowd these tables. */
static json_t *plain_row(const json_t *report)
{
	json_t *plain = report ? json_copy((json_t *)report) : NULL;

	json_object_del(plain, "ranges");

	json_t *row = plain ? row_of_report(plain) : json_object();

	json_decref(plain);
	return row;
}

void decision_add_fleets(struct blocks *blocks, const struct decision *decision)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < decision->fleets.count; i++) {
		const struct beside *beside = &decision->fleets.items[i];
		json_t *row = plain_row(beside->report);

		put_text(row, "name", beside->name);
		put_text(row, "fleet", beside->fleet);
		put_text(row, "verdict", beside->verdict);
		row_set_holds(row, report_holds(beside->report));
		json_array_append_new(rows, row);
	}
	blocks_section(blocks, "Side by side");
	blocks_add_table(blocks, rows, beside_columns);
}

void decision_add_headroom(struct blocks *blocks,
			   const struct decision *decision)
{
	const struct {
		const char *name, *sentence;
	} lines[] = {
		{ "More load", decision->headroom.load },
		{ "Slack", decision->headroom.slower },
		{ "Robust", decision->headroom.robust },
	};
	json_t *facts = json_array();

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		if (lines[i].sentence)
			buffer_puts(&blocks->text, lines[i].sentence);
		facts_add(facts, lines[i].name, &blocks->text);
	}
	blocks_section(blocks, "Headroom");
	blocks_add(blocks, "facts", facts);
}

static json_t *effect_row(const struct effect *effect)
{
	json_t *row = plain_row(effect->report);

	json_put(row, "name",
		 json_sprintf("%s%s", effect->scenario,
			      effect->required ? " (must survive)" : ""));
	put_text(row, "change", effect->change);
	put_text(row, "verdict", effect->verdict);
	put_text(row, "advice", effect->advice);
	put_text(row, "caveat", effect->caveat);
	put_figure(row, "gpus_saved", effect->gpus_saved);
	put_figure(row, "cost_saved", effect->cost_saved);
	if (effect->report)
		row_set_holds(row, effect->holds);
	return row;
}

static void add_effect_table(struct blocks *blocks,
			     const struct effect *effects, size_t count,
			     const struct sheet_column *const *columns)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(rows, effect_row(&effects[i]));
	blocks_add_table(blocks, rows, columns);
}

/* Adds a line for each effect, as in "node lost: meets the SLA; keep it". */
static void add_effect_lines(struct blocks *blocks, const char *name,
			     const struct effect *effects, size_t count)
{
	struct buffer *text = &blocks->text;
	json_t *facts = json_array();

	for (size_t i = 0; i < count; i++) {
		const struct effect *effect = &effects[i];

		buffer_printf(text, "%s:", effect->scenario);
		if (effect->verdict)
			buffer_printf(text, " %s%s", effect->verdict,
				      effect->advice ? ";" : "");
		if (effect->advice)
			buffer_printf(text, " %s", effect->advice);
		if (effect->caveat)
			buffer_printf(text, ". %s", effect->caveat);
		facts_add(facts, name, text);
	}
	blocks_add(blocks, "facts", facts);
}

void decision_add_scenarios(struct blocks *blocks,
			    const struct decision *decision)
{
	if (!blocks->full_page) {
		add_effect_lines(blocks, "What if", decision->outcomes.items,
				 decision->outcomes.count);
		add_effect_lines(blocks, "Lever", decision->levers.items,
				 decision->levers.count);
		return;
	}
	blocks_section(blocks, "What if");
	add_effect_table(blocks, decision->outcomes.items,
			 decision->outcomes.count, outcome_columns);
	blocks_section(blocks, "Levers, by GPUs saved");
	add_effect_table(blocks, decision->levers.items, decision->levers.count,
			 lever_columns);
}

void decision_add_measurements(struct blocks *blocks,
			       const struct decision *decision)
{
	if (!decision->to_measure.count)
		return;
	blocks_section(blocks, "What to measure first");
	blocks_say(blocks, "text",
		   "Start the servers in one shell. When they are up, send the "
		   "load from another, in the same folder. That prints the "
		   "measurement beside its prediction.");
	for (size_t i = 0; i < decision->to_measure.count; i++) {
		const struct real_run *run = &decision->to_measure.items[i];

		buffer_printf(&blocks->text, "%zu. %s", i + 1, run->title);
		blocks_add_text(blocks, "subheading");
		blocks_say(blocks, "text", run->reason);
		blocks_add_code(blocks, "Start the servers", run->server);
		blocks_add_code(blocks, "Send the load", run->client);
		blocks_say(blocks, "text", run->flips);
	}
}
