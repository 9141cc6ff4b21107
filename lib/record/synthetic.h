/*
 * The synthetic generator makes up the requests that a traffic section
 * describes: single requests, or sessions of several turns. It makes them one
 * at a time, so its memory does not grow with their number.
 *
 * Prompt lengths, reply lengths, images, prefix groups (which sessions start
 * with the same text) and arrivals each draw on their own random stream.
 * Changing one of them, or the number of warm-up requests (those that run first
 * and are not reported), therefore leaves the others as they were. Equal
 * traffic gives equal requests.
 *
 * A short run would describe its seed more than its traffic. So up to DECK_MAX
 * requests are dealt their lengths from a deck (base/deck.h), and as many
 * Poisson arrivals have exactly their rate. A longer run's draws are
 * independent, and it does not start with the requests of a short one.
 */
#ifndef RECORD_SYNTHETIC_H
#define RECORD_SYNTHETIC_H

#include "record/request_source.h"
#include "record/traffic.h"

struct synthetic;

/* Makes a generator. The traffic is borrowed, and must not name a trace. */
struct synthetic *synthetic_new(const struct traffic *traffic);

/* Frees a generator and the request that it last made. Accepts NULL. */
void synthetic_free(struct synthetic *generator);

/*
 * Returns the source that hands out the generator's requests, the warm-up
 * first. The source fails only if an arrival would be later than TIME_MAX_MS.
 */
struct request_source synthetic_source(struct synthetic *generator);

#endif
