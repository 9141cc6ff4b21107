/*
 * A replica model is a small table of the times that one worker (a replica)
 * takes to serve the workload's mean request. The worker's role is its job:
 * aggregated, prefill, decode or encoder. The times are computed once, with the
 * cost model that the full simulation uses. A closed-form estimate of
 * throughput and latency is then a few lookups, whatever the load and the
 * number of replicas.
 *
 * A rank is one scheduler with its own KV cache, and a pass is one forward pass
 * of the model over a batch.
 */
#ifndef COMPILE_ESTIMATE_REPLICA_MODEL_H
#define COMPILE_ESTIMATE_REPLICA_MODEL_H

#include "compile/estimate/demand.h"
#include "compile/role/memory.h"

enum {
	BATCHES_MAX = 48
};

/* The times of one rank while it runs a batch of a given size. */
struct batch_times {
	float size;    /* in requests */
	float step_ms; /* of one decode pass, with any drafting */
	float yield;   /* the mean tokens that such a pass gives a request */

	/*
	 * The rank's time to serve `size` requests while its batch stays full.
	 * In burst_ms their prompts are computed together, as when all arrive
	 * at once. In staggered_ms each prompt has passes of its own, as when a
	 * new request takes the place of each that ends. A decode worker
	 * computes no prompts, so there the two are equal.
	 */
	float burst_ms, staggered_ms;
	float burst_prefill_ms; /* the part of burst_ms that is prefill */
};

/* Members that do not apply to the replica's role are 0. */
struct replica_model {
	double gpus, ranks;
	double stages; /* of its pipeline */

	/* What the replica costs for an hour, or UNSET if no price is known. */
	double price;

	/* The mean request's lengths. The prompt includes image tokens. */
	double prompt_tokens, output_tokens;
	double kv_tokens; /* the capacity of all its ranks together */

	/*
	 * max_sequences is how many requests one rank's scheduler runs at once.
	 * kv_requests is how many mean requests, with their whole replies, fit
	 * in one rank's KV cache.
	 */
	double max_sequences, kv_requests;

	bool replies_differ;	  /* in their lengths */
	bool mixed_batches;	  /* a pass with prompt tokens also decodes */
	bool overlaps_scheduling; /* a pass is planned while the last runs */

	/*
	 * A request counts against a prefill rank's max_sequences until its KV
	 * has been sent.
	 */
	bool transfer_holds_row;

	/*
	 * The CPU stages before the scheduler take frontend_ms for a request
	 * that does not queue, and serve at most frontend_rps.
	 */
	double frontend_ms, frontend_rps;
	double lone_ms; /* to prefill or encode one request alone */

	/*
	 * With KV offload, the mean request waits load_ms for its KV before its
	 * prefill, and one rank's links serve at most copy_rps, which is
	 * INFINITY without offload.
	 */
	double load_ms, copy_rps;

	/* How long one prompt holds up the replies that decode beside it. */
	double stall_ms;

	/*
	 * A reply is sent in chunks of stream_interval tokens, or of that many
	 * passes if streams_by_steps. It is at least 1.
	 */
	double stream_interval;
	bool streams_by_steps;

	/* The requests and time of a rank's full prefill or encoder batch. */
	double batch, batch_ms;

	/*
	 * The variance of lone_ms over its square, as prompts differ in length.
	 */
	double prefill_variation;

	/*
	 * What a prefill or decode role knows of the KV transfer, which depends
	 * on both. If default_link is set, the speed follows from the GPUs and
	 * their number. cached_tokens of the mean prompt are on the rank
	 * already.
	 */
	struct transfer_spec transfer;
	bool default_link;
	struct gpu gpu;
	double cached_tokens;

	/* A prefill waits until a decode rank has taken the request in. */
	bool reserves_decode_kv_first;

	/*
	 * An encoder takes embedding_ms to send a request's embeddings to one
	 * GPU. It shares a request out among up to `parts` servers.
	 */
	double embedding_ms, parts;
	bool sends_in_turn; /* so sending can limit its rate */

	/*
	 * Real encoder batches are not all full, so only this share of the rate
	 * of full ones is reached. It is the user's rate_degradation for an
	 * encoder that is priced by a formula (ENCODER_ANALYTICAL). It is UNSET
	 * for one whose queue is simulated (ENCODER_NATIVE), and the estimate
	 * then chooses the share.
	 */
	double usable_share;

	/*
	 * A role that decodes has times for rising batch sizes, from 0 up to
	 * the most that a rank can hold.
	 */
	struct batch_times batches[BATCHES_MAX];
	size_t batch_count;
};

/*
 * Sets *replica to the model of one worker of a role whose kernel timings have
 * been looked up. memory is how that role's GPU memory is divided, and means is
 * the mean request, from demand_of(). The model points only into the role's
 * compile cache. The role's replicas and router count only for how much of a
 * prompt is found cached. The function fails, and sets the error, if
 * lower_role() cannot turn the role into the simulator's description of a
 * worker.
 */
bool replica_model_build(struct replica_model *replica, const struct role *role,
			 const struct memory *memory,
			 const struct demand_means *means, struct error *error);

#endif
