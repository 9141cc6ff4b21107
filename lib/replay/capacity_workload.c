#include "replay/capacity_workload.h"

#include "record/synthetic.h"

/* A very late time loses its last digits on the way through a pipe. */
static const int64_t time_rounding_ns = 1000;

struct traffic traffic_of_length(const struct traffic *traffic, int64_t count)
{
	struct traffic copy = *traffic;

	if (traffic->source.type == SOURCE_SESSION)
		copy.stop.sessions = count;
	else
		copy.stop.requests = count;
	return copy;
}

static bool next_kept(void *context, const struct request_record **request,
		      struct error *error)
{
	struct workload_pass *pass = context;
	const struct capacity_workload *workload = pass->workload;

	(void)error;
	*request = NULL;
	while (!*request && pass->lap < pass->laps && workload->kept.count) {
		size_t index = pass->next_kept++;

		*request = lapper_apply(&pass->lapper,
					&workload->kept.items[index], index,
					pass->lap);
		if (pass->next_kept == workload->kept.count) {
			pass->next_kept = 0;
			pass->lap++;
		}
	}
	return true;
}

struct request_source
workload_pass_open(struct workload_pass *pass,
		   const struct capacity_workload *workload, int64_t count)
{
	*pass = (struct workload_pass){
		.workload = workload,
		.laps = count,
		.lapper.recording = &workload->recording,
	};
	if (!workload->can_grow)
		return (struct request_source){ .next = next_kept,
						.context = pass };
	pass->traffic = traffic_of_length(workload->traffic, count);
	pass->generator = synthetic_new(&pass->traffic);
	return synthetic_source(pass->generator);
}

void workload_pass_close(struct workload_pass *pass)
{
	synthetic_free(pass->generator);
	lapper_release(&pass->lapper);
}

static bool same_time(int64_t a_ns, int64_t b_ns)
{
	return (a_ns == UNSET) == (b_ns == UNSET) &&
	       llabs(a_ns - b_ns) <= time_rounding_ns;
}

static bool same_image(const struct image_record *a,
		       const struct image_record *b)
{
	return a->width == b->width && a->height == b->height &&
	       a->tokens == b->tokens && a->frames == b->frames &&
	       a->seconds == b->seconds && a->fps == b->fps &&
	       a->id.set == b->id.set && a->id.value == b->id.value;
}

static bool same_prompt(const struct request_record *a,
			const struct request_record *b)
{
	if (a->input_tokens != b->input_tokens || a->extends != b->extends ||
	    a->block_size != b->block_size ||
	    a->cached_tokens != b->cached_tokens ||
	    a->images_at != b->images_at ||
	    a->add_template != b->add_template ||
	    a->images.count != b->images.count ||
	    a->hash_ids.count != b->hash_ids.count)
		return false;
	for (size_t i = 0; i < a->images.count; i++)
		if (!same_image(&a->images.items[i], &b->images.items[i]))
			return false;
	for (size_t i = 0; i < a->hash_ids.count; i++)
		if (a->hash_ids.items[i] != b->hash_ids.items[i])
			return false;
	return true;
}

/* NULL stands for the end of the requests, and equals only itself. */
static bool same_request(const struct request_record *a,
			 const struct request_record *b)
{
	if (!a || !b)
		return a == b;
	return a->id == b->id && label_equal(a->request_id, b->request_id) &&
	       label_equal(a->session_id, b->session_id) &&
	       same_time(a->arrival_ns, b->arrival_ns) &&
	       same_time(a->delay_ns, b->delay_ns) &&
	       same_time(a->cancel_ns, b->cancel_ns) &&
	       a->output_tokens == b->output_tokens && a->warmup == b->warmup &&
	       same_prompt(a, b);
}

static void *keep_bytes(struct arena *arena, const void *data, size_t size)
{
	return size ? arena_copy(arena, data, size) : NULL;
}

static void keep(struct capacity_workload *workload,
		 struct request_record request)
{
	struct arena *arena = &workload->arena;

	request.request_id.json = keep_bytes(arena, request.request_id.json,
					     request.request_id.length);
	request.session_id.json = keep_bytes(arena, request.session_id.json,
					     request.session_id.length);
	request.images.items =
		keep_bytes(arena, request.images.items,
			   request.images.count * sizeof(struct image_record));
	request.hash_ids.items =
		keep_bytes(arena, request.hash_ids.items,
			   request.hash_ids.count * sizeof(uint64_t));
	VECTOR_PUSH(workload->kept, request);
	recording_add(&workload->recording, &request);
}

/*
 * Keeps the generator's first lines, after which the source departed from it.
 */
static bool stop_growing(struct capacity_workload *workload, int64_t lines,
			 struct error *error)
{
	struct synthetic *generator = synthetic_new(workload->traffic);
	struct request_source made = synthetic_source(generator);
	const struct request_record *request;
	bool ok = true;

	workload->can_grow = false;
	while (lines-- && (ok = made.next(made.context, &request, error)))
		keep(workload, *request);
	synthetic_free(generator);
	return ok;
}

/* made gives what the source should, for as long as the workload can grow. */
static bool read_requests(struct capacity_workload *workload,
			  struct request_source source,
			  struct request_source made, struct error *error)
{
	const struct request_record *request, *expected;
	int64_t last_arrival_ns = 0;

	for (int64_t lines = 0; source.next(source.context, &request, error);
	     lines++) {
		if (workload->can_grow &&
		    !made.next(made.context, &expected, error))
			return false;
		if (workload->can_grow && !same_request(request, expected) &&
		    !stop_growing(workload, lines, error))
			return false;
		if (!request)
			return true;
		if (request->play_id.length) {
			error_key(error, "play_id",
				  "a capacity load cannot pace agents' tasks, "
				  "whose requests wait for each other");
			error_hint(error,
				   "replay them at several values of "
				   "traffic.load.agentic_lanes or speedup");
			return request_source_blame(&source, error);
		}
		if (!request->warmup && !request->session_id.length &&
		    request->arrival_ns < last_arrival_ns) {
			error_key(error, "arrival_ms",
				  "is missing or out of order, and a capacity "
				  "load scales the arrivals");
			return request_source_blame(&source, error);
		}
		last_arrival_ns = max64(last_arrival_ns, request->arrival_ns);
		if (!workload->can_grow)
			keep(workload, *request);
	}
	return false;
}

bool capacity_workload_read(struct capacity_workload *workload,
			    const struct traffic *traffic, bool recorded,
			    struct request_source source, struct error *error)
{
	struct workload_pass pass;

	*workload = (struct capacity_workload){ .traffic = traffic,
						.can_grow = !recorded };

	int64_t count = recorded ? 0 : traffic_count(traffic);
	bool ok = read_requests(workload, source,
				workload_pass_open(&pass, workload, count),
				error);

	workload_pass_close(&pass);
	recording_close(&workload->recording, traffic);
	return ok;
}

int64_t capacity_workload_laps(const struct capacity_workload *workload,
			       int64_t requests)
{
	return recording_laps_within(&workload->recording, requests);
}

void capacity_workload_release(struct capacity_workload *workload)
{
	free(workload->kept.items);
	recording_release(&workload->recording);
	arena_release(&workload->arena);
}
