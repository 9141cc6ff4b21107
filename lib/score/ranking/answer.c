#include "score/ranking/answer.h"

#include "base/number.h"

enum {
	USUAL_TOP = 10
};

bool answer_is_comparison(const struct answer *answer)
{
	return json_at(json_array_get(answer->reports, 0), "group");
}

size_t answer_listed(const struct answer *answer)
{
	size_t count = json_array_size(answer->reports);

	if (answer->top && answer->top < count)
		return answer->top;
	return count;
}

size_t answer_shown(const struct answer *answer)
{
	size_t count = answer_listed(answer);
	size_t front = 0;

	if (answer->top || answer_is_comparison(answer))
		return count;
	while (json_is_true(
		json_at(json_array_get(answer->reports, front), "pareto")))
		front++;
	if (front)
		return front;
	if (answer->target != UNSET && count > USUAL_TOP)
		return USUAL_TOP;
	return count;
}
