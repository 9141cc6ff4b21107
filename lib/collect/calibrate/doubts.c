#include "collect/calibrate/doubts.h"

#include "base/logarithm.h"
#include "collect/calibrate/information.h"
#include "collect/calibrate/probes.h"

enum {
	LINE_WIDTH = 80
};

/* A capacity is called fixed if it is known this well, as a logarithm. */
static const double capacity_tolerance = 0.0953; /* 10% */

/* To free a constant that is confused with another doubles its variance. */
static const double confused_ratio = 2;

/* Every constant is free here: one that was not fitted may be wrong too. */
static double capacity_doubt(const struct information *information,
			     const struct probes *probes)
{
	if (probes->full_load == SIZE_MAX)
		return NAN;

	size_t size = study_entry_count(&probes->study);
	double *slopes = xcalloc(size, sizeof(*slopes));
	bool all[CONSTANTS];

	for (int name = 0; name < CONSTANTS; name++)
		all[name] = true;
	for (size_t i = 0; i < size; i++)
		slopes[i] = study_slopes(&probes->study, probes->full_load)[i]
				    .figures[FIGURE_THROUGHPUT];

	double variance = information_variance(information, all, slopes);

	free(slopes);
	return 2 * sqrt(variance) * fmax(probes->sla_gain, 1);
}

/* Returns the share left of a name's variance, with `other` free or fixed. */
static double share_left(const struct information *information,
			 const bool fitted[CONSTANTS], int name, int other,
			 bool other_is_free)
{
	bool names[CONSTANTS];

	memcpy(names, fitted, sizeof(names));
	names[other] = other_is_free;
	return information_share_left(information, names, name);
}

static struct open_points open_points_of(const struct information *information,
					 const bool fitted[CONSTANTS],
					 const struct probes *probes)
{
	const struct study *study = information->study;
	struct open_points open = { .capacity = capacity_doubt(information,
							       probes) };

	for (size_t i = 0; i < study_entry_count(study); i++) {
		int other = study_entry(study, i)->name;

		open.loose[other] = share_left(information, fitted, other,
					       other, true) > FIXED_SHARE;
		for (int name = 0; open.loose[other] && name < CONSTANTS;
		     name++) {
			if (!fitted[name] || name == other)
				continue;

			double with = share_left(information, fitted, name,
						 other, true);
			double without = share_left(information, fitted, name,
						    other, false);

			open.confused[name][other] =
				with > confused_ratio * without;
		}
	}
	return open;
}

static bool is_confused(const struct open_points *open, int other)
{
	for (int name = 0; name < CONSTANTS; name++)
		if (open->confused[name][other])
			return true;
	return false;
}

/*
 * Returns how much of today's doubts this information would leave. The confused
 * constants count as much, together, as a capacity that is not yet fixed.
 */
static double doubt_left(const struct doubts *doubts,
			 const struct information *information,
			 const struct probes *probes)
{
	double shares = 0;
	double count = 0;
	double left = 0;

	for (int name = 0; name < CONSTANTS; name++) {
		if (!is_confused(&doubts->now, name))
			continue;
		shares += share_left(information, doubts->fitted, name, name,
				     true);
		count++;
	}
	if (doubts->now.capacity > capacity_tolerance)
		left = fmax(capacity_doubt(information, probes),
			    capacity_tolerance) /
		       capacity_tolerance;
	return left + shares / fmax(count, 1);
}

static void choose_next_run(struct doubts *doubts,
			    const struct information *known,
			    const struct probes *probes)
{
	double least = doubt_left(doubts, known, probes);

	for (size_t i = 0; i < probes->runs.count; i++) {
		const struct prediction_file *file =
			&probes->runs.items[i].prediction;
		const struct traffic *traffic = &file->config.traffic;
		struct information with =
			information_of(known->study, NO_GROUP, known->scatter);

		information_add(&with, &probes->study, i);

		double left = doubt_left(doubts, &with, probes);

		if (left < least) {
			least = left;
			doubts->path = file->path;
			doubts->has_images = traffic->source.images;
			doubts->clients = traffic->load.concurrency;
			doubts->input_tokens =
				traffic->source.input_tokens.fixed;
			doubts->output_tokens =
				traffic->source.output_tokens.fixed;
			doubts->after =
				open_points_of(&with, doubts->fitted, probes);
		}
		information_release(&with);
	}
}

bool doubts_find(struct doubts *doubts, struct study *study,
		 const struct fit_point *fit, struct error *error)
{
	struct probes probes;

	*doubts = (struct doubts){
		.found = probes_replay(&probes, study, fit, error) &&
			 study_take_all_slopes(study, fit, error),
	};
	if (doubts->found) {
		double scatter = fmax(study->scatter,
				      study_scatter_at(study, fit, NO_GROUP));
		struct information known =
			information_of(study, NO_GROUP, scatter);

		memcpy(doubts->fitted, fit->fitted, sizeof(doubts->fitted));
		doubts->now = open_points_of(&known, fit->fitted, &probes);
		doubts->under_sla = !isnan(probes.sla_gain);
		choose_next_run(doubts, &known, &probes);
		information_release(&known);
	}
	probes_release(&probes);
	return doubts->found;
}

/* Appends a sentence that ends in the names, unless there are none. */
static void put_names(struct buffer *out, const char *lead,
		      const bool names[CONSTANTS])
{
	size_t left = count_names(names);
	size_t line_start = out->length;

	if (left)
		buffer_puts(out, lead);
	for (int name = 0; name < CONSTANTS; name++) {
		if (!names[name])
			continue;
		if (out->length - line_start + strlen(constant_names[name]) +
			    2 >
		    LINE_WIDTH) {
			buffer_puts(out, "\n");
			line_start = out->length;
			buffer_puts(out, " ");
		}
		left--;
		buffer_printf(out, " %s%s", constant_names[name],
			      left ? "," : ".\n");
	}
}

/* Appends the pairs that are confused in `open`, but not in `except`. */
static void put_pairs(struct buffer *out, const char *verb,
		      const struct open_points *open,
		      const struct open_points *except)
{
	for (int name = 0; name < CONSTANTS; name++) {
		struct buffer lead = { 0 };
		bool others[CONSTANTS];

		for (int other = 0; other < CONSTANTS; other++)
			others[other] = open->confused[name][other] &&
					!except->confused[name][other];
		buffer_printf(&lead, "%s %s from", verb, constant_names[name]);
		put_names(out, buffer_string(&lead), others);
		buffer_release(&lead);
	}
}

static double percent_of(double logarithm)
{
	return ceil(100 * (portable_exp2(logarithm / LN_2) - 1));
}

static const char *capacity_title(const struct doubts *doubts)
{
	if (doubts->under_sla)
		return "the capacity under the SLA";
	return "the throughput at full load";
}

static void put_capacity(struct buffer *out, const struct doubts *doubts)
{
	double doubt = doubts->now.capacity;

	if (isnan(doubt))
		buffer_puts(out, "A full load cannot be replayed, so nothing "
				 "shows that the capacity is right.\n");
	else if (doubt > capacity_tolerance)
		buffer_printf(out,
			      "These runs cannot fix the capacity within 10%%: "
			      "constants that match them as well\nmove %s by "
			      "%.0f%%.\n",
			      capacity_title(doubts), percent_of(doubt));
	else
		buffer_printf(out, "These runs fix %s within %.0f%%.\n",
			      capacity_title(doubts), percent_of(doubt));
}

static void put_next_run(struct buffer *out, const struct doubts *doubts)
{
	buffer_printf(
		out,
		"\nThe run that would settle most is the deployment of %s\n"
		"at a concurrency of %lld, ",
		doubts->path, (long long)doubts->clients);
	if (doubts->has_images)
		buffer_puts(out,
			    "with that file's prompts, images and replies.\n");
	else
		buffer_printf(
			out,
			"with prompts of %lld tokens and replies of %lld.\n",
			(long long)doubts->input_tokens,
			(long long)doubts->output_tokens);
	buffer_printf(out,
		      "Let each client send %d requests or more, and keep the "
		      "percentiles.\n",
		      REQUESTS_PER_CLIENT);
	put_pairs(out, "It would tell", &doubts->now, &doubts->after);
	if (doubts->now.capacity > capacity_tolerance)
		buffer_printf(out, "It would fix %s within %.0f%%.\n",
			      capacity_title(doubts),
			      percent_of(doubts->after.capacity));
}

void doubts_write(const struct doubts *doubts, struct buffer *out)
{
	bool kept[CONSTANTS];
	bool forced[CONSTANTS];

	if (!doubts->found)
		return;
	for (int name = 0; name < CONSTANTS; name++) {
		kept[name] = doubts->now.loose[name] && !doubts->fitted[name];
		forced[name] = doubts->now.loose[name] && doubts->fitted[name];
	}
	buffer_puts(out, "\n");
	put_pairs(out, "These runs cannot tell", &doubts->now,
		  &(struct open_points){ 0 });
	put_names(out, "Not fitted, as the runs do not fix them:", kept);
	put_names(out, "Fitted, though the runs do not fix them:", forced);
	put_capacity(out, doubts);
	if (doubts->path)
		put_next_run(out, doubts);
}
