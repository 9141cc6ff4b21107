/*
 * Decimal digits, eight at a time in one 64-bit word, without a branch for
 * each. The first character of the text is the word's lowest byte.
 */
#ifndef RECORD_FLAT_DIGITS_H
#define RECORD_FLAT_DIGITS_H

#include <stdint.h>
#include <string.h>

#define EVERY_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

static inline uint64_t word_in_text_order(uint64_t word)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	return __builtin_bswap64(word);
#else
	return word;
#endif
}

static inline uint64_t word_load(const char *text)
{
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	return word_in_text_order(word);
}

static inline void word_store(char *text, uint64_t word)
{
	word = word_in_text_order(word);
	memcpy(text, &word, sizeof(word));
}

/*
 * The eight digits of a value below 10^8, as bytes from 0 to 9. Each step
 * halves every group at once, dividing by a multiplication that is exact in its
 * range.
 */
static inline uint64_t digits_of(uint64_t value)
{
	uint64_t fours = value / 10000 | value % 10000 << 32;
	uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);

	return tens | (twos - 10 * tens) << 8;
}

/* The inverse of digits_of(). */
static inline uint64_t digits_value(uint64_t digits)
{
	uint64_t twos =
		(digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
	uint64_t fours =
		(twos * 100 + (twos >> 16)) & UINT64_C(0x0000ffff0000ffff);

	return (fours * 10000 + (fours >> 32)) & UINT32_MAX;
}

/* Turns digits from 0 to 9 into characters, and back. */
static inline uint64_t digits_toggle(uint64_t word)
{
	return word ^ EVERY_BYTE('0');
}

/* How many bytes from the start are digits from 0 to 9. */
static inline int digits_leading(uint64_t digits)
{
	uint64_t above_nine =
		((digits + EVERY_BYTE(0x80 - 10)) | digits) & EVERY_BYTE(0x80);

	return above_nine ? __builtin_ctzll(above_nine) / 8 : 8;
}

#endif
