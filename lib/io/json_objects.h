/*
 * This module hands out the JSON objects of a file one at a time, each as one
 * line of text, however they were saved: as JSON lines, indented, as one list,
 * or as a page of an API's reply, which starts {"data": [. It checks only where
 * they start and end, and the caller parses them.
 */
#ifndef IO_JSON_OBJECTS_H
#define IO_JSON_OBJECTS_H

#include "base/buffer.h"
#include "io/input.h"

/* All zeros may be released. Only is_document is public. */
struct json_objects {
	bool is_document; /* the objects are not simply one on each line */

	struct input *input;
	const char *at;	      /* the rest of the input's present line */
	struct buffer object; /* the latest, with its lines joined */
	bool unread;	      /* the next call returns that object again */
	bool in_list, in_page;
};

/* Returns whether a text starts a list of objects, or is only its bracket. */
bool json_opens_list(const char *text);

/*
 * Starts at first, the line that the input has just returned. If the file is
 * JSON lines, that line counts as the first object, and it returns false.
 * Otherwise it returns true, and json_objects_next() gives the first.
 */
bool json_objects_start(struct json_objects *objects, struct input *input,
			struct line first);

/*
 * Reads the next object, which is valid until the next call. The input's line
 * number is then that of its end. The caller adds the file to an error.
 */
enum read_result json_objects_next(struct json_objects *objects,
				   struct line *object, struct error *error);

/* Makes the next json_objects_next() return the last object again. */
void json_objects_unread(struct json_objects *objects);

/* Frees the reader's memory. The input stays open. */
void json_objects_release(struct json_objects *objects);

#endif
