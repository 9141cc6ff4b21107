/* Traffic as the means that a closed form needs. */
#ifndef COMPILE_ESTIMATE_DEMAND_H
#define COMPILE_ESTIMATE_DEMAND_H

#include "compile/forward/compile_cache.h"
#include "record/traffic.h"

struct demand_means {
	double text_tokens;   /* of a prompt */
	double cached_tokens; /* among those */
	double output_tokens;
	double requests;     /* in the run */
	double think_ms;     /* between a client's requests */
	double recorded_rps; /* a trace's own pace */
	double turns;

	/* A trace's images, as requests of one kind among text ones. */
	struct image_kind images[2];
};

struct offered_load {
	int type;
	double clients, rps, kv_fraction;
	double requests; /* in the run, or else for each client */
	bool requests_per_client;
	double clients_max; /* of an open load; INFINITY without a cap */
};

/* A trace is read once, and kept in the catalog. */
bool demand_of(struct demand_means *means, const struct traffic *traffic,
	       struct compile_cache *cache, struct error *error);

/* The traffic's own, or those of its trace; none for text. */
const struct image_kind *demand_image_kinds(const struct demand_means *means,
					    const struct traffic *traffic,
					    size_t *count);

/* In requests, whether the traffic counts those or sessions. */
struct offered_load offered_load_of(const struct traffic *traffic,
				    const struct demand_means *means);

/* The clients whose mean requests fill this fraction of these KV tokens. */
int64_t kv_fraction_clients(double fraction, double kv_tokens,
			    double prompt_tokens, double output_tokens);

#endif
