/* Benchmark clients' results, and the scores of quality that go with them. */
#include "fuzz.h"
#include "score/measured/quality.h"

void fuzz(const char *text, size_t length)
{
	struct quality quality;
	struct error error = { 0 };

	(void)text;
	fuzz_verdict(quality_read(&quality, INPUT, &error), &error);
	fuzz_score(INPUT, length);
}
