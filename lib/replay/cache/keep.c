#include "replay/cache/keep.h"

#include "base/invariant.h"

void keep_store_init(struct keep_store *store, int64_t own_size,
		     struct room *shared)
{
	*store = (struct keep_store){ .room = own_size ? &store->own : shared,
				      .own.free = own_size,
				      .own_size = own_size };
	list_init(&store->unpinned);
}

struct keep *keep_oldest(const struct keep_store *store)
{
	if (list_empty(&store->unpinned))
		return NULL;
	return CONTAINER_OF(store->unpinned.next, struct keep, link);
}

static void enlist(struct keep_store *store, struct keep *keep, int64_t stamp)
{
	keep->stamp = stamp;
	list_append(&store->unpinned, &keep->link);
	store->room->evictable += keep->cost;
}

static void delist(struct keep_store *store, struct keep *keep)
{
	list_remove(&keep->link);
	store->room->evictable -= keep->cost;
}

void keep_add(struct keep_store *store, struct keep *keep, int64_t cost,
	      int64_t stamp)
{
	INVARIANT(!keep->present && cost <= store->room->free);
	*keep = (struct keep){ .present = true, .cost = cost };
	store->room->free -= cost;
	enlist(store, keep, stamp);
}

void keep_drop(struct keep_store *store, struct keep *keep)
{
	INVARIANT(keep->present && !keep->pins);
	delist(store, keep);
	store->room->free += keep->cost;
	*keep = (struct keep){ 0 };
}

void keep_touch(struct keep_store *store, struct keep *keep, int64_t stamp)
{
	keep_pin(store, keep);
	keep_unpin(store, keep, stamp);
}

void keep_pin(struct keep_store *store, struct keep *keep)
{
	INVARIANT(keep->present);
	if (keep->pins++ == 0)
		delist(store, keep);
}

void keep_unpin(struct keep_store *store, struct keep *keep, int64_t stamp)
{
	INVARIANT(keep->pins > 0);
	if (--keep->pins == 0)
		enlist(store, keep, stamp);
}

void keep_split(struct keep *keep, struct keep *part, int64_t cost)
{
	*part = (struct keep){ .present = true,
			       .pins = keep->pins,
			       .cost = cost,
			       .stamp = keep->stamp };
	keep->cost -= cost;
	/* Appending to a member of a list inserts just ahead of it. */
	if (!keep->pins)
		list_append(&keep->link, &part->link);
}
