/*
 * This module records the flags of one command that its clients depend on (see
 * backend/api/api_flags.h). arguments.c shows it each flag, and once all
 * commands are read, api_keep.h makes the key engine.api of the records. No
 * secret's value is recorded.
 */
#ifndef COMPILE_FROM_LAUNCH_API_READ_H
#define COMPILE_FROM_LAUNCH_API_READ_H

#include "backend/api/api_flags.h"
#include "compile/launch/invocation.h"

/* One value of a flag. */
struct api_item {
	const char *text; /* NULL if it must not be copied */
	struct api_item *next;
};

/* What one command says of one flag. It lives in the invocation's arena. */
struct api_setting {
	const struct api_flag *flag;
	bool is_on; /* false if the command turns it off, or leaves it empty */
	struct api_item *first, *last; /* its values, in order */
	const char *template;	       /* a chat template's text, or NULL */
	struct api_setting *next;
};

/*
 * Records a flag or a variable in a server's or a router's invocation, if
 * clients depend on it. `values` are the `count` words that were given for it,
 * whose texts must live in the invocation's arena. `files` maps the paths of
 * the deployment's own files to their texts, and may be NULL.
 */
void api_read_flag(struct invocation *invocation, const char *name,
		   const struct word *values, size_t count,
		   const json_t *files);

/* The same for each member of an options file, which flags override. */
void api_read_options(struct invocation *invocation, const json_t *options,
		      const json_t *files);

/*
 * Records what a server's environment says of an API key without giving one:
 * that the key is passed in from outside, or may be among unseen variables.
 */
void api_read_scope(struct invocation *invocation, const struct scope *scope);

/*
 * Records for a list of invocations that the text which they were read from
 * speaks of an API key, if it does. The key may then depend on the caller's
 * environment, as in ${KEY:+--api-key $KEY}.
 */
void api_read_text(struct invocation *list, const char *text);

/* Returns what an invocation says of a flag, or NULL if it says nothing. */
struct api_setting *api_setting_find(const struct invocation *invocation,
				     const struct api_flag *flag);

/*
 * Returns the text of a flag's value, or NULL if it must not be copied: it is
 * unknown, too long, a secret, or a URL or JSON that may hold a password.
 */
const char *api_copiable(const struct api_flag *flag, struct word value);

#endif
