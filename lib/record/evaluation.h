/* The evaluation section of a configuration: how results are judged. */
#ifndef RECORD_EVALUATION_H
#define RECORD_EVALUATION_H

#include "record/result.h"
#include "settings/field.h"

/* Inclusive bounds, each UNSET if there is none. */
struct sla {
	double ttft_ms, itl_ms, e2e_ms;
	double attainment; /* the share of requests that must meet them */
};

enum bound {
	BOUND_TTFT,
	BOUND_ITL,
	BOUND_E2E,
	BOUNDS
};

struct prices {
	struct amounts gpu_hour;
};

struct evaluation {
	struct sla sla;
	struct prices *cost; /* may be NULL */
};

extern const struct field evaluation_fields[];

/* For a struct sla on its own. */
extern const struct field sla_field;

/* The price of one GPU for an hour, or UNSET. */
double evaluation_price(const struct evaluation *evaluation,
			const char *hardware);

bool sla_is_set(const struct sla *sla);

/*
 * Whether a completed request is good. itl_ms bounds its mean token gap, and is
 * waived below two tokens. Without a token it can meet only e2e_ms.
 */
bool sla_is_met(const struct sla *sla, const struct result_record *result);

/* The first bound that it misses, or BOUNDS. */
enum bound sla_first_miss(const struct sla *sla,
			  const struct result_record *result);

#endif
