#include "backend/startup.h"

#include "backend/shared_startup.h"

const struct startup_rules *startup_rules_of(enum backend backend)
{
	static const struct startup_rules *const rules[BACKENDS] = {
		[BACKEND_VLLM] = &vllm_startup_rules,
		[BACKEND_SGLANG] = &sglang_startup_rules,
		[BACKEND_TRTLLM] = &trtllm_startup_rules,
	};

	return rules[backend];
}

static bool passes_each(startup_rule *const *rules,
			const struct startup_facts *facts,
			struct refusal *refusal)
{
	for (; *rules; rules++)
		if (!(*rules)(facts, refusal))
			return false;
	return true;
}

bool startup_passes(const struct startup_rules *rules,
		    const struct startup_facts *facts, struct refusal *refusal)
{
	return passes_each(rules->tower, facts, refusal) &&
	       (facts->server.phase == SERVES_ENCODER ||
		passes_each(rules->language, facts, refusal));
}
