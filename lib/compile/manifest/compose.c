/*
 * This file reads the services of a Compose file. As Compose does, it fills in
 * ${NAME} from the file .env beside it, but never from the environment.
 */
#include "base/number.h"
#include "compile/config/warning_note.h"
#include "compile/manifest/node.h"
#include "compile/manifest/variables_file.h"
#include "compile/shell/expand.h"

/* Returns a scalar with its variables filled in from the file's scope. */
static struct word interpolate(struct node node, struct scope *file)
{
	struct word word = node_word(node);

	return word.text ? expand_text(word, QUOTING_COMPOSE, file) : word;
}

static const char *host_path(struct node node, const char *path)
{
	if (*path == '/')
		return path;
	return arena_printf(node.manifest->arena, "%s%s",
			    node.manifest->request->folder, path);
}

/* Reads a list of words, or a text that is split as a shell would. */
static const struct word *read_command(struct node node, struct scope *file)
{
	struct words words = { 0 };

	if (!node.value)
		return NULL;
	if (json_is_string(node.value))
		split_words(&words, interpolate(node, file), file);
	for (size_t i = 0; i < node_count(node); i++) {
		struct word word = interpolate(node_item(node, i), file);

		if (word.text)
			VECTOR_PUSH(words, word);
	}
	return words_finish(&words, file->arena);
}

/* A variable without a value takes that of the file's scope. */
static void pass_variable(struct scope *scope, const char *name,
			  struct word value, const struct scope *file)
{
	if (!value.text)
		value = scope_value(file, name);
	name = arena_string(scope->arena, name);
	if (value.text)
		scope_export(scope, name, value);
	else
		scope_export_name(scope, name);
}

static void read_environment(struct scope *scope, struct node node,
			     struct scope *file)
{
	const char *name;
	json_t *unused;

	json_object_foreach(node.value, name, unused)
		pass_variable(scope, name,
			      interpolate(node_member(node, name), file), file);
	for (size_t i = 0; i < node_count(node); i++) {
		struct word word = interpolate(node_item(node, i), file);

		if (word.text && strchr(word.text, '='))
			scope_export_assignment(scope, word);
		else if (word.text)
			pass_variable(scope, word.text,
				      (struct word){ .text = NULL }, file);
	}
}

static void read_variable_files(struct scope *scope, struct node node,
				struct scope *file)
{
	if (json_is_object(node.value))
		node = node_at(node, "path");
	for (size_t i = 0; i < node_count(node); i++)
		read_variable_files(scope, node_item(node, i), file);

	const char *path = interpolate(node, file).text;

	if (path)
		variables_file_read(scope, host_path(node, path),
				    node.manifest->request->notes);
}

static const struct word *read_mounts(struct node volumes, struct scope *file)
{
	struct words mounts = { 0 };

	for (size_t i = 0; i < node_count(volumes); i++) {
		struct node volume = node_item(volumes, i);
		struct word mount = interpolate(volume, file);
		const char *from =
			interpolate(node_at(volume, "source"), file).text;
		const char *to =
			interpolate(node_at(volume, "target"), file).text;

		if (from && to)
			mount.text =
				arena_printf(file->arena, "%s:%s", from, to);
		if (!mount.text)
			continue;
		mount.text = host_path(volume, mount.text);
		VECTOR_PUSH(mounts, mount);
	}
	return words_finish(&mounts, file->arena);
}

static double count_cpus(struct node service, struct scope *file)
{
	struct node limit = node_at(service, "deploy.resources.limits.cpus");

	if (!limit.value)
		limit = node_at(service, "cpus");
	return container_cpus(interpolate(limit, file));
}

static int64_t count_gpus(struct node service, struct scope *file)
{
	struct node device = node_item(
		node_at(service, "deploy.resources.reservations.devices"), 0);
	int64_t count =
		word_integer(interpolate(node_at(device, "count"), file), 0);
	struct node ids = node_at(device, "device_ids");

	for (size_t i = 0; i < node_count(ids); i++)
		for (const char *id = interpolate(node_item(ids, i), file).text;
		     id; id = strchr(id + (*id == ','), ','))
			count = min64(count, INT32_MAX) + 1;
	return max64(0, min64(count, INT32_MAX));
}

static bool read_service(struct node service, const char *name,
			 struct scope *file)
{
	const struct manifest_request *request = service.manifest->request;
	struct node replicas = node_at(service, "deploy.replicas");

	if (json_at(service.value, "extends"))
		return node_refuse(
			node_at(service, "extends"), "extends is not followed",
			"give the output of `docker compose config`");
	if (!replicas.value)
		replicas = node_at(service, "scale");

	struct container container = {
		.name = name,
		.line = node_line(service),
		.image = interpolate(node_at(service, "image"), file).text,
		.command = read_command(node_at(service, "entrypoint"), file),
		.arguments = read_command(node_at(service, "command"), file),
		.scope = request->scope,
		.mounts = read_mounts(node_at(service, "volumes"), file),
		.replicas = interpolate(replicas, file),
		.gpus = count_gpus(service, file),
		.cpus = count_cpus(service, file),
	};

	read_variable_files(&container.scope, node_at(service, "env_file"),
			    file);
	read_environment(&container.scope, node_at(service, "environment"),
			 file);
	return scope_check_work(file, request->error) &&
	       request->visit(&container, request->state);
}

static bool is_started(struct node service, const struct scope *file)
{
	const json_t *profiles = json_at(service.value, "profiles");
	const char *active = scope_value(file, "COMPOSE_PROFILES").text;
	const char *list =
		arena_printf(file->arena, ",%s,", active ? active : "");

	for (size_t i = 0; i < json_array_size(profiles); i++) {
		const char *profile =
			json_string_value(json_array_get(profiles, i));

		if (profile &&
		    strstr(list, arena_printf(file->arena, ",%s,", profile)))
			return true;
	}
	return json_array_size(profiles) == 0;
}

bool compose_read(struct node file)
{
	const struct manifest_request *request = file.manifest->request;
	struct node services = node_at(file, "services");
	struct scope scope = request->scope;
	const char *name;
	json_t *unused;

	variables_file_read(&scope, host_path(file, ".env"), NULL);
	if (json_at(file.value, "include"))
		json_append_printf(request->notes, WARNING_NOTE
				   "the files under 'include' are left out");
	json_object_foreach(services.value, name, unused) {
		struct node service = node_member(services, name);

		if (!is_started(service, &scope))
			json_append_printf(
				request->notes,
				WARNING_NOTE
				"service '%s' is left out, as COMPOSE_PROFILES "
				"in .env names none of its profiles",
				name);
		else if (!read_service(service, name, &scope))
			return false;
	}
	return true;
}
