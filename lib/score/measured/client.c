#include "score/measured/client.h"

#include <ctype.h>
#include <strings.h>

/*
 * Chunks count as single tokens if there are this many for each token. It is
 * below 1 because a token that ends a reply or splits a character comes without
 * a chunk.
 */
#define CHUNKS_PER_TOKEN_MIN 0.9

/* Works as json_at() does, but a list of one item stands for that item. */
static const json_t *value_at(const json_t *root, const char *path)
{
	while (root && *path) {
		size_t length = strcspn(path, ".");

		root = json_object_getn(root, path, length);
		if (json_array_size(root) == 1)
			root = json_array_get(root, 0);
		path += length;
		if (*path == '.')
			path++;
	}
	return json_is_null(root) ? NULL : root;
}

bool client_number(const json_t *value, const char *key, double *number,
		   struct error *error)
{
	const char *word =
		json_is_string(value) ? json_string_value(value) : "";

	if (!value || json_is_null(value) || strcasecmp(word, "nan") == 0)
		*number = NAN;
	else if (strcasecmp(word, "inf") == 0 ||
		 strcasecmp(word, "infinity") == 0)
		*number = INFINITY;
	else if (json_is_number(value))
		*number = json_number_value(value);
	else
		*number = -1; /* refused below */
	/* jq writes infinity as the largest double. */
	if (*number > 1e308)
		*number = INFINITY;
	if (isnan(*number) || *number >= 0)
		return true;
	error_key(error, key, "expected a number from 0, got %s",
		  json_show(value).text);
	return error_hint(error, "write it without quotes, or null if unknown");
}

bool client_number_at(const json_t *from, const char *path, double *number,
		      struct error *error)
{
	return client_number(json_at(from, path), path, number, error);
}

static bool take_latency(struct measurement *measurement, const json_t *from,
			 const struct latency_rule *rule,
			 const struct statistic_spelling *spelling)
{
	for (size_t i = 0; i < CLIENT_STATISTICS; i++) {
		const char *name = client_statistics[i].name;
		char path[96];
		double value;

		if (client_statistics[i].ours == STATISTIC_STD)
			name = spelling->std;
		snprintf(path, sizeof(path), "%s%s%s%s", rule->from,
			 spelling->separator,
			 *name == 'p' ? spelling->percentile_prefix : "", name);
		if (!client_number_at(from, path, &value, measurement->error))
			return false;
		if (rule->as == AS_SECONDS)
			value *= 1000;
		measurement_put(measurement,
				METRIC_OF(rule->to, client_statistics[i].ours),
				value);
	}
	return true;
}

bool measurement_take_latencies(struct measurement *measurement,
				const json_t *from,
				const struct latency_rule *rules,
				const struct statistic_spelling *spelling)
{
	for (const struct latency_rule *rule = rules; rule->from; rule++)
		if (!take_latency(measurement, from, rule, spelling))
			return false;
	return true;
}

bool measurement_take_figures(struct measurement *measurement,
			      const json_t *from,
			      const struct figure_rule *rules)
{
	for (const struct figure_rule *rule = rules; rule->from; rule++) {
		double value;

		if (!client_number(value_at(from, rule->from), rule->from,
				   &value, measurement->error))
			return false;
		if (rule->as == AS_SECONDS)
			value *= 1000;
		else if (rule->as == AS_COUNT)
			value = round(value);
		measurement_put(measurement, rule->to, value);
	}
	return true;
}

/* Returns a number as a config holds it: an integer, a real, or "inf". */
static json_t *setting_of(double number)
{
	if (isinf(number))
		return json_string("inf");
	if (number == floor(number) && number < 0x1p53)
		return json_integer((json_int_t)number);
	return json_real(number);
}

/* Returns the text in lower case, without the spaces around it. */
static json_t *word_of(const char *text)
{
	char *word = xstrdup(text + strspn(text, " "));
	size_t length = strlen(word);

	while (length && word[length - 1] == ' ')
		length--;
	for (size_t i = 0; i < length; i++)
		word[i] = (char)tolower((unsigned char)word[i]);

	json_t *value = json_stringn_nocheck(word, length);

	free(word);
	return value;
}

static void take_text(json_t *config, const json_t *value,
		      const struct setting_rule *rule)
{
	if (!json_string_length(value))
		return;
	if (rule->as == AS_WORD)
		json_put_at(config, rule->to,
			    word_of(json_string_value(value)));
	else
		json_put_at(config, rule->to, json_deep_copy(value));
}

static bool take_number(struct measurement *measurement, const json_t *value,
			const struct setting_rule *rule)
{
	double number;

	if (json_number_value(value) < 0)
		return true; /* the client's way to say "not set" */
	if (!client_number(value, rule->from, &number, measurement->error))
		return false;
	if (number > 0)
		json_put_at(measurement->config, rule->to, setting_of(number));
	return true;
}

bool measurement_take_settings(struct measurement *measurement,
			       const json_t *from,
			       const struct setting_rule *rules)
{
	for (const struct setting_rule *rule = rules; rule->from; rule++) {
		const json_t *value = value_at(from, rule->from);

		if (rule->as == AS_TEXT || rule->as == AS_WORD)
			take_text(measurement->config, value, rule);
		else if (!take_number(measurement, value, rule))
			return false;
	}
	return true;
}

bool chunk_gaps_add(struct chunk_gaps *gaps, const json_t *list, double unit_ms,
		    const char *key, struct error *error)
{
	double longest_ms = 0;

	for (size_t i = 0; i < json_array_size(list); i++) {
		double ms;

		if (!client_number(json_array_get(list, i), key, &ms, error))
			return false;
		ms *= unit_ms;
		if (!(ms <= TIME_MAX_MS))
			return error_key(
				error, key, "a gap is not a time: %s",
				json_show(json_array_get(list, i)).text);
		samples_add(&gaps->ms, ms);
		if (ns_from_ms(ms) > 0)
			samples_add(&gaps->speeds, 1000 / ms);
		longest_ms = fmax(longest_ms, ms);
	}
	if (json_array_size(list))
		samples_add(&gaps->longest_ms, longest_ms);
	return true;
}

void measurement_put_gaps(struct measurement *measurement,
			  struct chunk_gaps *gaps)
{
	struct distribution longest = samples_describe(&gaps->longest_ms);
	struct distribution speeds = samples_describe(&gaps->speeds);
	double token_gaps =
		measurement_get(measurement, METRIC_TOTAL_OUTPUT_TOKENS) -
		measurement_get(measurement, METRIC_COMPLETED_REQUESTS);

	if (longest.count)
		metric_put_family(measurement->metrics, FAMILY_LONGEST_ITL,
				  &longest);
	if (speeds.count &&
	    (double)gaps->ms.so_far.count >= CHUNKS_PER_TOKEN_MIN * token_gaps)
		metric_put_family(measurement->metrics, FAMILY_USER_SPEED,
				  &speeds);
}

void chunk_gaps_release(struct chunk_gaps *gaps)
{
	samples_release(&gaps->ms);
	samples_release(&gaps->longest_ms);
	samples_release(&gaps->speeds);
}
