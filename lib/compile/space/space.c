#include "compile/space/space.h"

#include <string.h>

#include "base/text.h"

static const double points_max = 1e15;

void space_release(struct space *space)
{
	for (size_t scope = 0; scope < SCOPES; scope++) {
		for (size_t i = 0; i < space->variables[scope].count; i++)
			domain_release(
				&space->variables[scope].items[i].domain);
		free(space->variables[scope].items);
	}
	for (size_t role = 0; role < ROLES; role++)
		domain_release(&space->replicas[role]);
	json_decref(space->base);
	arena_release(&space->arena);
}

const char *replicas_key(enum role_kind role)
{
	return role == ROLE_ENCODER ? "replicas" : "parallelism.replicas";
}

/* Returns the rest of a path that is inside a section, or else NULL. */
static const char *below(const char *path, const char *section)
{
	size_t length = strlen(section);

	if (strncmp(path, section, length) != 0 || path[length] != '.')
		return NULL;
	return path + length + 1;
}

static size_t scope_of(const char *path)
{
	const char *worker = below(path, "engine.workers");

	for (size_t role = 0; worker && role < ROLES; role++)
		if (below(worker, role_names[role]))
			return role;
	if (below(path, "traffic.load") || below(path, "traffic.stop") ||
	    below(path, "router") || starts_with(path, "autoscaler") ||
	    starts_with(path, "planner"))
		return SCOPE_LOAD;
	return SCOPE_ALL;
}

bool space_add_variable(struct space *space, const char *path,
			struct domain domain, bool merges, struct error *error)
{
	struct variable variable = { .path = arena_string(&space->arena, path),
				     .domain = domain,
				     .merges = merges };
	size_t scope = scope_of(path);

	VECTOR_PUSH(space->variables[scope], variable);
	if ((double)space->sizes[scope] * (double)domain.count > points_max) {
		error_limit(error, "takes the search past %g combinations",
			    points_max);
		error_under(error, path);
		return error_hint(error, "use larger steps, or scale: log");
	}
	space->sizes[scope] *= domain.count;
	return true;
}

double space_size(const struct space *space)
{
	double size = 1;

	for (size_t role = ROLES; role--;)
		size *= (double)max64(1, space->replicas[role].count);
	for (size_t scope = SCOPES; scope--;)
		size *= (double)space->sizes[scope];
	return size;
}

bool space_varies(const struct space *space, const char *path)
{
	for (size_t scope = 0; scope < SCOPES; scope++) {
		for (size_t i = 0; i < space->variables[scope].count; i++) {
			const struct variable *variable =
				&space->variables[scope].items[i];

			if (variable->domain.count > 1 &&
			    (strcmp(variable->path, path) == 0 ||
			     below(variable->path, path) ||
			     below(path, variable->path)))
				return true;
		}
	}
	return false;
}

/*
 * Calls take with the path and the value of each key that a candidate sets.
 * take owns the value that it is given.
 */
static void each_setting(const struct space *space,
			 const struct candidate *candidate,
			 void (*take)(void *, const char *, json_t *),
			 void *context)
{
	struct arena arena = { 0 };

	for (size_t scope = SCOPES; scope--;) {
		int64_t point = candidate->points[scope];

		for (size_t i = 0; i < space->variables[scope].count; i++) {
			const struct variable *variable =
				&space->variables[scope].items[i];
			json_t *value =
				domain_value(&variable->domain,
					     point % variable->domain.count);
			const char *key;
			json_t *member;

			point /= variable->domain.count;
			if (!variable->merges) {
				take(context, variable->path, value);
				continue;
			}
			json_object_foreach(value, key, member)
				take(context,
				     arena_printf(&arena, "%s.%s",
						  variable->path, key),
				     json_incref(member));
			json_decref(value);
		}
	}
	for (enum role_kind role = 0; role < ROLES; role++)
		if (candidate->replicas[role])
			take(context,
			     role_path(role, replicas_key(role), &arena),
			     json_integer(candidate->replicas[role]));
	arena_release(&arena);
}

static void put_setting(void *config, const char *path, json_t *value)
{
	json_put_at(config, path, value);
}

json_t *space_config(const struct space *space,
		     const struct candidate *candidate)
{
	json_t *config = alloc_checked(json_deep_copy(space->base));

	each_setting(space, candidate, put_setting, config);
	return config;
}

static void describe_setting(void *context, const char *path, json_t *value)
{
	struct buffer *out = context;
	const char *worker = below(path, "engine.workers");
	const char *last_dot = strrchr(path, '.');

	if (out->length)
		buffer_puts(out, " ");
	if (worker)
		buffer_printf(out, "%.*s.", (int)strcspn(worker, "."), worker);
	buffer_printf(out, "%s=", last_dot ? last_dot + 1 : path);
	if (json_is_string(value))
		buffer_puts(out, json_string_value(value));
	else
		json_write(out, value, JSON_LINE);
	json_decref(value);
}

void space_describe(struct buffer *out, const struct space *space,
		    const struct candidate *candidate)
{
	each_setting(space, candidate, describe_setting, out);
}

bool space_lists(const struct space *space, const char *path, int64_t value)
{
	size_t scope = scope_of(path);

	for (size_t i = 0; i < space->variables[scope].count; i++) {
		const struct variable *variable =
			&space->variables[scope].items[i];
		const json_t *choices = variable->domain.choices;

		if (strcmp(variable->path, path) != 0)
			continue;
		for (size_t k = 0; k < json_array_size(choices); k++)
			if (json_integer_value(json_array_get(choices, k)) ==
			    value)
				return true;
	}
	return false;
}
