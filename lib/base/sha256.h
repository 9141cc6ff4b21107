/* SHA-256 (FIPS 180-4), for names that other tools compute too. */
#ifndef BASE_SHA256_H
#define BASE_SHA256_H

#include <stddef.h>

struct sha256 {
	char hex[65];
};

struct sha256 sha256_of(const char *data, size_t size);

#endif
