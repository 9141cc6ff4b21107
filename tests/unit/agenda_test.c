/* Checks the agenda, under random changes, against a scan of all its items. */
#include "base/agenda.h"
#include "base/random.h"
#include "check.h"

enum {
	ITEMS = 48
};

/* An item's order is its index. */
struct item {
	struct appointment appointment;
	int64_t at_ns;
	bool held;
};

static struct item *earliest(struct item *items)
{
	struct item *least = NULL;

	for (struct item *item = items; item < items + ITEMS; item++) {
		CHECK((item->appointment.place != 0) == item->held);
		if (item->held && (!least || item->at_ns < least->at_ns))
			least = item;
	}
	return least;
}

int main(void)
{
	struct random random = random_stream(1, 0);
	struct item items[ITEMS] = { 0 };
	struct agenda agenda = { 0 };

	for (int64_t step = 0; step < 100000; step++) {
		int64_t index = random_between(&random, 0, ITEMS - 1);
		/* By turns, it mostly fills and mostly drains. */
		int64_t action = random_between(&random, step / 500 % 2 * 4, 7);
		struct item *item = &items[index];
		struct item *least = earliest(items);

		SUBJECT("step %lld", (long long)step);
		if (action <= 4) {
			item->at_ns = random_between(&random, 0, 20);
			item->held = true;
			agenda_set(&agenda, &item->appointment, item->at_ns,
				   index);
		} else if (action == 5) {
			item->held = false;
			agenda_remove(&agenda, &item->appointment);
		} else if (least) {
			struct agenda_entry first = agenda_take(&agenda);

			CHECK(first.appointment == &least->appointment);
			CHECK_EQUAL(first.at_ns, least->at_ns);
			least->held = false;
		} else {
			CHECK(!agenda_first(&agenda));
		}
	}
	agenda_release(&agenda);
	return EXIT_SUCCESS;
}
