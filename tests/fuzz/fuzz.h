/*
 * A target is one file that defines fuzz(). It runs under libFuzzer, or with
 * rerun.c under any compiler. AISIM_PATH must name the share folder, and every
 * path must be a full one. Refusing an input is fine; a fault of any other kind
 * must abort.
 */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdint.h>

#include "base/invariant.h"
#include "base/number.h"
#include "compile/compile.h"

/* A file in the working folder, which is a temporary one. */
#define INPUT "input"

/* A struct setting, as an option that sets this key gives it. */
#define SET(path, text)                                            \
	{                                                          \
		&(struct option){ "--set", .key = (path) }, (text) \
	}

/* INPUT holds the text too. A NUL follows it. */
void fuzz(const char *text, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes a file in the working folder, which must have no subfolders. */
void fuzz_write(const char *name, const char *text, size_t length);

/* Takes what a call returned: a refusal must have a status and a message. */
bool fuzz_verdict(bool ok, const struct error *error);

/* For output_discard(), once it has been written to. */
struct output *fuzz_output(void);

/* The records that one filter has written must be fit for the next to read. */
void fuzz_read_back(struct output *output);

/* Scores a file, and draws the reports in a format that the number picks. */
void fuzz_score(const char *path, size_t number);

/* As aisim-compile, with what it writes thrown away. */
void fuzz_compile(const struct compile_options *options);

#endif
