#include "replay/rank/verifier.h"

#include "base/invariant.h"
#include "replay/rank/running.h"

void verifier_attach(struct running *running, struct yields *yields,
		     struct spare_rule rule, struct verify_counts *counts)
{
	struct verifier *verifier = xmalloc(sizeof(*verifier));

	*verifier = (struct verifier){ .yields = yields,
				       .rule = rule,
				       .counts = counts };
	list_init(&verifier->loose);
	running->verifier = verifier;
	verifier_set_drafts(running, yields->spec->drafts);
}

static struct request *loose_request(const struct link *link)
{
	return REQUEST_OF(link, row.loose);
}

void verifier_set_drafts(struct running *running, int64_t drafts)
{
	struct verifier *verifier = running->verifier;

	verifier->loose_growth = UNSET;
	verifier->drafts = drafts;
	verifier->width = speculation_width(verifier->yields->spec, drafts);
	if (!verifier->has_limits)
		return;
	verifier->has_limits = false;
	list_for_each(link, &verifier->loose)
		loose_request(link)->row.limit = ROW_WIDTH_MAX;
}

/* Returns the drafts that the schedule gives a batch as large as the set. */
static int64_t usual_drafts(const struct running *running)
{
	return speculation_drafts(running->verifier->yields->spec,
				  running->count);
}

void verifier_join(struct running *running, struct request *request)
{
	struct verifier *verifier = running->verifier;
	struct row *row = &request->row;

	if (verifier->phase_used)
		verifier->phase =
			yields_restart(verifier->yields, ++verifier->restarts,
				       verifier->phase);
	verifier->phase_used = false;
	verifier->loose_growth = UNSET;
	row->held = max64(request->kv_tokens, request->reserved_tokens);
	row->limit = ROW_WIDTH_MAX;
	row->luck = yields_luck(verifier->yields, verifier->joins++,
				row->ends_at - row->joined_at,
				usual_drafts(running));
	row->steps_missed = verifier->launched;
	list_append(&verifier->loose, &row->loose);
}

void verifier_leave(struct running *running, struct request *request,
		    int64_t gained)
{
	struct row *row = &request->row;
	int64_t bursts = running->verifier->observed - row->steps_missed;

	/* All but the first token of a burst come after no wait at all. */
	if (bursts > 0 && gained > bursts)
		histogram_add(running->gaps, 0, gained - bursts);
	if (list_linked(&row->loose))
		list_remove(&row->loose);
}

void verifier_limit(struct running *running, struct request *request,
		    int64_t tokens)
{
	struct verifier *verifier = running->verifier;
	struct row *row = &request->row;

	INVARIANT(!row->parked && tokens >= 0);
	if (!list_linked(&row->loose)) {
		running_count_pages(running, request, -1);
		row->held += running->reach;
		row->shares[0] = verifier->shares[0];
		row->shares[1] = verifier->shares[1];
		list_append(&verifier->loose, &row->loose);
	}
	row->limit = (int16_t)min64(tokens, ROW_WIDTH_MAX);
	verifier->has_limits = true;
	verifier->loose_growth = UNSET;
}

/* Returns the tokens that a loose rider has in the next step. */
static int64_t width_of(const struct verifier *verifier, const struct row *row)
{
	return row->parked ? 0 : min64(row->limit, verifier->width);
}

/* Takes out of a step what the riders' limits keep from it. */
static void apply_limits(const struct running *running, struct step *step)
{
	const struct verifier *verifier = running->verifier;

	list_for_each(link, &verifier->loose) {
		const struct request *request = loose_request(link);
		int64_t width = width_of(verifier, &request->row);

		if (request->row.parked)
			continue;
		step->draft_tokens -= verifier->width - max64(width, 1);
		if (width)
			continue;
		step->decode_rows--;
		step->decode_keys -= running_kv_tokens(running, request) + 1;
	}
}

void verifier_describe(const struct running *running, struct step *step)
{
	const struct verifier *verifier = running->verifier;

	step->decode_rows = running->riders;
	step->decode_keys = running->keys + running->riders;
	step->draft_tokens = running->riders * (verifier->width - 1);
	if (verifier->has_limits)
		apply_limits(running, step);
	step->sampled_rows = step->decode_rows;
	step->sampled_drafts = step->draft_tokens;
}

/*
 * Returns the share of the step that will be in flight as the next one is
 * launched, which is nothing if none will. shares is the set's or a row's.
 */
static struct share share_in_flight(const struct verifier *verifier,
				    const struct share *shares)
{
	if (!verifier->rule.overlaps ||
	    verifier->launched == verifier->observed)
		return (struct share){ 0 };
	return shares[(verifier->launched - 1) & 1];
}

/*
 * Returns the positions that a row must hold for a step of this width, beyond
 * its KV. The host does not know the yield of the step in flight, and so makes
 * room for all its tokens.
 */
static int64_t positions_ahead(const struct verifier *verifier,
			       struct share in_flight, int64_t width)
{
	int64_t spare = verifier->yields->spec->spare_slots;
	int64_t unread = in_flight.width + width;

	if (verifier->rule.from_observed)
		return max64(spare, unread) - in_flight.yield;
	return unread + spare - in_flight.yield;
}

/* Returns a rider in step's share of the nth step from now, counting from 1. */
static struct share share_ahead(const struct verifier *verifier, int64_t nth)
{
	const int32_t *totals = verifier_totals(verifier);

	return (struct share){ .width = (int16_t)verifier->width,
			       .yield = (int16_t)(totals[nth] -
						  totals[nth - 1]) };
}

int64_t verifier_reach(const struct running *running, int64_t steps)
{
	const struct verifier *verifier = running->verifier;
	struct share in_flight = share_in_flight(verifier, verifier->shares);

	if (steps > 1 && verifier->rule.overlaps)
		in_flight = share_ahead(verifier, steps - 1);

	int64_t reach = running->launched +
			running_tokens_in(running, steps - 1) +
			positions_ahead(verifier, in_flight, verifier->width);

	/* Nothing is given back, unless nobody is left to hold it. */
	return running->in_step ? max64(running->reach, reach) : reach;
}

/* Returns the positions that a loose rider holds once it is in the next step.
 */
static inline int64_t next_held(const struct running *running,
				const struct request *request)
{
	const struct verifier *verifier = running->verifier;
	const struct row *row = &request->row;
	int64_t width = width_of(verifier, row);

	if (!width)
		return row->held;
	return max64(
		row->held,
		running_kv_tokens(running, request) +
			positions_ahead(verifier,
					share_in_flight(verifier, row->shares),
					width));
}

int64_t verifier_loose_growth(const struct running *running)
{
	struct verifier *verifier = running->verifier;
	int64_t tokens = 0;

	if (verifier->loose_growth != UNSET)
		return verifier->loose_growth;
	list_for_each(link, &verifier->loose) {
		struct row *row = &loose_request(link)->row;

		row->next_held = next_held(running, loose_request(link));
		tokens += round_up(row->next_held, running->block_size) -
			  round_up(row->held, running->block_size);
	}
	verifier->loose_growth = tokens;
	return tokens;
}

/* Gives a loose rider its part of the next step, whose full share is given. */
static void launch_loose(struct running *running, struct request *request,
			 struct share full)
{
	const struct verifier *verifier = running->verifier;
	struct row *row = &request->row;
	int64_t width = width_of(verifier, row);
	int64_t most = min64(width, verifier->drafts + 1);
	int64_t yield = min64(most, max64(1, full.yield + row->luck));

	row->luck -= yield - min64(most, full.yield);
	if (!verifier->drafts && !usual_drafts(running))
		row->luck = 0;
	row->held = row->next_held;
	row->shares[verifier->launched & 1] =
		(struct share){ .width = (int16_t)width,
				.yield = (int16_t)yield };
	row->lost_launched += full.yield - yield;
	running->keys -= full.yield - yield;
	/* It has no token in flight, so it must not be parked for having one.
	 */
	if (!width && heap_holds(&row->riding))
		heap_set(&running->riding, &row->riding, INT64_MAX, 0);
}

/* Returns whether the set's heaps have the row's true end. */
static bool knows_end(const struct row *row)
{
	if (heap_holds(&row->riding) && row->riding.key != row->ends_at)
		return false;
	return !heap_holds(&row->finishing) ||
	       row->finishing.key == row->ends_at;
}

/* Puts the loose riders in step that will grow as those in step do. */
static void settle(struct running *running)
{
	struct verifier *verifier = running->verifier;
	int64_t last = (verifier->launched - 1) & 1;

	for (struct link *link = verifier->loose.next;
	     link != &verifier->loose;) {
		struct request *request = loose_request(link);
		struct row *row = &request->row;

		link = link->next;
		if (row->luck || width_of(verifier, row) < verifier->width ||
		    row->shares[last].yield != verifier->shares[last].yield ||
		    row->lost_launched != row->lost_observed ||
		    !knows_end(row) ||
		    row->held - running_kv_tokens(running, request) !=
			    running->reach - running->launched)
			continue;
		list_remove(&row->loose);
		row->held -= running->reach;
		running_count_pages(running, request, 1);
	}
}

void verifier_launch(struct running *running, int64_t steps)
{
	struct verifier *verifier = running->verifier;
	int64_t tokens = running_tokens_in(running, steps);
	struct share next = share_ahead(verifier, 1);

	INVARIANT(steps == 1 || list_empty(&verifier->loose));
	verifier_loose_growth(running); /* for each row's next_held */
	list_for_each(link, &verifier->loose)
		if (!loose_request(link)->row.parked)
			launch_loose(running, loose_request(link), next);
	running->reach = verifier_reach(running, steps);
	for (int64_t nth = max64(1, steps - 1); nth <= steps; nth++)
		verifier->shares[(verifier->launched + nth - 1) & 1] =
			share_ahead(verifier, nth);
	verifier->launched += steps;
	if (verifier->drafts)
		verifier->phase =
			(verifier->phase + steps) % verifier->yields->period;
	verifier->phase_used = true;
	verifier->loose_growth = UNSET;
	running->launched += tokens;
	running->keys += tokens * running->riders;
	settle(running);
}

/* Corrects a loose row for its own share of the step being observed. */
static void observe_loose(struct running *running, struct request *request,
			  struct share full, struct share own)
{
	struct verify_counts *counts = running->verifier->counts;
	int64_t lost = full.yield - own.yield;

	if (full.width > 1 && own.width <= 1) {
		counts->verified_rows--;
		counts->yielded_tokens -= full.yield;
	} else if (full.width > 1) {
		counts->yielded_tokens -= lost;
	}
	running_fall_behind(running, request, lost);
	if (running->streamer)
		streamer_fall_behind(running->streamer, request, lost,
				     own.width == 0);
}

int64_t verifier_observe(struct running *running, int64_t steps,
			 struct link *sat_out, int64_t *sitters)
{
	struct verifier *verifier = running->verifier;
	int64_t parity = verifier->observed & 1;
	struct share full = verifier->shares[parity];
	int64_t tokens = running->launched - running->observed;

	verifier->observed += steps;
	verifier->loose_growth = UNSET;
	for (int64_t step = verifier->observed; step < verifier->launched;
	     step++)
		tokens -= verifier->shares[step & 1].yield;
	if (full.width > 1) {
		int64_t rows = (int64_t)running->finishing.count;

		verifier->counts->verified_rows += rows * steps;
		verifier->counts->yielded_tokens += rows * tokens;
	}
	list_for_each(link, &verifier->loose) {
		struct request *request = loose_request(link);
		struct row *row = &request->row;

		if (!heap_holds(&row->finishing))
			continue; /* it joined after this step's launch */
		observe_loose(running, request, full, row->shares[parity]);
		if (row->shares[parity].width)
			continue;
		row->steps_missed++;
		running_leave_shared_gaps(running, request);
		list_append(sat_out, &row->own_gap);
		++*sitters;
	}
	return tokens;
}

int64_t verifier_steps_within(const struct running *running, int64_t tokens)
{
	const struct verifier *verifier = running->verifier;
	int64_t steps = 0;

	if (!list_empty(&verifier->loose))
		return 0;
	for (; steps < verifier->launched - verifier->observed; steps++) {
		tokens -= verifier->shares[(verifier->observed + steps) & 1]
				  .yield;
		if (tokens < 0)
			return steps;
	}
	return steps + running_steps_until(running, tokens + 1) - 1;
}
