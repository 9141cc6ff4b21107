#include "compile/space/placement.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/number.h"

/*
 * Nodes that hold the same workers differ only by chance, which matters while
 * each is a large part of the fleet. So up to this many are all tried.
 */
static const size_t placements_wanted = 8;

static void count_on_node(const struct fleet_shape *shape, int64_t node,
			  int64_t workers[ROLES])
{
	for (enum role_kind role = 0; role < ROLES; role++)
		workers[role] = node_workers(shape, node, role).count;
}

static bool names_node(const json_t *fault)
{
	return json_is_integer(json_at(fault, "node"));
}

/* Returns the role that a fault names, or ROLES if the fleet has no such. */
static enum role_kind named_role(const int64_t *replicas, const json_t *fault)
{
	for (enum role_kind role = 0; role < ROLES; role++)
		if (strcasecmp(json_text_at(fault, "role"), role_names[role]) ==
		    0)
			return replicas[role] ? role : ROLES;
	return ROLES;
}

static int64_t count_roles(const int64_t *replicas)
{
	int64_t count = 0;

	for (size_t role = 0; role < ROLES; role++)
		count += replicas[role] > 0;
	return count;
}

static enum role_kind placed_role(const struct placement *placement,
				  const json_t *fault)
{
	enum role_kind role = named_role(placement->replicas, fault);
	int64_t skipped = placement->turn % count_roles(placement->replicas);

	if (role != ROLES)
		return role;
	for (role = 0; !placement->replicas[role] || skipped > 0; role++)
		if (placement->replicas[role])
			skipped--;
	return role;
}

static int64_t placed_node(const struct placement *placement,
			   const json_t *fault)
{
	int64_t named = json_integer_value(json_at(fault, "node"));

	return (max64(0, named) % placement->nodes + placement->turn) %
	       placement->nodes;
}

static bool is_role_name(const json_t *value)
{
	static const int64_t every_role[ROLES] = { 1, 1, 1, 1 };

	return named_role(every_role, value) != ROLES;
}

static void place_fault(const struct placement *placement, json_t *fault)
{
	int64_t replica = json_integer_value(json_at(fault, "replica"));

	if (!json_is_object(fault) ||
	    json_integer_value(json_at(fault, "node")) < 0 ||
	    (json_at(fault, "role") && !is_role_name(fault)))
		return;
	if (json_at(fault, "node")) {
		json_object_del(fault, "role");
		if (names_node(fault))
			json_put(fault, "node",
				 json_integer(placed_node(placement, fault)));
		return;
	}

	enum role_kind role = placed_role(placement, fault);

	json_put(fault, "role", json_string(role_names[role]));
	if (replica > 0)
		json_put(fault, "replica",
			 json_integer(replica % placement->replicas[role]));
}

/* The step keeps clear of the seeds that a user would try next. */
static void redraw(json_t *config, const char *path, int64_t draw)
{
	static const int64_t step = 1000;
	int64_t seed = json_integer_value(json_at(config, path));

	json_put_at(config, path, json_integer(seed ^ (draw * step)));
}

void placement_apply(const struct placement *placement, json_t *config)
{
	json_t *faults = json_at(config, "faults");

	for (size_t i = 0; placement->nodes && i < json_array_size(faults); i++)
		place_fault(placement, json_array_get(faults, i));
	if (placement->draw) {
		redraw(config, "traffic.source.seed", placement->draw);
		redraw(config, "traffic.load.seed", placement->draw);
	}
}

/* Faults that overlap, or follow each other, count as the gravest of them. */
struct loss loss_of(const struct fleet_shape *shape,
		    const struct placement *placement, const json_t *faults)
{
	struct loss loss = { .shape = *shape };

	for (size_t i = 0; i < json_array_size(faults); i++) {
		const json_t *fault = json_array_get(faults, i);
		int64_t lost[ROLES] = { 0 };

		if (names_node(fault)) {
			count_on_node(shape, placed_node(placement, fault),
				      lost);
			loss.by_node = true;
		} else {
			lost[placed_role(placement, fault)] = 1;
		}
		for (size_t role = 0; role < ROLES; role++)
			loss.workers[role] =
				max64(loss.workers[role], lost[role]);
	}
	return loss;
}

static double share_lost(const struct loss *loss, size_t role)
{
	return fmin(1,
		    (double)loss->workers[role] /
			    (double)max64(1, loss->shape.roles[role].replicas));
}

static double gravity(const struct loss *loss)
{
	double most = 0;

	for (size_t role = 0; role < ROLES; role++)
		most = fmax(most, share_lost(loss, role));
	return most;
}

bool loss_is_total(const struct loss *loss)
{
	return gravity(loss) == 1;
}

static bool is_as_grave(const struct loss *loss, const struct loss *other)
{
	if (loss_is_total(loss))
		return true;
	for (size_t role = 0; role < ROLES; role++)
		if (share_lost(loss, role) < share_lost(other, role))
			return false;
	return true;
}

bool loss_may_recur(const struct loss *loss, const int64_t replicas[ROLES])
{
	if (!loss->by_node)
		return true;

	struct loss smaller = { .shape = loss->shape };

	for (size_t role = 0; role < ROLES; role++)
		if (replicas[role]) {
			smaller.shape.roles[role].replicas = replicas[role];
			smaller.shape.roles[role].most_replicas =
				replicas[role];
		}
	for (int64_t node = nodes_at_start(&smaller.shape); node--;) {
		count_on_node(&smaller.shape, node, smaller.workers);
		if (is_as_grave(&smaller, loss))
			return true;
	}
	return false;
}

static int64_t count_turns(const struct placement *placement,
			   const json_t *faults)
{
	int64_t turns = 1;

	for (size_t i = 0; i < json_array_size(faults); i++) {
		const json_t *fault = json_array_get(faults, i);

		if (names_node(fault))
			turns = max64(turns, placement->nodes);
		else if (named_role(placement->replicas, fault) == ROLES)
			turns = max64(turns, count_roles(placement->replicas));
	}
	return turns;
}

struct placements placements_of(const struct fleet_shape *shape,
				const json_t *faults)
{
	struct placement next = { .nodes = nodes_at_start(shape) };
	struct placements distinct = { 0 }, repeats = { 0 };
	VECTOR(struct loss) losses = { 0 }; /* one for each of distinct */

	for (size_t role = 0; role < ROLES; role++)
		next.replicas[role] = shape->roles[role].replicas;
	for (int64_t turns = count_turns(&next, faults); next.turn < turns;
	     next.turn++) {
		struct loss loss = loss_of(shape, &next, faults);
		size_t place = 0;

		while (place < losses.count &&
		       memcmp(losses.items[place].workers, loss.workers,
			      sizeof(loss.workers)) != 0)
			place++;
		if (place < losses.count) {
			VECTOR_PUSH(repeats, next);
			continue;
		}
		VECTOR_PUSH(losses, loss);
		VECTOR_PUSH(distinct, next);
		for (; place &&
		       gravity(&losses.items[place - 1]) < gravity(&loss);
		     place--) {
			losses.items[place] = losses.items[place - 1];
			distinct.items[place] = distinct.items[place - 1];
		}
		losses.items[place] = loss;
		distinct.items[place] = next;
	}
	for (size_t i = 0;
	     i < repeats.count && distinct.count < placements_wanted; i++)
		VECTOR_PUSH(distinct, repeats.items[i]);
	free(repeats.items);
	free(losses.items);
	return distinct;
}
