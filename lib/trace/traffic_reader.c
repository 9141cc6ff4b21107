#include "trace/traffic_reader.h"

#include "base/invariant.h"
#include "record/synthetic.h"

static bool next_row(void *context, const struct request_record **request,
		     struct error *error)
{
	struct traffic_reader *reader = context;
	const struct import *trace = reader->trace;

	(void)error;
	*request = NULL;
	while (!*request && reader->lap <= trace->repeats) {
		size_t row = reader->next_row++;

		*request = lapper_apply(&reader->lapper,
					&trace->rows.items[row].request, row,
					reader->lap);
		if (reader->next_row == trace->rows.count) {
			reader->next_row = 0;
			reader->lap++;
		}
	}
	return true;
}

struct request_source traffic_reader_open(struct traffic_reader *reader,
					  const struct traffic *traffic,
					  const struct import *trace)
{
	INVARIANT(traffic->load.type != LOAD_KV_FRACTION);
	*reader = (struct traffic_reader){ .trace = trace };
	if (traffic->source.type == SOURCE_TRACE) {
		INVARIANT(trace && trace->rows.count);
		reader->lapper.recording = &trace->recording;
		return (struct request_source){ .next = next_row,
						.context = reader };
	}
	reader->generator = synthetic_new(traffic);
	return synthetic_source(reader->generator);
}

void traffic_reader_close(struct traffic_reader *reader)
{
	synthetic_free(reader->generator);
	lapper_release(&reader->lapper);
}
