/* Checks the fast JSON scanner and number writer against jansson and printf. */
#include <string.h>

#include "base/random.h"
#include "check.h"
#include "io/json.h"

static void check_real(double value)
{
	struct buffer ours = { 0 };
	char text[32];

	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	json_write_real(&ours, value);
	SUBJECT("%a is %s, not %s", value, text, buffer_string(&ours));
	CHECK(strcmp(ours.data, text) == 0);

	json_t *read = json_scan(ours.data, ours.length);

	CHECK(read && json_number_value(read) == value);
	json_decref(read);
	buffer_release(&ours);
}

static void check_reals(struct random *random)
{
	for (int i = 0; i < 50000; i++) {
		double power = pow(10, (double)random_between(random, -7, 16));
		double value = (random_unit(random) + 0.01) * power;

		check_real(value);
		check_real(-value);
		check_real((floor(value * 1000) + 1) / 1000);
		check_real(nextafter(power, i % 2 ? 0 : INFINITY));
		check_real(ldexp((double)random_between(random, 1, 100000),
				 -(int)random_between(random, 0, 30)));
	}
}

/* Up to 19 digits are divided in integers. From 2^53 + 1, odd ones are ties. */
static void check_long_decimals(struct random *random)
{
	for (int i = 0; i < 50000; i++) {
		char digits[24], text[32];
		int64_t most = i % 2 ? INT64_MAX / 2 : INT64_C(1) << 54;
		int length =
			snprintf(digits, sizeof(digits), "%lld%s",
				 (long long)random_between(random, 10, most),
				 i % 2 ? "" : "0");
		int whole = i % 2 ? (int)random_between(random, 1, length - 1)
				  : length - 1;
		double real;

		length = snprintf(text, sizeof(text), "%.*s.%s", whole, digits,
				  digits + whole);
		SUBJECT("%s", text);
		CHECK(json_scan_real(text, text + length, &real) ==
		      text + length);
		CHECK(real == strtod(text, NULL));
	}
}

static const char *skip_list(const char *text)
{
	return *text == '[' ? strchr(text, ']') + 1 : NULL;
}

static void check_verbatim(void)
{
	static const char text[] =
		"{\"a\":{\"k\":[1.0, 2]},\"k\":3.0,\"kk\":[4.0]}";
	static const struct json_keeper keepers[] = {
		{ .key = "k", .skip = skip_list }, { .key = NULL }
	};
	struct error error;
	struct buffer line = { 0 }, sorted = { 0 };
	json_t *value = json_parse_keeping(text, strlen(text), keepers, &error);
	json_t *list = json_expand(json_at(value, "a.k"), &error);

	SUBJECT("%s", text);
	json_write(&line, value, JSON_LINE);
	json_write(&sorted, value, JSON_SORTED);
	CHECK(strcmp(buffer_string(&line),
		     "{\"a\":{\"k\":[1.0, 2]},\"k\":3,\"kk\":[4]}") == 0);
	CHECK(strcmp(buffer_string(&sorted),
		     "{\"a\":{\"k\":[1,2]},\"k\":3,\"kk\":[4]}") == 0);
	CHECK(json_array_size(list) == 2);

	json_t *latin =
		json_string_nocheck("\xfe[1]"); /* as a file's name may be */

	CHECK(!json_verbatim_text(latin, &(size_t){ 0 }));
	json_decref(latin);
	buffer_release(&line);
	buffer_release(&sorted);
	json_decref(list);
	json_decref(value);
}

/* Returns whether the scanner took it. The copy has no end mark to lean on. */
static bool check_text(const char *text, size_t length)
{
	char *copy = memcpy(xmalloc(length), text, length);
	json_t *ours = json_scan(copy, length);
	json_t *theirs = json_loadb(
		text, length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
	bool taken = ours;

	SUBJECT("%.*s", (int)length, text);
	CHECK(!ours || json_equal(ours, theirs));
	json_decref(ours);
	json_decref(theirs);
	free(copy);
	return taken;
}

static void check_damaged_lines(struct random *random)
{
	static const char line[] = "{\"a\":[0,-12,0.5,-3.25,1e-07,2.5e+20,0."
				   "30000000000000004,922337203685477580],"
				   "\"b\":{\"a\":true,\"b\":false,\"e\":null,"
				   "\"\":{}}, \"e\" :\n[[ ], \"x y\",\t"
				   "\"\\\"\\u00e9\xc3\xa9\\n\", 1]}";
	static const char damage[] = "0019-+.eEab,:\"{}[]\\ \n\xc3";
	int taken = 0;

	CHECK(check_text(line, strlen(line)));
	for (size_t length = 0; length < strlen(line); length++)
		CHECK(!check_text(line, length));
	for (int i = 0; i < 50000; i++) {
		char text[sizeof(line)];

		memcpy(text, line, sizeof(line));
		for (int hits = 0; hits <= i % 3; hits++)
			text[random_between(random, 0, sizeof(line) - 2)] =
				damage[random_between(random, 0,
						      sizeof(damage) - 1)];
		taken += check_text(text, strlen(line));
	}
	CHECK(taken > 1000);
}

/* 2^63 - 1 is the last integer, and 2^64 + 1 must not wrap round to 1. */
static void check_wide_integers(void)
{
	static const char text[] =
		" [9223372036854775807, 9223372036854775808, "
		"18446744073709551617]\r\n";
	json_t *ours = json_scan_python(text, strlen(text), NULL, NULL);
	json_t *expected =
		json_pack("[Iss]", (json_int_t)INT64_MAX, "9223372036854775808",
			  "18446744073709551617");

	SUBJECT("%s", text);
	CHECK(json_equal(ours, expected));
	CHECK(!json_scan(text, strlen(text)));
	json_decref(ours);
	json_decref(expected);
}

static json_t *parse_with_ids(const char *text)
{
	struct error error;

	SUBJECT("%s", text);
	return json_parse_ids(text, strlen(text), "ids", &error);
}

static void check_packed_ids(void)
{
	static const uint64_t expected[] = { 0, 255, UINT64_MAX };
	json_t *value = parse_with_ids(
		"{\"id\": [1], \"idss\": [1], "
		"\"in\": {\"ids\": [ 0,255 , 18446744073709551615 ]}}");
	size_t count = 0;
	const void *ids = json_packed_ids(json_at(value, "in.ids"), &count);

	CHECK(ids && count == 3);
	CHECK(memcmp(ids, expected, sizeof(expected)) == 0);
	CHECK(strcmp(json_show(json_at(value, "in.ids")).text, "a list") == 0);
	CHECK(json_is_array(json_at(value, "id")));
	CHECK(json_is_array(json_at(value, "idss")));
	json_decref(value);
}

/* What is not a list of ids is parsed, or refused, as under any other key. */
static void check_unpacked_values(void)
{
	static const char *const texts[] = {
		"{\"ids\": []}",
		"{\"ids\": 1}",
		"{\"ids\": \"\\u00ff\"}",
		"{\"ids\": \"\xff\"}",
		"{\"ids\": [1, -2]}",
		"{\"ids\": [1, 2.0]}",
		"{\"ids\": [1, 02]}",
		"{\"ids\": [1, 2,]}",
		"{\"ids\": [1 2]}",
		"{\"ids\": [1, 2",
		"{\"ids\": [18446744073709551616]}",
		"{\"ids\": [100000000000000000000]}",
	};

	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
		struct error error;
		json_t *ours = parse_with_ids(texts[i]);
		json_t *plain =
			json_parse_python(texts[i], strlen(texts[i]), &error);

		CHECK(plain ? json_equal(ours, plain) : !ours);
		json_decref(ours);
		json_decref(plain);
	}
}

int main(void)
{
	struct random random = random_stream(1, 0);

	check_reals(&random);
	check_damaged_lines(&random);
	check_long_decimals(&random);
	check_verbatim();
	check_wide_integers();
	check_packed_ids();
	check_unpacked_values();
	return 0;
}
