#include "io/unicode.h"

#include <stdint.h>

/* UTF-16 writes a character past 0xffff as a high and a low surrogate. */
enum {
	HIGH_SURROGATE = 0xd800,
	LOW_SURROGATE = 0xdc00,
	SURROGATE_BITS = 10,
	FIRST_PAIRED = 0x10000,
	LAST_CHARACTER = 0x10ffff
};

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
	return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

static uint32_t read_unit(struct unicode_encoding encoding, const char *bytes)
{
	uint32_t unit = 0;

	for (size_t i = 0; i < encoding.unit_bytes; i++) {
		size_t at =
			encoding.big_endian ? i : encoding.unit_bytes - 1 - i;

		unit = unit << 8 | (unsigned char)bytes[at];
	}
	return unit;
}

static void add_utf8(struct buffer *utf8, uint32_t code)
{
	static const unsigned char first_marks[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int last = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	unsigned char bytes[4];

	for (int i = last; i > 0; i--) {
		bytes[i] = (unsigned char)(0x80 | (code & 0x3f));
		code >>= 6;
	}
	bytes[0] = (unsigned char)(first_marks[last] | code);
	buffer_add(utf8, bytes, (size_t)last + 1);
}

bool unicode_to_utf8(struct unicode_encoding encoding,
		     const struct buffer *coded, size_t *offset,
		     struct buffer *utf8)
{
	while (coded->length - *offset >= encoding.unit_bytes) {
		const char *bytes = coded->data + *offset;
		size_t size = encoding.unit_bytes;
		uint32_t code = read_unit(encoding, bytes);

		if (size == 2 && is_surrogate(code, HIGH_SURROGATE)) {
			size = 4;
			if (coded->length - *offset < size)
				break;

			uint32_t low = read_unit(encoding, bytes + 2);

			if (!is_surrogate(low, LOW_SURROGATE))
				return false;
			code = FIRST_PAIRED +
			       ((code - HIGH_SURROGATE) << SURROGATE_BITS) +
			       (low - LOW_SURROGATE);
		}
		if (code > LAST_CHARACTER ||
		    is_surrogate(code, HIGH_SURROGATE) ||
		    is_surrogate(code, LOW_SURROGATE))
			return false;
		add_utf8(utf8, code);
		*offset += size;
	}
	return true;
}
