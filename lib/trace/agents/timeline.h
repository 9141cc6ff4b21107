/*
 * This module works out which requests waited for which, in a trace that
 * records only when each request ran and which agent sent it. An agent is one
 * conversation with the model. It may start others, its subagents.
 *
 * A gap is the recorded time from one request's end to another's start. The
 * rules are these:
 *
 * - A request follows, by their gap, the request of its agent that it
 *   continues. It also waits for the agent's others that had ended by then.
 * - If none had ended, a subagent's request follows the parent's request before
 *   it: by their gap, or by the time between their starts if they overlapped.
 * - The parent's first request after a subagent's end follows the subagent's
 *   last by their gap, unless the subagent was detached.
 *
 * These rules cannot make a cycle.
 */
#ifndef TRACE_AGENTS_TIMELINE_H
#define TRACE_AGENTS_TIMELINE_H

#include "trace/agents/agent_trace.h"

struct agent {
	int64_t parent; /* the index of the agent that started it, or UNSET */
	bool detached;	/* the parent did not wait for it */

	/* When the trace says that it started and ended; each may be UNSET. */
	int64_t start_ns, end_ns;
};

struct agents {
	struct agent *items;
	size_t count, capacity;
};

/* Which of its agent's ended requests a request continues. */
enum continuation {
	CONTINUES_LATEST, /* the last to end */
	CONTINUES_PREFIX  /* the last that shares the longest prefix, if any */
};

/*
 * Fills in `after` for the trace's requests. Each must have a unique
 * request_id, its start_ns and end_ns, and in `agent` an index into agents.
 */
void timeline_link(struct agent_trace *trace, const struct agents *agents,
		   enum continuation continuation);

#endif
