/*
 * What went wrong, where, and the cure. The code that finds a fault sets the
 * message; its callers add the key and the place as they unwind. Every setter
 * returns false, so that a failing function can return it.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

enum status {
	STATUS_OK,
	STATUS_FAILED,	  /* the run failed, or nothing completed */
	STATUS_BAD_INPUT, /* usage, YAML or records */
};

/* All zeros is no error. The texts are copies: an error outlives its parser. */
struct error {
	enum status status;
	char file[1024];
	size_t line; /* from 1; 0 when unknown */
	char key[256];
	char message[1024];
	char hint[1024];
};

#define ERROR_FORMAT(n) __attribute__((format(printf, n, (n) + 1)))

/* Each of these three starts a new error. The first two mean bad input. */
bool error_set(struct error *error, const char *format, ...) ERROR_FORMAT(2);
bool error_key(struct error *error, const char *key, const char *format, ...)
	ERROR_FORMAT(3);
bool error_fail(struct error *error, const char *format, ...) ERROR_FORMAT(2);

bool error_hint(struct error *error, const char *format, ...) ERROR_FORMAT(2);

/* Puts a key, or a list index, in front of the error's key. */
bool error_under(struct error *error, const char *key);
bool error_under_index(struct error *error, size_t index);

/* Gives the error a place, unless it has one. */
bool error_at(struct error *error, const char *file, size_t line);

/* Prints to standard error, and returns the exit status. */
int error_print(const struct error *error, const char *program);

#endif
