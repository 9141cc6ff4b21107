/*
 * Beside libFuzzer's own changes to bytes, which mostly break the syntax: a
 * number is put at the edge of some range, and the rest is left sound.
 */
#include <ctype.h>

#include "base/random.h"
#include "fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room,
			       unsigned seed);

static const char edges[] =
	"0 0 1 1 2 3 7 -1 0.5 256 1024 10000 65536 1000000 100000000 "
	"1000000000 2147483647 4294967296 4000000000000 1000000000000000 "
	"9223372036854775807 18446744073709551616 1e-06 1e-300 5e-324 1e+30 "
	"1.7e+308 null nan inf [] {} \"\" ";

static bool in_number(uint8_t c)
{
	return isdigit(c) || c == '.';
}

/* Finds the next digit that follows one of these bytes, or returns size. */
static size_t next_number(const uint8_t *data, size_t size, size_t at,
			  const char *after)
{
	while (at < size &&
	       !(isdigit(data[at]) && at && strchr(after, data[at - 1])))
		at++;
	return at;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room,
			       unsigned seed)
{
	struct random random = random_stream(seed, 0);
	/* Long lists must not take all the changes from the keys. */
	size_t start = next_number(
		data, size, (size_t)random_between(&random, 0, (int64_t)size),
		random_between(&random, 0, 1) ? " :=" : " :=\t\n,[");
	const char *edge = edges;

	if (start == size || random_between(&random, 0, 2) == 0)
		return LLVMFuzzerMutate(data, size, room);
	for (int64_t i = 0, n = 0; edges[i]; i++)
		if ((!i || edges[i - 1] == ' ') &&
		    random_between(&random, 0, n++) == 0)
			edge = edges + i;

	size_t length = strcspn(edge, " "), end = start;

	while (end < size && in_number(data[end]))
		end++;
	if (start + length + size - end > room)
		return size;
	memmove(data + start + length, data + end, size - end);
	memcpy(data + start, edge, length);
	return start + length + size - end;
}
