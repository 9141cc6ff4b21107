#include "compile/space/grouping.h"

/* A group, while the points of its scope are being sorted into groups. */
struct open_group {
	struct point_group group;
	struct variant variant;	 /* a copy of its first point's */
	int64_t oddness;	 /* of the point that stands for it */
	struct open_group *next; /* of the same kin */
};

/* Sorts the points of one scope. */
struct sorter {
	VECTOR(struct open_group *) all;
	struct open_group **by_kin; /* a list for each point of the scope */
	struct arena arena;
};

static void sort_point(struct sorter *sorter, int64_t point,
		       const struct variant *variant, struct kinship kinship)
{
	struct open_group **list = &sorter->by_kin[kinship.kin];
	struct open_group *open = *list;

	while (open && !legality_treats_alike(&open->variant, variant))
		open = open->next;
	if (!open) {
		open = arena_alloc(&sorter->arena, sizeof(*open));
		*open = (struct open_group){ .variant = *variant,
					     .oddness = INT64_MAX,
					     .next = *list };
		*list = open;
		VECTOR_PUSH(sorter->all, open);
	}
	open->group.count++;
	if (kinship.oddness < open->oddness) {
		open->oddness = kinship.oddness;
		open->group.point = point;
	}
}

/* The candidate gives the point of SCOPE_ALL. */
static bool group_scope(struct point_groups *groups, struct legality *legality,
			struct candidate candidate, size_t scope,
			struct grouper grouper, struct error *error)
{
	size_t space = (size_t)(legality->space - legality->search->spaces);
	int64_t size = legality->space->sizes[scope];
	struct sorter sorter = {
		.by_kin = xcalloc((size_t)size, sizeof(struct open_group *)),
	};
	int64_t point;

	for (point = 0; point < size; point++) {
		struct kinship kinship = { .kin = point };
		struct role_plan plan;

		candidate.points[scope] = point;
		if (!legality_role_plan(legality, &candidate, &plan, error))
			break;
		if (grouper.kinship_of)
			kinship = grouper.kinship_of(grouper.context, space,
						     scope, point,
						     plan.variants[scope]);
		sort_point(&sorter, point, plan.variants[scope], kinship);
	}
	for (size_t i = 0; i < sorter.all.count; i++)
		VECTOR_PUSH(*groups, sorter.all.items[i]->group);
	free(sorter.all.items);
	free(sorter.by_kin);
	arena_release(&sorter.arena);
	return point == size;
}

bool grouping_make(struct grouping *grouping, struct legality *legality,
		   struct grouper grouper, struct error *error)
{
	const struct space *space = legality->space;
	struct candidate candidate = { 0 };
	bool ok = true;

	for (; ok && candidate.points[SCOPE_ALL] < space->sizes[SCOPE_ALL];
	     candidate.points[SCOPE_ALL]++) {
		for (size_t scope = 0; ok && scope < SCOPE_ALL; scope++) {
			struct point_groups groups = { 0 };

			if (scope == SCOPE_LOAD || space->has_role[scope])
				ok = group_scope(&groups, legality, candidate,
						 scope, grouper, error);
			else
				VECTOR_PUSH(groups,
					    (struct point_group){ .count = 1 });
			VECTOR_PUSH(grouping->scopes, groups);
		}
	}
	return ok;
}

void grouping_release(struct grouping *grouping)
{
	for (size_t i = 0; i < grouping->scopes.count; i++)
		free(grouping->scopes.items[i].items);
	free(grouping->scopes.items);
	*grouping = (struct grouping){ 0 };
}

static size_t shared_points(const struct grouping *grouping)
{
	return grouping->scopes.count / SCOPE_ALL;
}

/* Returns the groups of each scope under one point of SCOPE_ALL. */
static const struct point_groups *scopes_under(const struct grouping *grouping,
					       size_t shared_point)
{
	return &grouping->scopes.items[shared_point * SCOPE_ALL];
}

double grouping_size(const struct grouping *grouping)
{
	double size = 0;

	for (size_t i = 0; i < shared_points(grouping); i++) {
		double combinations = 1;

		for (size_t scope = 0; scope < SCOPE_ALL; scope++)
			combinations *=
				(double)scopes_under(grouping, i)[scope].count;
		size += combinations;
	}
	return size;
}

/* Steps the places like an odometer, in which SCOPE_ALL turns last. */
static void step(const struct grouping *grouping, size_t places[SCOPES])
{
	const struct point_groups *scopes =
		scopes_under(grouping, places[SCOPE_ALL]);

	for (size_t scope = 0; scope < SCOPE_ALL; scope++) {
		if (++places[scope] < scopes[scope].count)
			return;
		places[scope] = 0;
	}
	places[SCOPE_ALL]++;
}

bool grouping_next(const struct grouping *grouping, struct group_cursor *cursor)
{
	size_t *places = cursor->places;

	if (cursor->count)
		step(grouping, places);
	if (places[SCOPE_ALL] == shared_points(grouping))
		return false;

	const struct point_groups *scopes =
		scopes_under(grouping, places[SCOPE_ALL]);

	cursor->candidate = (struct candidate){
		.points[SCOPE_ALL] = (int64_t)places[SCOPE_ALL],
	};
	cursor->count = 1;
	for (size_t scope = 0; scope < SCOPE_ALL; scope++) {
		const struct point_group *group =
			&scopes[scope].items[places[scope]];

		cursor->candidate.points[scope] = group->point;
		cursor->count *= group->count;
	}
	return true;
}
