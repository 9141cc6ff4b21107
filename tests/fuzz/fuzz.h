/*
 * This header declares what the fuzz targets share. A target is one file that
 * defines fuzz(), and feeds arbitrary bytes to one of aisim's readers. It runs
 * under libFuzzer, or with rerun.c under any compiler. AISIM_PATH must name the
 * share folder, and every path given must be absolute. A target may refuse its
 * input; a fault of any other kind must abort.
 */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdint.h>

#include "base/invariant.h"
#include "base/number.h"
#include "compile/compile.h"

/* The file that holds the current input, in a temporary working folder. */
#define INPUT "input"

/* Initialises a struct setting, as if --set had given this key this text. */
#define SET(path, text)                                            \
	{                                                          \
		&(struct option){ "--set", .key = (path) }, (text) \
	}

/*
 * Runs the target on one input. A NUL follows the text, and the file INPUT
 * holds it too.
 */
void fuzz(const char *text, size_t length);

/* libFuzzer's entry point, which writes INPUT and calls fuzz(). */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes a file in the working folder, which must be left with no subfolders.
 */
void fuzz_write(const char *name, const char *text, size_t length);

/*
 * Checks the outcome of a call, and returns ok. It aborts if a refusal lacks a
 * status or a message.
 */
bool fuzz_verdict(bool ok, const struct error *error);

/* Opens a scratch output, which the caller ends with output_discard(). */
struct output *fuzz_output(void);

/*
 * Reads back the records written to a scratch output, and aborts unless the
 * next command of the pipeline would accept them.
 */
void fuzz_read_back(struct output *output);

/* Scores a file, and draws the reports in a format that the number picks. */
void fuzz_score(const char *path, size_t number);

/* Does what aisim-compile does with these options, and drops its output. */
void fuzz_compile(const struct compile_options *options);

#endif
