/* Made-up requests and sessions, in constant memory. */
#ifndef TRACE_SYNTHETIC_H
#define TRACE_SYNTHETIC_H

#include "io/output.h"
#include "record/traffic.h"

/*
 * Writes the request lines, the warm-up first. Lengths, images, groups and
 * arrivals each draw on their own random stream, so that changing one, or the
 * warm-up, leaves the others as they were.
 */
bool synthetic_write(const struct traffic *traffic, struct output *output,
		     struct error *error);

#endif
