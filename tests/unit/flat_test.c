/*
 * This tests the fast paths for request and result lines. Whatever flat_scan()
 * takes of a mutated line, jansson and flat_read() must read alike, and
 * flat_write() must spell numbers as printf() does.
 */
#include <inttypes.h>

#include <inttypes.h>

#include "base/random.h"
#include "check.h"
#include "record/flat/digits.h"
#include "record/flat/flat_value.h"
#include "record/request.h"
#include "record/result.h"

static const char *const samples[] = {
	"{\"type\":\"request\",\"id\":7,\"request_id\":\"a "
	"b\",\"session_id\":12,\"arrival_ms\":12.5,"
	"\"delay_ms\":0.000001,\"cancel_ms\":999999999.999999,\"extends\":true,"
	"\"input_tokens\":128,"
	"\"output_tokens\":0,\"images\":[{\"id\":7,\"width\":1024,\"height\":"
	"768},{\"tokens\":6}],"
	"\"hash_ids\":[0,4294967297,18446744073709551615],\"block_size\":64}",

	"{\"output_tokens\": 32, \"hash_ids\": [9223372036854775808, 1], "
	"\"type\": \"request\", "
	"\"arrival_ms\": 1700000000123.4567, \"warmup\": false, "
	"\"input_tokens\": 10000000, "
	"\"delay_ms\": 0.30000000000000004}",

	"{\"type\":\"request\",\"input_tokens\":9,\"output_tokens\":1,"
	"\"cached_tokens\":8,\"play_id\":\"p\",\"after\":[{\"id\":\"a\","
	"\"on\":\"dispatch\",\"delay_ms\":0.5},{\"id\":7}]}",

	"{\"type\":\"result\",\"id\":0,\"terminal_status\":\"rejected\","
	"\"reason\":\"why\","
	"\"arrival_time_ms\":100000000,\"first_token_ms\":80.1,\"input_"
	"length\":896,"
	"\"admission_history\":[{\"pool\":\"agg\",\"at_ms\":3,\"is_"
	"readmission\":false}]}",
};

/* Reads a line both ways. Returns whether the quick reader took it. */
static bool compare_readers(const struct flat_table *table, const char *text,
			    struct buffer *written)
{
	union {
		struct request_record request;
		struct result_record result;
	} quick, slow;
	struct arena arena = { 0 };
	struct line line = {
		.text = arena_alloc(&arena, strlen(text) + 1 + LINE_PADDING),
		.length = strlen(text),
	};

	SUBJECT("%s", text);
	memcpy((char *)line.text, text, line.length);

	bool taken = flat_scan(table, line, &quick, &arena);

	if (taken) {
		struct error error;
		struct buffer expected = { 0 };
		json_t *object =
			json_parse_line(line.text, line.length, &error);

		CHECK(object &&
		      strcmp(json_text_at(object, "type"), table->type) == 0);
		CHECK(flat_read(table, object, &slow, &arena, &error));
		written->length = 0;
		flat_write(written, table, &quick);
		flat_write(&expected, table, &slow);
		CHECK(strcmp(buffer_string(written),
			     buffer_string(&expected)) == 0);
		buffer_release(&expected);
		json_decref(object);
	}
	arena_release(&arena);
	return taken;
}

/* Deletes, inserts or replaces one random character. */
static void mutate(char *text, struct random *random)
{
	static const char alphabet[] = "0123456789 0123456789.,:\"\\{}[]-+eEtn";
	size_t length = strlen(text);
	size_t at = (size_t)random_between(random, 0, (int64_t)length - 1);
	int64_t action = random_between(random, 0, 2);

	if (action == 0) {
		memmove(text + at, text + at + 1, length - at);
		return;
	}
	if (action == 1)
		memmove(text + at + 1, text + at, length - at + 1);
	text[at] = alphabet[random_between(random, 0, sizeof(alphabet) - 2)];
}

static void test_readers_agree(const char *sample)
{
	const struct flat_table *table =
		strstr(sample, "\"result\"") ? &result_table : &request_table;
	struct random random = random_stream(1, 0);
	struct buffer written = { 0 };
	int taken = 0;

	CHECK(compare_readers(table, sample, &written));
	for (int round = 0; round < 100000; round++) {
		char text[1024];

		snprintf(text, sizeof(text), "%s", sample);
		for (int64_t i = random_between(&random, 1, 3); i > 0; i--)
			mutate(text, &random);
		if (compare_readers(table, text, &written))
			taken++;
	}
	CHECK(taken > 1000);
	buffer_release(&written);
}

static void test_own_lines_come_back_unchanged(void)
{
	struct random random = random_stream(2, 0);
	struct buffer written = { 0 };

	CHECK(compare_readers(&request_table, samples[0], &written));
	CHECK(written.length == strlen(samples[0]) + 1 &&
	      memcmp(written.data, samples[0], written.length - 1) == 0);
	for (int round = 0; round < 50000; round++) {
		int64_t id =
			random_between(&random, 0, INT64_MAX - 1) >> round % 63;
		int64_t ms =
			random_between(&random, 0, 999999999) >> round % 30;
		int64_t ns =
			2 * random_between(&random, 0, 4) + 1 +
			10 * (random_between(&random, 0, 99999) >> round % 17);
		char text[256];

		snprintf(text, sizeof(text),
			 "{\"type\":\"request\",\"id\":%" PRId64
			 ",\"arrival_ms\":%" PRId64 ".%06" PRId64
			 ",\"input_tokens\":1,\"output_tokens\":1}",
			 id, ms, ns);
		CHECK(compare_readers(&request_table, text, &written));
		CHECK(written.length == strlen(text) + 1 &&
		      memcmp(written.data, text, written.length - 1) == 0);
	}
	buffer_release(&written);
}

/*
 * The two halves of a word are converted independently, so trying every value
 * of each half covers all eight-digit values.
 */
static void test_digits(void)
{
	for (unsigned half = 0; half < 10000; half++) {
		unsigned value = half * 10000 + (9999 - half);
		char expected[16];

		snprintf(expected, sizeof(expected), "%08u", value);
		SUBJECT("%s", expected);
		CHECK_EQUAL(digits_value(digits_toggle(word_load(expected))),
			    value);
	}
}

/* Every group of three digits comes at every place, with zeros around it. */
static void test_numbers_are_written_as_by_printf(void)
{
	for (uint64_t scale = 1; scale <= 1000000000000000; scale *= 10) {
		for (uint64_t value = 0; value < 1100 * scale; value += scale) {
			char expected[32];
			char actual[COLUMN_ROOM];

			snprintf(expected, sizeof(expected), "%" PRIu64, value);
			SUBJECT("%s", expected);
			*put_unsigned(actual, value) = '\0';
			CHECK(strcmp(actual, expected) == 0);

			int length = snprintf(expected, sizeof(expected),
					      "%" PRIu64 ".%06" PRIu64,
					      value / 1000000, value % 1000000);

			while (expected[length - 1] == '0')
				length--;
			expected[length - (expected[length - 1] == '.')] = '\0';
			*put_time(actual, (int64_t)value) = '\0';
			CHECK(strcmp(actual, expected) == 0);
		}
	}
}

int main(void)
{
	for (size_t i = 0; i < COUNT_OF(samples); i++)
		test_readers_agree(samples[i]);
	test_own_lines_come_back_unchanged();
	test_digits();
	test_numbers_are_written_as_by_printf();
	return EXIT_SUCCESS;
}
