/*
 * These functions read text eight characters at a time, in one 64-bit word,
 * with no branch for each. They make request and result lines (flat.h) fast to
 * read. In such a word, the first character of the text is the lowest byte, on
 * any machine.
 */
#ifndef RECORD_FLAT_DIGITS_H
#define RECORD_FLAT_DIGITS_H

#include <stdint.h>
#include <string.h>

/* Gives a word that has this value in each of its eight bytes. */
#define EVERY_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Converts a word between the machine's byte order and that of the text. */
static inline uint64_t word_in_text_order(uint64_t word)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	return __builtin_bswap64(word);
#else
	return word;
#endif
}

/* Returns eight bytes of text as a word. All eight must be readable. */
static inline uint64_t word_load(const char *text)
{
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	return word_in_text_order(word);
}

/* Returns how many of a word's bytes are this character. */
static inline size_t word_count(uint64_t word, char wanted)
{
	uint64_t differences = word ^ EVERY_BYTE((unsigned char)wanted);
	/* The top bit of each byte is set unless the whole byte is 0. */
	uint64_t others =
		((differences & EVERY_BYTE(0x7f)) + EVERY_BYTE(0x7f)) |
		differences;

	/* The product's top byte is the sum of all eight. */
	return (~others >> 7 & EVERY_BYTE(1)) * EVERY_BYTE(1) >> 56;
}

/* Returns the value of eight digits from 0 to 9. */
static inline uint64_t digits_value(uint64_t digits)
{
	uint64_t twos =
		(digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
	uint64_t fours =
		(twos * 100 + (twos >> 16)) & UINT64_C(0x0000ffff0000ffff);

	return (fours * 10000 + (fours >> 32)) & UINT32_MAX;
}

/* Turns bytes from 0 to 9 into the characters '0' to '9', or back again. */
static inline uint64_t digits_toggle(uint64_t word)
{
	return word ^ EVERY_BYTE('0');
}

/* Returns how many of a word's first bytes are from 0 to 9, up to all eight. */
static inline int digits_leading(uint64_t digits)
{
	uint64_t above_nine =
		((digits + EVERY_BYTE(0x80 - 10)) | digits) & EVERY_BYTE(0x80);

	return above_nine ? __builtin_ctzll(above_nine) / 8 : 8;
}

#endif
