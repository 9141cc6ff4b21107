/*
 * One replica of a role under one kind of request, priced ahead, so that an
 * estimate is a few lookups whatever the load and the number of replicas.
 */
#ifndef COMPILE_ESTIMATE_REPLICA_MODEL_H
#define COMPILE_ESTIMATE_REPLICA_MODEL_H

#include "compile/estimate/demand.h"
#include "compile/role/memory.h"

enum {
	BATCHES_MAX = 48
};

/* A rank that has this many requests running. Times are ms. */
struct batch_times {
	float size;
	float decode; /* one step */
	/*
	 * For each to get its whole reply: if they came together, and one by
	 * one.
	 */
	float wave, trickle;
	float wave_prefill; /* the part of a wave that is prompts */
};

struct replica_model {
	double gpus, ranks, stages;
	double price; /* for an hour; UNSET without prices */
	double prompt_tokens, output_tokens; /* of a mean request */
	double kv_tokens;		     /* on all its ranks */
	double max_sequences, kv_requests;   /* of one rank */
	bool mixes, looks_ahead, holds_rows;

	double frontend_ms, frontend_rps;
	double lone_ms;		/* one request's prefill or encoding */
	double batch, batch_ms; /* a full pass of those, on one rank */
	double transfer_ms;	/* of its KV or embeddings */
	double usable;		/* share of an encoder's rate */

	/* Of a role that decodes, from none up to the most that it can hold. */
	struct batch_times batches[BATCHES_MAX];
	size_t batch_count;
};

/* The role must have found its kernels. Fails where lower_role() does. */
bool replica_model_build(struct replica_model *replica, const struct role *role,
			 const struct memory *memory,
			 const struct demand_means *means, struct error *error);

#endif
