#include "base/sha256.h"

#include <sha2.h>

struct sha256 sha256_of(const char *data, size_t size)
{
	struct sha256 digest;

	SHA256Data((const uint8_t *)data, size, digest.hex);
	return digest;
}
