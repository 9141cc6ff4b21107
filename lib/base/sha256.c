#include "base/sha256.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
	BLOCK_BYTES = 64,
	ROUNDS = 64,
	STATE_WORDS = 8
};

/* The fractions of the cube roots of the first primes. */
static const uint32_t round_constants[ROUNDS] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1,
	0x923f82a4, 0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3,
	0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
	0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
	0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147,
	0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
	0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
	0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
	0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208,
	0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2
};

static uint32_t rotate(uint32_t word, int bits)
{
	return word >> bits | word << (32 - bits);
}

static void expand(uint32_t *w, const unsigned char *block)
{
	for (size_t i = 0; i < 16; i++, block += 4)
		w[i] = (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 |
		       (uint32_t)block[2] << 8 | block[3];
	for (size_t i = 16; i < ROUNDS; i++)
		w[i] = w[i - 16] + w[i - 7] +
		       (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^
			w[i - 15] >> 3) +
		       (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^
			w[i - 2] >> 10);
}

static void absorb(uint32_t *state, const unsigned char *block)
{
	uint32_t w[ROUNDS];
	uint32_t v[STATE_WORDS];

	expand(w, block);
	memcpy(v, state, sizeof(v));
	for (size_t i = 0; i < ROUNDS; i++) {
		uint32_t choice = (v[4] & v[5]) ^ (~v[4] & v[6]);
		uint32_t majority =
			(v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]);
		uint32_t sum =
			v[7] + choice + round_constants[i] + w[i] +
			(rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25));
		uint32_t head =
			sum + majority +
			(rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22));

		memmove(v + 1, v, sizeof(v) - sizeof(*v));
		v[0] = head;
		v[4] += sum;
	}
	for (size_t i = 0; i < STATE_WORDS; i++)
		state[i] += v[i];
}

struct sha256 sha256_of(const char *data, size_t size)
{
	uint32_t state[STATE_WORDS] = { 0x6a09e667, 0xbb67ae85, 0x3c6ef372,
					0xa54ff53a, 0x510e527f, 0x9b05688c,
					0x1f83d9ab, 0x5be0cd19 };
	unsigned char tail[2 * BLOCK_BYTES] = { 0 };
	size_t rest = size % BLOCK_BYTES;
	size_t padded = rest + 9 <= BLOCK_BYTES ? BLOCK_BYTES : sizeof(tail);
	struct sha256 digest;

	for (size_t at = 0; at < size - rest; at += BLOCK_BYTES)
		absorb(state, (const unsigned char *)data + at);
	memcpy(tail, data + size - rest, rest);
	tail[rest] = 0x80;
	for (size_t i = 0; i < 8; i++)
		tail[padded - 1 - i] =
			(unsigned char)((uint64_t)size * 8 >> 8 * i);
	for (size_t at = 0; at < padded; at += BLOCK_BYTES)
		absorb(state, tail + at);
	for (size_t i = 0; i < STATE_WORDS; i++)
		snprintf(digest.hex + 8 * i, 9, "%08" PRIx32, state[i]);
	return digest;
}
