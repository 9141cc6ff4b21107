/* Traces of any format, as aisim-trace --import reads and describes them. */
#include "fuzz.h"
#include "trace/trace.h"

static void import(struct setting *items, size_t count,
		   enum trace_product product)
{
	struct output *output = fuzz_output();
	struct error error = { 0 };
	json_t *notes = json_array();
	bool ok = trace_settings(&(struct settings){ items, count }, product,
				 output, notes, &error);

	if (fuzz_verdict(ok, &error) && product == PRODUCT_REQUESTS)
		fuzz_read_back(output);
	json_decref(notes);
	output_discard(output);
}

void fuzz(const char *text, size_t length)
{
	struct setting timed[] = {
		SET(TRACE_KEY_IMPORT, INPUT),
		SET(TRACE_KEY_IMAGE, "640x480"),
		SET("traffic.source.time_unit", "s"),
		SET(TRACE_KEY_WINDOW, "0.5:100"),
		SET("traffic.load.speedup", "0.5"),
		SET("traffic.source.peak", "2"),
		SET(TRACE_KEY_WHERE, "model=a"),
	};
	struct setting closed[] = {
		SET(TRACE_KEY_IMPORT, INPUT),
		SET(TRACE_KEY_CONCURRENCY, "2"),
		SET("traffic.source.block_size", "4"),
		SET("traffic.source.format", "mooncake-delta"),
	};
	struct setting scaled[] = {
		SET(TRACE_KEY_IMPORT, INPUT),
		SET("traffic.scale",
		    "{input_tokens: 1.5, reuse: 0.5, rate: 2}"),
		SET("traffic.load.agentic_lanes", "2"),
	};

	(void)text;
	import(scaled, 2 + length % 2, PRODUCT_REQUESTS);
	import(timed, 1, PRODUCT_STATS);
	import(timed, 1, PRODUCT_MEASUREMENT);
	import(timed, 1 + length % COUNT_OF(timed), PRODUCT_REQUESTS);
	import(closed, 2 + length % (COUNT_OF(closed) - 1), PRODUCT_REQUESTS);
}
