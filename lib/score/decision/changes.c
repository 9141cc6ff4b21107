#include "score/decision/changes.h"

#include "base/number.h"

static bool describe_factor(struct buffer *out, const char *key,
			    const json_t *value, const json_t *config)
{
	double before = json_at(config, key) ? json_number_at(config, key) : 1;
	double factor = json_number_value(value) / before;
	static const struct {
		const char *key, *words;
	} factors[] = {
		{ .key = "traffic.scale.input_tokens", .words = "prompts" },
		{ .key = "traffic.scale.output_tokens", .words = "replies" },
		{ .key = "traffic.scale.images", .words = "images" },
		{ .key = "traffic.scale.reuse", .words = "prefix reuse" },
		{ .key = "traffic.scale.rate", .words = "load" },
	};

	if (!json_is_number(value) || !isfinite(factor))
		return false;
	for (size_t i = 0; i < COUNT_OF(factors); i++) {
		if (strcmp(key, factors[i].key) != 0)
			continue;
		buffer_printf(out, "%s x %.6g", factors[i].words, factor);
		return true;
	}
	return false;
}

static void describe_fault(struct buffer *out, const json_t *fault)
{
	const char *role = json_text_at(fault, "role");
	double restart = json_number_at(fault, "restart_seconds");

	if (json_at(fault, "node"))
		buffer_puts(out, "a node");
	else if (*role && strcmp(role, "aggregated") != 0)
		buffer_printf(out, "one %s worker", role);
	else
		buffer_puts(out, "a worker");
	buffer_printf(out, " is lost at %.6g s, ",
		      fmax(0, json_number_at(fault, "at_seconds")));
	if (isnan(restart))
		buffer_puts(out, "for good");
	else
		buffer_printf(out, "for %.6g s", restart);
}

bool changes_describe_faults(struct buffer *out, const json_t *faults)
{
	size_t count = json_array_size(faults);

	if (!count)
		return false;
	describe_fault(out, json_array_get(faults, 0));
	if (count > 1)
		buffer_printf(out, ", and %zu more", count - 1);
	return true;
}

void changes_describe(struct buffer *out, const json_t *run,
		      const json_t *config)
{
	json_t *changes = json_at(run, "what_if.changes");
	const char *key, *joint = "";
	json_t *value;

	json_object_foreach(changes, key, value) {
		if (json_equal(value, json_at(config, key)))
			continue;
		buffer_puts(out, joint);
		joint = "; ";
		if (describe_factor(out, key, value, config))
			continue;
		/* The run's own faults have their defaults filled in. */
		if (strcmp(key, "faults") == 0 &&
		    changes_describe_faults(out, json_at(run, "config.faults")))
			continue;
		buffer_printf(out, "%s: ", key);
		if (json_is_string(value))
			buffer_puts(out, json_string_value(value));
		else
			json_write(out, value, JSON_LINE);
	}
}
