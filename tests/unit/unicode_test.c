/* Checks unicode_to_utf8() against the C library's iconv(). */
#include <iconv.h>
#include <string.h>

#include "base/random.h"
#include "check.h"
#include "io/unicode.h"

enum {
	UNITS = 4
};

/* The ends of each length of UTF-8, of the surrogates, and of Unicode. */
static const uint32_t edges[] = { 0,	   0x7f,     0x80,    0x7ff,  0x800,
				  0x20ac,  0xd7ff,   0xd800,  0xd83d, 0xdbff,
				  0xdc00,  0xde00,   0xdfff,  0xe000, 0xffff,
				  0x10000, 0x10ffff, 0x110000 };

static void draw_text(struct unicode_encoding encoding, struct random *random,
		      char *text)
{
	for (int unit = 0; unit < UNITS; unit++) {
		uint32_t code = edges[random_between(
			random, 0, sizeof(edges) / sizeof(*edges) - 1)];

		for (size_t i = 0; i < encoding.unit_bytes; i++) {
			size_t byte = encoding.big_endian
					      ? encoding.unit_bytes - 1 - i
					      : i;

			*text++ = (char)(code >> 8 * byte);
		}
	}
}

static void compare(struct unicode_encoding encoding, iconv_t reference,
		    char *text)
{
	size_t size = UNITS * encoding.unit_bytes;
	struct buffer coded = { 0 }, utf8 = { 0 };
	size_t offset = 0;

	/* A byte at a time, so that every character is split. */
	for (size_t i = 0; i < size; i++) {
		buffer_add(&coded, text + i, 1);
		if (!unicode_to_utf8(encoding, &coded, &offset, &utf8))
			break;
	}

	char expected[4 * UNITS], *end = expected;
	size_t left = size, room = sizeof(expected);

	iconv(reference, &text, &left, &end, &room);
	CHECK(offset == size - left);
	CHECK(utf8.length == (size_t)(end - expected));
	CHECK(memcmp(buffer_string(&utf8), expected, utf8.length) == 0);
	buffer_release(&coded);
	buffer_release(&utf8);
}

static void try_encoding(const char *name, size_t unit_bytes, bool big_endian)
{
	struct unicode_encoding encoding = { .unit_bytes = unit_bytes,
					     .big_endian = big_endian };
	struct random random = random_stream(1, 0);
	iconv_t reference = iconv_open("UTF-8", name);
	char text[4 * UNITS];

	for (int round = 0; round < 5000; round++) {
		SUBJECT("%s, round %d", name, round);
		draw_text(encoding, &random, text);
		compare(encoding, reference, text);
	}
	iconv_close(reference);
}

int main(void)
{
	try_encoding("UTF-16LE", 2, false);
	try_encoding("UTF-16BE", 2, true);
	try_encoding("UTF-32LE", 4, false);
	try_encoding("UTF-32BE", 4, true);
	return EXIT_SUCCESS;
}
