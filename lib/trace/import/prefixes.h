/*
 * This module finds the starts of prompts that earlier requests also had, and
 * that a prefix cache could therefore supply. A prompt is compared piece by
 * piece: first its images, by their ids, and then the blocks of text that its
 * hash ids name. Nothing repeats behind an image that has no id.
 */
#ifndef TRACE_IMPORT_PREFIXES_H
#define TRACE_IMPORT_PREFIXES_H

#include "base/alloc.h"
#include "base/hash.h"
#include "record/request.h"

/* One piece of a prompt that earlier prompts had, behind the same pieces. */
struct repeat {
	int64_t tokens; /* of a block of text; 0 for an image */
	const struct image_record *image; /* NULL for text */
	int64_t uses;			  /* how many earlier requests had it */
	int64_t distance; /* requests since the last that had it, from 1 */
};

/* The prompts seen so far. All zeros is a set that has seen none. */
struct prefixes {
	/* The pieces that the latest request repeats, in the prompt's order. */
	VECTOR(struct repeat) repeats;

	/* The other members are private. */
	struct hash_table table;
	struct arena nodes;
	int64_t requests;
};

/*
 * Remembers a request's prompt, and sets prefixes->repeats, which points into
 * the request. A turn that extends a conversation repeats nothing here, as its
 * record holds only what it adds.
 */
void prefixes_add(struct prefixes *prefixes,
		  const struct request_record *request);

/* Frees the set's memory, but not the struct. */
void prefixes_release(struct prefixes *prefixes);

#endif
