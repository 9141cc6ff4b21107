/* In place of libFuzzer: gives a target the files that are named, in turn. */
#include <stdio.h>

#include "fuzz.h"

int main(int argc, char **argv)
{
	INVARIANT(argc > 1);
	for (int i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "r");
		static uint8_t data[1 << 20];

		INVARIANT(file);

		size_t size = fread(data, 1, sizeof(data), file);

		INVARIANT(feof(file));
		fclose(file);
		fprintf(stderr, "%s\n", argv[i]);
		LLVMFuzzerTestOneInput(data, size);
	}
	return EXIT_SUCCESS;
}
