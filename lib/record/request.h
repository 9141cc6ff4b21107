/* A request line. It names no model, so one trace replays on any. */
#ifndef RECORD_REQUEST_H
#define RECORD_REQUEST_H

#include "record/flat/flat.h"

enum {
	HASH_BLOCK_TOKENS = 512, /* when a line gives no block_size */
	IMAGE_SIDE_MAX = 1000000,
	IMAGE_TOKENS_MAX = 1000000,
	IMAGES_MAX = 10000, /* in one request */
	HASH_IDS_MAX = 2000000,
};

/* Either a size or a number of tokens. Without an id it is unique. */
struct image_record {
	struct content_id id;
	int64_t width, height;
	int64_t tokens;
};

struct request_record {
	int64_t id;
	struct label request_id, session_id;
	int64_t arrival_ns, delay_ns, cancel_ns;
	int64_t input_tokens, output_tokens;
	bool extends, warmup;
	ARRAY(struct image_record) images;
	struct id_list hash_ids;
	int64_t block_size;
};

extern const struct flat_table request_table;

/* The text tokens that each of its hash ids names. */
static inline int64_t
request_record_block_size(const struct request_record *request)
{
	return request->block_size == UNSET ? HASH_BLOCK_TOKENS
					    : request->block_size;
}

/* The rules that join one line's keys. */
bool request_record_check(const struct request_record *request,
			  struct error *error);

/* The rules for a session's first turn, or for a later one. */
bool request_record_check_turn(const struct request_record *request, bool first,
			       struct error *error);

#endif
