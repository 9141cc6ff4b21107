/*
 * A node is a value of a manifest together with its place, so that each word
 * taken from it knows its line. The readers of each kind of manifest, which are
 * declared here too, walk nodes. A node may be absent, and looking inside an
 * absent one, or one of another type, gives an absent one.
 */
#ifndef COMPILE_MANIFEST_NODE_H
#define COMPILE_MANIFEST_NODE_H

#include "compile/manifest/manifest.h"

struct manifest {
	const struct manifest_request *request;
	struct arena *arena;
	const json_t
		*documents;  /* all that the text has; scalars are strings */
	const json_t *lines; /* of each value, by path */
	json_t *config_maps; /* the data of each ConfigMap, by its name */
	const char
		*object_name; /* of the Kubernetes object being read, or NULL */
};

struct node {
	const struct manifest *manifest;
	json_t *value;	  /* borrowed; NULL if absent or null */
	const char *path; /* such as "[0].spec.replicas" */
};

/* Returns the member with exactly this key, which may hold dots. */
struct node node_member(struct node mapping, const char *key);

/* Follows a dotted path of keys. */
struct node node_at(struct node mapping, const char *path);

/* Returns the item of a list at an index. */
struct node node_item(struct node list, size_t index);

/* Returns how many items a list has, and 0 for any other node. */
size_t node_count(struct node list);

size_t node_line(struct node node);

/* Returns a scalar's text in the arena. For other nodes the text is NULL. */
struct word node_word(struct node node);

/* Returns whether the scalar at a path is a YAML word for true. */
bool node_is_true(struct node mapping, const char *path);

/* Starts an error at the node's line, with a cure. Returns false. */
bool node_refuse(struct node node, const char *message, const char *hint);

/* Each of these reads one document, and fails as manifest_read() does. */
bool kubernetes_read(struct node object);
bool compose_read(struct node file);
bool production_stack_read(struct node values);

#endif
