/*
 * This module chooses the measured fit that prices each kernel of a forward
 * pass. A kernel takes its own fit, if that was measured on this GPU, engine
 * and type and is sound. Otherwise it borrows the nearest fit of another
 * engine, type or GPU, scaled by the ratios of bytes, peak rates and links.
 */
#ifndef COMPILE_FORWARD_FIT_LOOKUP_H
#define COMPILE_FORWARD_FIT_LOOKUP_H

#include "compile/forward/compile_cache.h"

/*
 * Sets the kernel of every op in forward, from the files of fits in aisim's
 * data folders. backend is an enum backend. The fits belong to the cache. An op
 * that no file has a fit for keeps the datasheet's time. This fails only if a
 * file is damaged, and the error then has its file and line.
 */
bool fit_lookup_bind(struct forward *forward, const struct gpu *gpu,
		     int backend, struct compile_cache *cache,
		     struct error *error);

#endif
