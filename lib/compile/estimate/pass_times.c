#include "compile/estimate/pass_times.h"

#include "record/engine_rules.h"

/* Gives a step decode rows that are each half-way through their reply. */
static void add_decodes(struct step *step, const struct replica_model *replica,
			double rows)
{
	step->decode_rows = llround(rows);
	step->decode_keys =
		llround((double)step->decode_rows *
			(replica->prompt_tokens + replica->output_tokens / 2));
	step->sampled_rows += step->decode_rows;
}

/* A row that rides in a mixed chunk, as SGLang has them, verifies no drafts. */
static bool verifies_beside_prompts(const struct worker_spec *spec)
{
	return worker_scheduling(spec)->mixes_prefill_and_decode;
}

/* Returns the time of a pass, whose rows verify the drafts of their batch. */
static double pass_ms(const struct worker_spec *spec, struct step step)
{
	const struct speculation_spec *speculation = spec->speculation;

	if (!speculation)
		return cost_even_step_ms(&spec->cost, &step, spec->ranks);

	int64_t drafts = speculation_drafts(speculation, step.sampled_rows);
	int64_t width = speculation_width(speculation, drafts);

	if (step.prompt_tokens && !verifies_beside_prompts(spec))
		width = 1;
	step_set_drafts(&step, width, drafts);
	return speculation_even_step_ms(speculation, &spec->cost, &step,
					spec->ranks);
}

static double decode_ms(const struct pricing *pricing, double rows)
{
	struct step step = { 0 };

	add_decodes(&step, pricing->replica, fmax(1, rows));
	return pass_ms(pricing->spec, step);
}

/* Returns the mean tokens that a pass of this many rows gives each of them. */
static double yield_of(const struct pricing *pricing, double rows)
{
	const struct speculation_spec *speculation = pricing->spec->speculation;

	if (!speculation)
		return 1;
	return speculation_length(
		speculation,
		speculation_drafts(speculation, llround(fmax(1, rows))));
}

/* The last pass overshoots a reply's end by half of its accepted drafts. */
double reply_passes(const struct pricing *pricing, double size)
{
	double tokens = fmax(0, pricing->replica->output_tokens - 1);
	double yield = yield_of(pricing, size / pricing->replica->stages);

	return fmin(tokens, fmax(1, (tokens + (yield - 1) / 2) / yield));
}

/* Returns the passes that this many prompts take if they arrive together. */
static double passes_for(const struct pricing *pricing, double requests)
{
	const struct scheduler_spec *scheduler = &pricing->spec->scheduler;
	double budget = (double)scheduler->max_batched_tokens;

	if (scheduler->chunked_prefill)
		return ceil(requests * pricing->fresh / budget);
	return ceil(requests / fmax(1, floor(budget / pricing->fresh)));
}

/* Returns the scheduler's time to take in the mean request's pixels. */
static double receive_ms(const struct pricing *pricing)
{
	const struct image_means *means = &pricing->images;

	if (means->images == 0)
		return 0;
	return means->images * cost_receive_ms(&pricing->spec->cost.overhead,
					       means->patches / means->images);
}

/*
 * Returns the mean time of a step once the images of this many requests join
 * it. Where few passes have any, only those pay to launch the tower.
 */
static double pass_with_images_ms(const struct pricing *pricing,
				  struct step step, double requests)
{
	const struct worker_spec *spec = pricing->spec;
	double chance = fmin(1, pricing->encoded.requests * fmax(1, requests));
	double ms = 0;

	if (chance < 1)
		ms = (1 - chance) * pass_ms(spec, step);
	if (chance <= 0)
		return ms;
	image_means_add_to_step(&step, &pricing->encoded, requests / chance,
				spec->vision ? (double)spec->vision->towers
					     : 1);
	return ms + chance * pass_ms(spec, step);
}

/*
 * Returns the time of one of the passes that this many prompts take together,
 * if the pass also decodes some rows.
 */
static double prefill_ms(const struct pricing *pricing, double requests,
			 double decode_rows)
{
	double each = requests / passes_for(pricing, requests);
	struct step step = { .prompt_tokens =
				     llround(fmax(1, each * pricing->fresh)),
			     .chunks = llround(fmax(1, each)) };

	step.prompt_pairs =
		(double)step.prompt_tokens *
		(pricing->cached + (pricing->fresh + 1) / 2 +
		 pricing->variance / (2 * pricing->replica->prompt_tokens));
	step.sampled_rows = step.chunks;
	add_decodes(&step, pricing->replica, decode_rows);
	return fmax(pass_with_images_ms(pricing, step, each),
		    each * pricing->copies.beside_ms) +
	       each * pricing->copies.within_ms + each * receive_ms(pricing) +
	       each * pricing->images.outputs * pricing->spec->embedding_ms;
}

/*
 * Returns the time to serve a whole batch on an aggregated rank, if its prompts
 * arrive in groups of this size. Sets *prompts_ms to the part that is prefill.
 */
static double cycle_ms(const struct pricing *pricing, double size, double group,
		       double *prompts_ms)
{
	const struct replica_model *replica = pricing->replica;
	double passes = size / group * passes_for(pricing, group);
	/* A pipeline decodes its batch in parts, at most one for each stage. */
	double cohorts = fmin(replica->stages, fmin(passes, size));
	double steps = reply_passes(pricing, size);
	double mixed_steps = 0;

	/*
	 * In mixed batches, other requests' prefills are steps of a reply too.
	 */
	if (replica->mixed_batches)
		mixed_steps = fmin(steps,
				   (passes - passes_for(pricing, 1)) / cohorts);
	*prompts_ms = passes *
		      prefill_ms(pricing, group, size * mixed_steps / passes) /
		      fmin(replica->stages, passes);
	if (!verifies_beside_prompts(pricing->spec))
		mixed_steps /= yield_of(pricing, size / cohorts);
	return *prompts_ms +
	       (steps - mixed_steps) * decode_ms(pricing, size / cohorts);
}

static struct batch_times times_at(const struct pricing *pricing, double size,
				   bool prefills)
{
	double step_ms = decode_ms(pricing, size / pricing->replica->stages);
	double burst_ms = reply_passes(pricing, size) * step_ms;
	double staggered_ms = burst_ms;
	double prompts_ms = 0;

	if (prefills) {
		staggered_ms = cycle_ms(pricing, size, 1, &prompts_ms);
		burst_ms = cycle_ms(pricing, size, size, &prompts_ms);
	}
	return (struct batch_times){
		.size = (float)size,
		.step_ms = (float)step_ms,
		.yield = (float)yield_of(pricing,
					 size / pricing->replica->stages),
		.burst_ms = (float)burst_ms,
		.staggered_ms = (float)staggered_ms,
		.burst_prefill_ms = (float)prompts_ms,
	};
}

/* They are those that get in during one reply. */
double paced_sequences(const struct pricing *pricing)
{
	const struct scheduler_spec *scheduler = &pricing->spec->scheduler;
	double interval = (double)scheduler->prefill_decode_interval;
	double admitted =
		(double)scheduler->max_batched_tokens / pricing->fresh;

	if (interval == 0)
		return INFINITY;
	return fmax(1, round(admitted *
			     fmax(1, reply_passes(pricing, 1) / interval)));
}

/*
 * The sizes grow by a constant factor, which is raised until the table reaches
 * the largest batch. They include the powers of two, which may have a CUDA
 * graph where their neighbours have none.
 */
void price_batches(struct replica_model *replica, const struct pricing *pricing,
		   bool prefills)
{
	double most = fmax(
		1, floor(fmin(replica->max_sequences, replica->kv_requests)));
	double growth = 1.2599210498948732; /* the cube root of 2 */
	double reach = 4e4; /* the size that BATCHES_MAX rows get to */

	while (reach < most) {
		reach *= reach;
		growth *= growth;
	}
	replica->batches[0] = times_at(pricing, 1, prefills);
	replica->batches[replica->batch_count++].size = 0;
	for (double exact = 1;
	     round(exact) < most && replica->batch_count + 1 < BATCHES_MAX;
	     exact *= growth)
		if (round(exact) >
		    replica->batches[replica->batch_count - 1].size)
			replica->batches[replica->batch_count++] =
				times_at(pricing, round(exact), prefills);
	replica->batches[replica->batch_count++] =
		times_at(pricing, most, prefills);
}

void price_prompts(struct replica_model *replica, const struct pricing *pricing)
{
	double fitting =
		floor((double)pricing->spec->scheduler.max_batched_tokens /
		      pricing->fresh);

	replica->batch = fmax(1, fmin(fmin(fitting, replica->max_sequences),
				      floor((double)pricing->spec->kv.tokens /
					    replica->prompt_tokens)));
	replica->batch_ms = passes_for(pricing, replica->batch) *
			    prefill_ms(pricing, replica->batch, 0);
	replica->lone_ms = passes_for(pricing, 1) * prefill_ms(pricing, 1, 0);
	replica->prefill_variation =
		pricing->variance /
		(replica->prompt_tokens * replica->prompt_tokens);
	replica->stall_ms = replica->lone_ms;
	if (replica->mixed_batches)
		replica->stall_ms /= passes_for(pricing, 1);
}
