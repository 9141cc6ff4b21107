#include "compile/launch/spread.h"

#include <math.h>

#include "base/number.h"

struct length_range spread_range(enum length_draw draw, struct spread spread)
{
	double length = (double)spread.length;
	double low = length * (1 - spread.ratio);
	double high = length * (1 + spread.ratio);

	if (draw == DRAW_BELOW) {
		low = length * spread.ratio;
		high = length;
	} else if (draw == DRAW_AROUND_OUTWARD) {
		high = ceil(high);
	}
	return (struct length_range){ .low = max64(1, (int64_t)low),
				      .high = (int64_t)high };
}

bool spread_draws(enum length_draw draw, struct spread spread,
		  struct length_range range)
{
	struct length_range drawn = spread_range(draw, spread);

	return drawn.low == range.low && drawn.high == range.high;
}

struct spread spread_of(enum length_draw draw, struct length_range range)
{
	int64_t length = (range.low + range.high) / 2;
	double reach = (double)(length - range.low);

	/* Each client rounds its own way, so aim between two integers. */
	if (draw == DRAW_BELOW) {
		length = range.high;
		reach = (double)range.low + 0.5;
	} else if (draw == DRAW_AROUND_OUTWARD) {
		reach -= 0.5;
	}

	double ratio = fmin(1, fmax(0, reach / (double)length));

	for (int places = 0; places < 10; places++) {
		double scale = pow(10, places);
		struct spread down = { .length = length,
				       .ratio = floor(ratio * scale) / scale };
		struct spread up = { .length = length,
				     .ratio = ceil(ratio * scale) / scale };

		if (spread_draws(draw, up, range) &&
		    (draw == DRAW_BELOW || up.ratio < 1))
			return up;
		if (spread_draws(draw, down, range))
			return down;
	}
	return (struct spread){ .length = length,
				.ratio = number_shortened(ratio, 6) };
}

struct spread spread_at(enum length_draw draw, struct length_range range,
			double ratio)
{
	struct spread spread = { .length = spread_of(draw, range).length,
				 .ratio = ratio };

	if (draw == DRAW_BELOW && !spread_draws(draw, spread, range))
		spread.length =
			llround((double)(range.low + range.high) / (1 + ratio));
	return spread;
}
