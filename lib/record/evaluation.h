/* The evaluation section of a configuration: how results are judged. */
#ifndef RECORD_EVALUATION_H
#define RECORD_EVALUATION_H

#include "base/field.h"
#include "record/result.h"

/* Inclusive bounds, each UNSET if there is none. */
struct sla {
	double ttft_ms, itl_ms, e2e_ms;
};

struct evaluation {
	struct sla sla;
};

extern const struct field evaluation_fields[];

bool sla_is_set(const struct sla *sla);

/*
 * Whether a completed request is good. itl_ms bounds its mean token gap, and is
 * waived below two tokens. Without a token it can meet only e2e_ms.
 */
bool sla_is_met(const struct sla *sla, const struct result_record *result);

#endif
