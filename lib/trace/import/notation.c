#include "trace/import/notation.h"

#include <ctype.h>
#include <inttypes.h>

#include "trace/import/decimal.h"

static const char plain_numbers[] =
	"save the file with plain numbers: no thousands separators, and "
	"commas between the cells";

static bool note_mark(struct notation *notation, const struct named_cell *cell,
		      const struct decimal *decimal, struct error *error)
{
	if (!decimal->mark)
		return true;
	if (notation->decimal_mark && notation->decimal_mark != decimal->mark) {
		error_key(error, cell->name,
			  "'%s' has a '%c' where an earlier number has a '%c'",
			  cell->text, decimal->mark, notation->decimal_mark);
		return error_hint(error, plain_numbers);
	}
	notation->decimal_mark = decimal->mark;
	notation->mark_is_sure |=
		!decimal->may_group ||
		(decimal->mark == '.' && !notation->point_may_group);
	if (!notation->mark_is_sure && !notation->doubtful_number.kind) {
		error_key(&notation->doubtful_number, cell->name,
			  "'%s' is ambiguous: its '%c' may mark decimals or "
			  "thousands",
			  cell->text, decimal->mark);
		error_hint(&notation->doubtful_number, plain_numbers);
		input_locate(notation->input, &notation->doubtful_number);
	}
	return true;
}

/* Returns whether the text looks like digits in groups, as 1,234 or 1 234. */
static bool looks_grouped(const char *text)
{
	size_t length = strlen(text);

	for (const char *at = text; *at; at++)
		if (isalpha((unsigned char)*at) || strchr(":/-", *at))
			return false;
	return length > 4 && isdigit((unsigned char)*text) &&
	       text[strspn(text, "0123456789")];
}

bool notation_count(struct notation *notation, const struct named_cell *cell,
		    int64_t max, int64_t *count, struct error *error)
{
	struct decimal decimal;

	if (decimal_parse(cell->text, 0, max, &decimal) && decimal.exact) {
		*count = decimal.value;
		return note_mark(notation, cell, &decimal, error);
	}
	error_key(error, cell->name,
		  "expected an integer from 0 to %" PRId64 ", got '%.60s'", max,
		  cell->text);
	return looks_grouped(cell->text) && error_hint(error, plain_numbers);
}

static bool separates_ids(char c)
{
	return c == ',' || c == ' ' || c == '\t' || c == '"' || c == '\'';
}

/*
 * Reads one id, and returns the text after it. Returns NULL if there are no
 * digits, or if they do not fit in 64 bits. pandas may write 7 as 7.0.
 */
static const char *take_id(const char *text, uint64_t *id)
{
	const char *at = text;
	uint64_t value = 0;

	for (; *at >= '0' && *at <= '9'; at++) {
		uint64_t digit = (uint64_t)(*at - '0');

		if (value >= UINT64_MAX / 10 &&
		    (value > UINT64_MAX / 10 || digit > UINT64_MAX % 10))
			return NULL;
		value = 10 * value + digit;
	}
	*id = value;
	if (at == text)
		return NULL;
	return at[0] == '.' && at[1] == '0' ? at + 1 + strspn(at + 1, "0") : at;
}

/* The list may be as JSON or Python writes one, or bare numbers. */
bool notation_ids(const struct named_cell *cell, struct id_list *ids,
		  struct arena *arena, struct error *error)
{
	const char *at = cell->text;
	const char *closing = *at == '[' ? "]" : "";

	if (cell->is_json && !*closing)
		return error_key(error, cell->name,
				 "expected a list, got '%.60s'", at);
	*ids = (struct id_list){ arena_alloc(arena, (strlen(at) + 1) / 2 *
							    sizeof(uint64_t)) };
	for (at += strlen(closing);; ids->count++) {
		uint64_t id;

		while (separates_ids(*at))
			at++;

		const char *end = take_id(at, &id);

		if (!end && strcmp(at, closing) == 0)
			return true;
		if (!end || (*end && *end != ']' && !separates_ids(*end)))
			break;
		ids->items[ids->count] = id;
		at = end;
	}
	error_set(error,
		  "expected an integer from 0 to %" PRIu64 ", got '%.*s'",
		  UINT64_MAX, (int)min64(60, (int64_t)strcspn(at, ",]")), at);
	error_under_index(error, ids->count);
	return error_under(error, cell->name);
}

bool notation_label(const struct named_cell *cell, struct label *label,
		    struct arena *arena, struct error *error)
{
	size_t length = strlen(cell->text);

	if (!cell->is_json &&
	    json_plain_length(cell->text, cell->text + length) == length) {
		char *quoted = arena_alloc(arena, length + 2);

		memcpy(quoted + 1, cell->text, length);
		quoted[0] = quoted[length + 1] = '"';
		*label = (struct label){ .json = quoted, .length = length + 2 };
		return true;
	}

	json_t *value = cell->is_json
				? json_parse_line(cell->text, length, error)
				: json_string(cell->text);
	bool ok = json_is_string(value) || json_is_integer(value);

	if (ok) {
		*label = label_of_json(value, arena);
	} else if (cell->is_json) {
		error_key(error, cell->name,
			  "expected a string or an integer, got '%.60s'",
			  cell->text);
	} else {
		error_key(error, cell->name, "the text is not valid UTF-8");
		error_hint(error, "save the file as UTF-8");
	}
	json_decref(value);
	return ok;
}

static const struct unit {
	const char *name, *plural;
	int places; /* to nanoseconds */
} units[] = {
	{ "s", "seconds", 9 },	     { "ms", "milliseconds", 6 },
	{ "us", "microseconds", 3 }, { "ns", "nanoseconds", 0 },
	{ NULL, "a number", 0 },
};

static const struct unit *find_unit(const char *name)
{
	const struct unit *unit = units;

	while (unit->name && (!name || strcmp(unit->name, name) != 0))
		unit++;
	return unit;
}

static bool ask_for_unit(struct error *error)
{
	return error_hint(error, "give --time-unit, or source.time_unit: s, "
				 "ms, us or ns");
}

bool notation_duration(struct notation *notation, const struct named_cell *cell,
		       const char *unit_name, int64_t *ns, struct error *error)
{
	const struct unit *unit = find_unit(unit_name);
	struct decimal decimal;

	if (unit->name &&
	    decimal_parse(cell->text, unit->places, TIME_MAX_NS, &decimal)) {
		*ns = decimal.value;
		return note_mark(notation, cell, &decimal, error);
	}
	if (!decimal_is_number(cell->text)) {
		error_key(error, cell->name, "expected %s from 0, got '%.60s'",
			  unit->plural, cell->text);
		return looks_grouped(cell->text) &&
		       error_hint(error, plain_numbers);
	}
	if (unit->name)
		error_key(error, cell->name, "%.60s %s is over a century",
			  cell->text, unit->plural);
	else
		error_key(error, cell->name, "the unit of %.60s is not known",
			  cell->text);
	return ask_for_unit(error);
}

static bool ask_for_iso(struct error *error)
{
	return error_hint(error, "write dates as 2024-01-31 23:59:59.5, with "
				 "a zone such as +01:00 on all or on none");
}

bool notation_ask_for_seconds(struct error *error)
{
	return error_hint(error,
			  "write dates as 2024-01-31 23:59:59.5; in a "
			  "spreadsheet, give the column the format yyyy-mm-dd "
			  "hh:mm:ss.000 before you save the original log");
}

static void note_minute(struct notation *notation, const struct moment *moment)
{
	notation->dates++;
	if (moment->has_seconds)
		return;
	if (memcmp(notation->last_minute_ns, moment->ns, sizeof(moment->ns)) ==
	    0)
		notation->tied_minutes++;
	memcpy(notation->last_minute_ns, moment->ns, sizeof(moment->ns));
}

bool notation_lacks_seconds(const struct notation *notation)
{
	return 2 * notation->tied_minutes > notation->dates;
}

static void note_second(struct notation *notation, const struct moment *moment)
{
	if (max64(moment->ns[DAY_FIRST], moment->ns[MONTH_FIRST]) %
	    NS_PER_SECOND)
		notation->is_finer_than_seconds = true;
	if (notation->is_finer_than_seconds)
		return;
	if (memcmp(notation->last_second_ns, moment->ns, sizeof(moment->ns)) ==
	    0)
		notation->tied_seconds++;
	else
		notation->new_seconds++;
	memcpy(notation->last_second_ns, moment->ns, sizeof(moment->ns));
}

void notation_note_arrival(struct notation *notation,
			   const struct moment *moment, const char *unit)
{
	if (notation->clock != CLOCK_NUMBERS)
		note_minute(notation, moment);
	else if (strcmp(unit, "s") != 0)
		notation->is_finer_than_seconds = true;
	note_second(notation, moment);
}

/*
 * A few bursts may be meant as written. A tenth of ties is enough, as a log in
 * the order of its replies has few.
 */
bool notation_lacks_fractions(const struct notation *notation)
{
	return !notation->is_finer_than_seconds &&
	       notation->new_seconds >= 30 &&
	       10 * notation->tied_seconds >= notation->new_seconds;
}

static bool note_clock(struct notation *notation, const struct named_cell *cell,
		       enum clock_kind clock, struct error *error)
{
	static const char *const kinds[] = {
		[CLOCK_NUMBERS] = "a number",
		[CLOCK_LOCAL_DATES] = "a date without a zone",
		[CLOCK_ZONED_DATES] = "a date with a zone",
	};

	if (!notation->clock)
		notation->clock = clock;
	if (notation->clock == clock)
		return true;
	error_key(error, cell->name, "'%.60s' is %s, and the first time is %s",
		  cell->text, kinds[clock], kinds[notation->clock]);
	return error_hint(error, "write all the times on one clock");
}

/*
 * Records what a date shows about the order of day and month. No doubt arises
 * while the two readings of every date stay equally far apart, since both then
 * give the same gaps between requests.
 */
static bool note_order(struct notation *notation, const struct named_cell *cell,
		       const struct moment *moment, struct error *error)
{
	int64_t apart_ns = moment->ns[DAY_FIRST] - moment->ns[MONTH_FIRST];

	for (size_t order = 0; order < DATE_ORDERS; order++)
		notation->ruled_out[order] |= moment->ns[order] == UNSET;
	if (notation->ruled_out[DAY_FIRST] &&
	    notation->ruled_out[MONTH_FIRST]) {
		error_key(error, cell->name,
			  "'%s' has its day and month in another order than an "
			  "earlier date",
			  cell->text);
		return ask_for_iso(error);
	}
	if (!notation->clock)
		notation->orders_apart_ns = apart_ns;
	if (apart_ns != notation->orders_apart_ns &&
	    !notation->doubtful_date.kind) {
		error_key(&notation->doubtful_date, cell->name,
			  "'%s' is ambiguous: no date shows whether the day or "
			  "the month comes first",
			  cell->text);
		ask_for_iso(&notation->doubtful_date);
		input_locate(notation->input, &notation->doubtful_date);
	}
	return true;
}

bool notation_moment(struct notation *notation, const struct named_cell *cell,
		     const char *unit, struct moment *moment,
		     struct error *error)
{
	if (calendar_parse(cell->text, moment))
		return note_order(notation, cell, moment, error) &&
		       note_clock(notation, cell,
				  moment->zoned ? CLOCK_ZONED_DATES
						: CLOCK_LOCAL_DATES,
				  error);
	if (!decimal_is_number(cell->text) && !looks_grouped(cell->text)) {
		error_key(error, cell->name,
			  "expected %s from 0, or a date, got '%.60s'",
			  find_unit(unit)->plural, cell->text);
		return notation_ask_for_seconds(error);
	}
	if (!note_clock(notation, cell, CLOCK_NUMBERS, error) ||
	    !notation_duration(notation, cell, unit, &moment->ns[DAY_FIRST],
			       error))
		return false;
	moment->ns[MONTH_FIRST] = moment->ns[DAY_FIRST];
	return true;
}

bool notation_settle(const struct notation *notation, enum date_order *order,
		     struct error *error)
{
	const bool *ruled_out = notation->ruled_out;

	*order = ruled_out[DAY_FIRST] ? MONTH_FIRST : DAY_FIRST;
	if (notation->doubtful_number.kind && !notation->mark_is_sure)
		*error = notation->doubtful_number;
	else if (notation->doubtful_date.kind && !ruled_out[DAY_FIRST] &&
		 !ruled_out[MONTH_FIRST])
		*error = notation->doubtful_date;
	else
		return true;
	return false;
}
