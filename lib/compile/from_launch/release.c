/* This file decides which release of its engine each launch command runs. */
#include <string.h>

#include "compile/from_launch/deployment.h"
#include "compile/launch/launcher.h"

#define RELEASE_KEY "engine.backend_version"

/* Returns the release that the first server with a telling image runs. */
static const char *image_release(struct invocation *invocations)
{
	const char *first = NULL;

	for (struct invocation *each = invocations; each; each = each->next) {
		if (each->program->kind != PROGRAM_SERVER || !each->image)
			continue;

		const char *release = launcher_image_release(
			each->program->launcher, each->image, each->arena);

		if (!first)
			first = release;
		else if (release && strcmp(release, first) != 0)
			invocation_mention(
				each,
				(struct mention){
					.name = each->image,
					.effect = UNSUPPORTED,
					.why = "all servers are taken to run "
					       "the first one's release" });
	}
	return first;
}

/*
 * Warns of a server whose image is pinned to a release that it does not name.
 */
static void doubt_release(struct invocation *server)
{
	const char *image = server->image;

	if (!image || server->program->kind != PROGRAM_SERVER)
		return;

	const char *folder = strrchr(image, '/');
	const char *pin = strpbrk(folder ? folder : image, ":@");

	if (!pin || (strstr(pin, "latest") && !strchr(pin, '@')))
		return;
	invocation_mention(
		server,
		(struct mention){
			.name = arena_printf(server->arena, "the release of %s",
					     image),
			.effect = UNSUPPORTED,
			.why = "the newest is taken; set " RELEASE_KEY });
}

void deployment_settle_release(json_t *keys, struct invocation *invocations,
			       const struct invocation *any_server,
			       const struct document *given)
{
	const char *release = image_release(invocations);
	const char *asked = json_text_at(given->root, RELEASE_KEY);
	const json_t *origin = json_object_get(given->origins, RELEASE_KEY);

	if (release)
		json_put(keys, RELEASE_KEY, json_string(release));
	if (*asked && (!release || !json_is_integer(origin)))
		release = asked;
	for (struct invocation *each = invocations; each; each = each->next) {
		if (!release)
			doubt_release(each);
		if (!any_server ||
		    each->program->launcher == any_server->program->launcher)
			each->release = release;
	}
}
