/*
 * A tier is a prefix cache outside the GPU: a host's memory, or storage. It
 * knows what it holds and what to evict, and nothing of time or of copies.
 *
 * Like the GPU's cache (radix.h) it is a tree of ranges of prompts, in whole
 * chunks, and no operation's cost depends on a number of tokens. Unlike that
 * one it may lack any range of a path, such as a prompt's head that is still on
 * the GPU. A node is then "absent", and only leads to those below it. A range
 * is "arriving" from when it is given room until its copy has ended.
 *
 * The range that was unpinned longest ago is evicted first, from its end. A pin
 * holds a node's whole path, so a prompt loses its tail before its head. For a
 * model with sliding windows or recurrent state, a range may also have the
 * window layers' KV, and the state at its end; see rank/checkpoints.h.
 */
#ifndef REPLAY_CACHE_TIER_H
#define REPLAY_CACHE_TIER_H

#include "base/alloc.h"
#include "base/list.h"
#include "pricing/offload_spec.h"
#include "replay/cache/prefix_index.h"

/* What a tier's contents take, and what a prefix needs to be of use. */
struct tier_shape {
	int64_t capacity_bytes;
	int64_t chunk; /* in tokens */
	int64_t token_bytes, window_token_bytes, state_bytes;
	int64_t window; /* the tokens before a prefix's end; 0 if it needs none
			 */
	bool needs_state;
	bool needs_next_token;		/* as in radix.h */
	enum duplicate_rule duplicates; /* for ranges that are on the GPU too */
};

/* A range of tokens, which starts where its parent ends. */
struct tier_node {
	int64_t end;
	struct tier_node *parent; /* NULL for the root */
	bool held;		  /* it takes room, so is not absent */
	bool window, state;	  /* it has these too */
	int64_t author;		  /* the worker that wrote it */

	/* The rest is private to the tier. */
	bool on_gpu;
	void *writer;	       /* while it is arriving */
	struct prompt *prompt; /* any that passes through it */
	int64_t uses;	       /* see tier_count_use() */
	/* NULL unless it has one child, and even then if it once had more. */
	struct tier_node *only_child;
	uint32_t children;
	uint32_t pins; /* its own, plus its pinned children */
	uint32_t recounted_children, recounted_pins; /* for tier_check() */
	struct hash_node by_first_chunk;
	struct link by_age; /* linked exactly while it may be evicted */
};

struct tier {
	struct tier_shape shape;
	int64_t used_bytes;
	int64_t held_tokens;
	int64_t arriving_tokens; /* a part of those */
	int64_t evicted_tokens;
	int64_t pins; /* that have not been undone */

	/* A router's index, or NULL, and the tier's number in it; see radix.h.
	 */
	struct prefix_index *holders;
	size_t number;

	/* The rest is private. */
	struct tier_node root;
	/* The nodes that are no only_child, by parent and first chunk. */
	struct hash_table siblings;
	struct link evictable;	  /* oldest first */
	struct tier_node *recent; /* the last pinned, or an ancestor of it */
	struct pool spare_nodes;
	VECTOR(struct tier_node *) path;
};

/* What a tier has of a prompt, from some position on. */
struct tier_match {
	int64_t end;	  /* of what can be read, up to the first gap */
	int64_t usable;	  /* the last position in that with a checkpoint */
	int64_t arriving; /* the tokens of the range right after end, if it is
			   */
	void *writer;	  /* of that range, or NULL */
};

/* What one tier_fill() added, or nothing if bytes is 0. */
struct tier_gain {
	int64_t from, to; /* the first new token, and where room ran out */
	int64_t bytes;
};

/* Sets up an empty tier, which must not move afterwards. */
void tier_init(struct tier *tier, struct tier_shape shape);

/* Frees every node, and releases the prompts that they keep. */
void tier_release(struct tier *tier);

/* Drops all of a tier in which nothing is pinned. That counts as no eviction.
 */
void tier_empty(struct tier *tier);

/*
 * Looks for a prompt's positions [from, limit), for a caller that has those
 * before from, with a checkpoint. end and usable are at least from. It changes
 * nothing.
 */
struct tier_match tier_match(const struct tier *tier,
			     const struct prompt *prompt, int64_t from,
			     int64_t limit);

/*
 * Returns the writer of the first arriving range that tier_match() stops at, if
 * the match would be usable further once all had arrived. Otherwise it returns
 * NULL. It changes nothing.
 */
void *tier_awaited_writer(const struct tier *tier, const struct prompt *prompt,
			  int64_t from, int64_t limit);

/*
 * Returns the node that ends at a position of a prompt, and adds absent ones as
 * needed. Its path is kept from eviction until tier_unpin(). Here and below,
 * positions are rounded down to whole chunks.
 */
struct tier_node *tier_pin(struct tier *tier, struct prompt *prompt,
			   int64_t position);

/* Undoes one tier_pin(). The path becomes the newest, and the node may go. */
void tier_unpin(struct tier *tier, struct tier_node *pinned);

/*
 * Gives room to all that is absent from position from to the pinned node's end,
 * in order, evicting others, until no more can be. It arrives at once if writer
 * is NULL, and otherwise with tier_publish(). author is only remembered.
 */
struct tier_gain tier_fill(struct tier *tier, struct tier_node *pinned,
			   int64_t from, void *writer, int64_t author);

/* A range of a prompt, and which parts of a checkpoint exist for it. */
struct checkpoint_parts {
	int64_t from, to;
	bool window, state;
};

/*
 * Adds those parts to what is held of their range, as room allows, and returns
 * their bytes. *below is a node of a pinned path. It moves up to the range, so
 * that a series of calls, deepest range first, walks the path only once.
 */
int64_t tier_keep(struct tier *tier, struct tier_node **below,
		  struct checkpoint_parts parts);

/*
 * Ends a writer's copy to a pinned path. What it was given room for arrives, up
 * to position arrived, and the rest is absent again.
 */
void tier_publish(struct tier *tier, struct tier_node *pinned,
		  const void *writer, int64_t arrived);

/*
 * Records whether the GPU too has a pinned path from this position on, and
 * applies the shape's rule for duplicates.
 */
void tier_mark_on_gpu(struct tier *tier, struct tier_node *pinned, int64_t from,
		      bool on_gpu);

/*
 * Counts a use of a pinned path, and returns the length of its prefix that has
 * now had at least this many since it was filled.
 */
int64_t tier_count_use(struct tier_node *pinned, int64_t enough);

/* Recounts the whole tier, and aborts on a mismatch. */
void tier_check(struct tier *tier);

#endif
