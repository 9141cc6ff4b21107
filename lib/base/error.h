/*
 * An error says what went wrong, where, and what cures it. Library code fills
 * one in and returns false; only a command prints it. A function that returns
 * true leaves the error unset.
 *
 * The code that finds a fault sets the kind and the message. Its callers add
 * the key and the place as they unwind. Every setter returns false, so that a
 * failing function can end with "return error_set(...)".
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

/* The exit status of a command. */
enum status {
	STATUS_OK,
	STATUS_FAILED,	  /* the run failed, or nothing completed */
	STATUS_BAD_INPUT, /* usage, YAML or records */
};

/* Code that must tell errors apart tests the kind, and never the text. */
enum error_kind {
	ERROR_NONE,
	ERROR_INPUT,  /* a file or a record is wrong */
	ERROR_LIMIT,  /* input is past a limit in docs/reference/limits.md */
	ERROR_USAGE,  /* an option is wrong, so no file is to blame */
	ERROR_FAILED, /* the input is valid, but the run failed */
};

/* All zeros is no error. The texts are copies: an error outlives its parser. */
struct error {
	enum error_kind kind;
	char file[1024];
	size_t line;   /* from 1; 0 when unknown */
	char key[256]; /* a dotted path in the file, or an option's name */
	char message[1024];
	char hint[1024]; /* the cure; may be empty */
};

/* Has the compiler check argument number n as a printf() format. */
#define ERROR_FORMAT(n) __attribute__((format(printf, n, (n) + 1)))

/* Starts a new error of kind ERROR_INPUT. */
bool error_set(struct error *error, const char *format, ...) ERROR_FORMAT(2);

/*
 * Starts a new error of kind ERROR_INPUT that blames a key, which is a dotted
 * path in the input, such as "engine.model".
 */
bool error_key(struct error *error, const char *key, const char *format, ...)
	ERROR_FORMAT(3);

/* Starts a new error of kind ERROR_LIMIT. */
bool error_limit(struct error *error, const char *format, ...) ERROR_FORMAT(2);

/*
 * Starts a new error of kind ERROR_USAGE that blames an option, like "--set".
 * The option is "" if the command line as a whole is at fault.
 */
bool error_option(struct error *error, const char *option, const char *format,
		  ...) ERROR_FORMAT(3);

/* Starts a new error of kind ERROR_FAILED. */
bool error_fail(struct error *error, const char *format, ...) ERROR_FORMAT(2);

/* Sets the cure of an error that has been started, in place of any other. */
bool error_hint(struct error *error, const char *format, ...) ERROR_FORMAT(2);

/*
 * These put a key, or a list index, in front of the error's key. For example,
 * "tokens" becomes "[2].tokens" and then "images[2].tokens".
 */
bool error_under(struct error *error, const char *key);
bool error_under_index(struct error *error, size_t index);

/*
 * Gives the error a file and a line, unless it has a file already. Lines count
 * from 1, and 0 means that the line is not known.
 */
bool error_at(struct error *error, const char *file, size_t line);

/* Returns the exit status for the error, or STATUS_OK if it is unset. */
enum status error_status(const struct error *error);

/*
 * Prints the error to standard error under the name of the program, and returns
 * its exit status.
 */
int error_print(const struct error *error, const char *program);

#endif
