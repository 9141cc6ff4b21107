#include "compile/launch/launcher.h"

#include <ctype.h>
#include <string.h>

#include "base/invariant.h"
#include "base/text.h"
#include "compile/launch/shared_flags.h"

static const struct launcher *const launchers[BACKENDS] = {
	[BACKEND_VLLM] = &vllm_launcher,
	[BACKEND_SGLANG] = &sglang_launcher,
	[BACKEND_TRTLLM] = &trtllm_launcher,
};

const struct launcher *launcher_of(enum backend backend)
{
	return launchers[backend];
}

enum backend invocation_backend(const struct invocation *invocation)
{
	enum backend backend = 0;

	while (backend < BACKENDS &&
	       launchers[backend] != invocation->program->launcher)
		backend++;
	INVARIANT(backend < BACKENDS);
	return backend;
}

const struct program *const *launcher_programs(void)
{
	static const struct program *const programs[] = {
		&vllm_server_program,
		&vllm_router_program,
		&vllm_client_program,
		&sglang_server_program,
		&sglang_router_program,
		&sglang_client_program,
		&sglang_serving_client_program,
		&sglang_first_client_program,
		&trtllm_server_program,
		&trtllm_encoder_program,
		&trtllm_proxy_program,
		&trtllm_client_program,
		&lmcache_program,
		&dynamo_vllm,
		&dynamo_sglang,
		&dynamo_trtllm,
		&dynamo_frontend,
		NULL,
	};

	return programs;
}

/* Returns the tag of an image of this repository in any registry, or NULL. */
static const char *tag_of(const char *image, const char *repository)
{
	const char *start = strstr(image, repository);

	if (!start || (start > image && start[-1] != '/'))
		return NULL;
	start += strlen(repository);
	return *start == ':' ? start + 1 : NULL;
}

/*
 * Returns the tag of a copy of the engine's image under another owner, or NULL.
 * The tag must be written as the engine's are. LMCache's are its own releases.
 */
static const char *tag_of_copy(const char *image,
			       const struct launcher *launcher)
{
	const char *tag =
		tag_of(image, strrchr(launcher->release_image, '/') + 1);

	if (!tag || strstr(image, "lmcache/") || !*launcher->tag_prefix)
		return NULL;
	return starts_with(tag, launcher->tag_prefix) ? tag : NULL;
}

const char *launcher_image_release(const struct launcher *launcher,
				   const char *image, struct arena *arena)
{
	const char *tag = tag_of(image, launcher->release_image);

	for (size_t vendor = 0; !tag && vendor < VENDORS; vendor++)
		if (launcher->image_suffixes[vendor])
			tag = tag_of(
				image,
				arena_printf(arena, "%s%s",
					     launcher->release_image,
					     launcher->image_suffixes[vendor]));
	if (!tag)
		tag = tag_of_copy(image, launcher);
	if (!tag)
		return NULL;
	if (*tag == 'v')
		tag++;

	size_t length = strcspn(tag, "-_@");

	/* A commit's hash may start with a digit, but has no dot. */
	if (!isdigit((unsigned char)*tag) || !memchr(tag, '.', length))
		return NULL;
	return arena_printf(arena, "%.*s", (int)length, tag);
}

const char *launcher_image(const struct role *role)
{
	const struct launcher *launcher =
		launcher_of(config_backend(role->config));
	const char *release = role_platform(role).version;
	const char *suffix = launcher->image_suffixes[role->gpu.vendor];

	if (*release == 'v')
		release++;
	return arena_printf(
		role->arena, "%s%s%s:%s%s%s", launcher->registry,
		launcher->release_image, suffix ? suffix : "",
		isdigit((unsigned char)*release) ? launcher->tag_prefix : "",
		release,
		launcher->tag_suffix ? launcher->tag_suffix(&role->gpu, release)
				     : "");
}
