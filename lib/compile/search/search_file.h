/* A search file, read into its goal and its spaces of candidates. */
#ifndef COMPILE_SEARCH_SEARCH_FILE_H
#define COMPILE_SEARCH_SEARCH_FILE_H

#include "compile/forward/compile_cache.h"
#include "compile/search/space.h"

enum {
	SPACES_MAX = 4 /* each mode, with an encoder pool and without */
};

struct search_file {
	struct goal goal;
	struct optimizer optimizer;
	char id[17]; /* a hash of the whole file */
	struct space spaces[SPACES_MAX];
	size_t count;
};

/* Whether a file has an optimization section. */
bool is_search(const json_t *root);

/* The optimizer section, which a prediction may have for its estimate. */
bool optimizer_read(struct optimizer *optimizer, const json_t *root,
		    const struct field_context *context);

/* Keys in errors start from the root. Release it even after a failure. */
bool search_file_read(struct search_file *search, const json_t *root,
		      struct compile_cache *cache,
		      const struct field_context *context);
void search_file_release(struct search_file *search);

/* Whether a key is a role, or a section above one. It takes no domain. */
bool holds_roles(const struct field *field);

#endif
