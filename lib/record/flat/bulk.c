#include "record/flat/bulk.h"

#include "base/text.h"

#define BIN_START "{\"ms\":"
#define BIN_MIDDLE ",\"count\":"

/*
 * Each skip_ function returns the text after what it names, or NULL if the text
 * does not start with that. A line ends in a NUL, which stops them all.
 */
static const char *skip_text(const char *at, const char *expected)
{
	return at && starts_with(at, expected) ? at + strlen(expected) : NULL;
}

/* Skips an engine that is the line's last member, by its braces alone. */
static const char *skip_engine(const char *at)
{
	size_t depth = 1;

	at = skip_text(at, "{\"version\":");
	while (at && depth && (at = strpbrk(at, "{}")))
		depth = *at++ == '{' ? depth + 1 : depth - 1;
	return at && strcmp(at, "}") == 0 ? at : NULL;
}

static const char *skip_bins(const char *at)
{
	const char *last =
		skip_text(at, "[" BIN_START) ? strchr(at, ']') : NULL;

	return last ? last + 1 : NULL;
}

/* Skips an integer from 0 that fits in 63 bits. */
static const char *skip_count(const char *at)
{
	const char *start = at;

	if (*at == '0')
		return at + 1;
	while (*at >= '0' && *at <= '9')
		at++;
	return at > start && at - start <= 18 ? at : NULL;
}

/* Skips a lead, and then counts with commas between. */
static const char *skip_counts(const char *at, const char *lead)
{
	at = skip_text(at, lead);
	while (at && (at = skip_count(at)) && *at == ',')
		at++;
	return at;
}

static const char *skip_series(const char *at)
{
	at = skip_text(at, "{\"interval_ms\":");
	at = skip_counts(at ? skip_count(at) : NULL, ",\"queued_requests\":[");
	at = skip_counts(at, "],\"running_requests\":[");
	at = skip_counts(at, "],\"kv_used_tokens\":[");
	return skip_text(at, "]}");
}

json_t *bulk_parse_line(struct line line, struct error *error)
{
	static const struct json_keeper of_spec[] = {
		{ .key = "engine", .skip = skip_engine },
		{ .key = NULL },
	};
	static const struct json_keeper of_end[] = {
		{ .key = "bins", .skip = skip_bins },
		{ .key = "series", .skip = skip_series },
		{ .key = NULL },
	};
	static const struct json_keeper of_report[] = {
		{ .key = "series", .skip = skip_series },
		{ .key = NULL },
	};
	const struct json_keeper *keepers = NULL;

	if (starts_with(line.text, "{\"type\":\"spec\","))
		keepers = of_spec;
	else if (starts_with(line.text, "{\"type\":\"end\","))
		keepers = of_end;
	else if (starts_with(line.text, "{\"type\":\"report\","))
		keepers = of_report;
	return json_parse_keeping(line.text, line.length, keepers, error);
}

json_t *bulk_of_bins(const struct bins *bins)
{
	struct buffer text = { 0 };

	buffer_puts(&text, "[");
	for (size_t i = 0; i < bins->count; i++) {
		if (i > 0)
			buffer_puts(&text, ",");
		buffer_puts(&text, BIN_START);
		json_write_real(&text, bins->items[i].value);
		buffer_puts(&text, BIN_MIDDLE);
		json_write_integer(&text, bins->items[i].count);
		buffer_puts(&text, "}");
	}
	buffer_puts(&text, "]");

	json_t *value = json_verbatim(text.data, text.length);

	buffer_release(&text);
	return value;
}

static const char *take_bin(const char *at, const char *end, struct bin *bin)
{
	at = skip_text(at, BIN_START);
	at = skip_text(at ? json_scan_real(at, end, &bin->value) : NULL,
		       BIN_MIDDLE);

	const char *after = at ? skip_count(at) : NULL;

	for (; after && at < after; at++)
		bin->count = 10 * bin->count + (*at - '0');
	return skip_text(after, "}");
}

bool bulk_read_bins(const json_t *value, struct bins *bins, struct arena *arena)
{
	size_t length;
	const char *at = json_verbatim_text(value, &length);

	if (!at)
		return false;

	const char *end = at + length;
	size_t most = length / strlen(BIN_START "0" BIN_MIDDLE "0},") + 1;

	*bins = (struct bins){ .items = arena_alloc(
				       arena, most * sizeof(struct bin)) };
	do
		at = take_bin(at + 1, end, &bins->items[bins->count++]);
	while (at && *at == ',');
	return at && at + 1 == end;
}
