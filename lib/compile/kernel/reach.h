/*
 * This module says what a GPU really reaches of the peak rates on its
 * datasheet. That is needed to carry a kernel's time from the GPU on which it
 * was measured, the lender, to one that borrows it. docs/internals/borrowing.md
 * gives the source of each figure.
 *
 * A roofline is the two times that a kernel's arithmetic and its memory traffic
 * would take at the peak rates. Each `kind` is an enum kernel_kind.
 */
#ifndef COMPILE_KERNEL_REACH_H
#define COMPILE_KERNEL_REACH_H

#include "compile/kernel/roofline.h"

/*
 * Returns the ms that a well-written kernel of this shape takes on the
 * GPU, its launch included. A borrowed time is multiplied by the borrower's
 * figure over the lender's. It is not for collectives.
 */
double reach_ms(const struct gpu *gpu, int kind, enum dtype dtype,
		const struct shape *shape);

/*
 * Returns the roofline, lengthened by as much as the GPU reaches less of its
 * peaks than those on which the serving constants were fitted. A server hides
 * part of a kernel's time above its roofline, but cannot hide this.
 */
struct roofline reach_roofline(const struct gpu *gpu, struct roofline roofline);

/* Returns the ms that one call takes beyond NVIDIA's, whatever its size. */
double reach_delay_ms(const struct gpu *gpu, int kind, enum dtype dtype);

#endif
