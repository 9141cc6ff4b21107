#include "compile/launch/spread.h"

struct range spread_range(enum backend backend, struct spread spread)
{
	double length = (double)spread.length;
	double high = length * (1 + spread.ratio);

	if (backend == BACKEND_SGLANG)
		return (struct range){ max64(1,
					     (int64_t)(length * spread.ratio)),
				       spread.length };
	return (struct range){ max64(1, (int64_t)(length * (1 - spread.ratio))),
			       (int64_t)(backend == BACKEND_VLLM ? ceil(high)
								 : high) };
}

bool spread_draws(enum backend backend, struct spread spread,
		  struct range range)
{
	struct range drawn = spread_range(backend, spread);

	return drawn.low == range.low && drawn.high == range.high;
}

struct spread spread_of(enum backend backend, struct range range)
{
	bool below = backend == BACKEND_SGLANG;
	int64_t length = below ? range.high : (range.low + range.high) / 2;
	/* Each client rounds its own way, so aim between two integers. */
	double reach = below ? (double)range.low + 0.5
			     : (double)(length - range.low) -
				       (backend == BACKEND_VLLM) / 2.0;
	double ratio = fmin(1, fmax(0, reach / (double)length));

	for (int places = 0; places < 10; places++) {
		double scale = pow(10, places);
		struct spread down = { length, floor(ratio * scale) / scale };
		struct spread up = { length, ceil(ratio * scale) / scale };

		if (spread_draws(backend, up, range) && (below || up.ratio < 1))
			return up;
		if (spread_draws(backend, down, range))
			return down;
	}
	return (struct spread){ length, number_shortened(ratio, 6) };
}

struct spread spread_at(enum backend backend, struct range range, double ratio)
{
	struct spread spread = { spread_of(backend, range).length, ratio };

	if (backend == BACKEND_SGLANG && !spread_draws(backend, spread, range))
		spread.length =
			llround((double)(range.low + range.high) / (1 + ratio));
	return spread;
}
