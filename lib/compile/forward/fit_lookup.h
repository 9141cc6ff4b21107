/*
 * Finds each operation the fit that is nearest to it: its own if that was
 * measured and is sound, else another backend's, another type's or another
 * GPU's, scaled by the ratios of bytes, rates and links.
 */
#ifndef COMPILE_FORWARD_FIT_LOOKUP_H
#define COMPILE_FORWARD_FIT_LOOKUP_H

#include "compile/forward/compile_cache.h"

/*
 * An op that no file has a fit for stays with the roofline. Errors have their
 * place.
 */
bool fit_lookup_bind(struct forward *forward, const struct gpu *gpu,
		     int backend, struct compile_cache *cache,
		     struct error *error);

#endif
