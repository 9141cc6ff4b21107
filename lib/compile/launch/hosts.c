#include "compile/launch/hosts.h"

#include <string.h>

/* SGLang also takes the ports from 233 to 239 above its own. */
enum {
	PORT_STRIDE = 20
};

static bool has_room(const struct host *host, const struct gpu *gpu,
		     int64_t gpus)
{
	return strcmp(host->gpu->name, gpu->name) == 0 &&
	       host->used + gpus <= gpu->gpus_per_node;
}

static void seat_role(struct seating *seating, const struct role_set *set,
		      size_t index)
{
	const struct role *role = &set->roles[index];
	int64_t gpus = role_gpus(role);
	int64_t hosts = divide_up(gpus, role->gpu.gpus_per_node);

	while (gpus % hosts)
		hosts++;

	struct seat seat = { index, 0, (size_t)hosts, .gpus = gpus / hosts };

	for (int64_t i = 0; i < role->worker->parallelism.replicas; i++) {
		while (seat.host < seating->hosts.count &&
		       !has_room(&seating->hosts.items[seat.host], &role->gpu,
				 gpus))
			seat.host++;
		while (seating->hosts.count < seat.host + seat.hosts)
			VECTOR_PUSH(seating->hosts,
				    (struct host){ &role->gpu });
		seat.first_gpu = seating->hosts.items[seat.host].used;
		seat.port = FRONT_PORT + PORT_STRIDE * (1 + seat.first_gpu);
		for (size_t host = seat.host; host < seat.host + seat.hosts;
		     host++)
			seating->hosts.items[host].used +=
				hosts > 1 ? role->gpu.gpus_per_node : gpus;
		VECTOR_PUSH(seating->seats, seat);
	}
}

struct seating seating_of(const struct role_set *set)
{
	struct seating seating = { 0 };

	for (size_t i = 0; i < set->count; i++)
		seat_role(&seating, set, i);
	return seating;
}

void seating_release(struct seating *seating)
{
	free(seating->hosts.items);
	free(seating->seats.items);
}
