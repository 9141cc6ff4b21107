#include "base/text.h"
#include "compile/manifest/node.h"
#include "io/yaml.h"

#define KEY_CHARACTERS                                                       \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-/" \
	"\"'"

static const char *next_line(const char *text)
{
	text += strcspn(text, "\n");
	return text + strspn(text, " \t\n");
}

bool manifest_recognize(const char *text)
{
	text += strspn(text, " \t\n");
	while (*text == '#' || starts_with(text, "```"))
		text = next_line(text);
	if (starts_with(text, "---") || starts_with(text, "{{") ||
	    starts_with(text, "%YAML"))
		return true;
	text += strspn(text, "{[- \t\n");

	size_t key = strspn(text, KEY_CHARACTERS);

	return key && text[key] == ':';
}

/*
 * Returns the number of the first line with an action of a template, or 0. A
 * chat template in a ConfigMap has braces too, so in valid YAML only Helm's own
 * objects count.
 */
static size_t template_line(const char *text, bool is_valid)
{
	for (size_t number = 1; *text; number++) {
		size_t length = strcspn(text, "\n");
		const char *end = text + length;
		bool in_action = false;

		text += strspn(text, " ");
		for (const char *at = text; *text != '#' && at < end; at++) {
			in_action = in_action || starts_with(at, "{{");
			if (in_action &&
			    (!is_valid || starts_with(at, ".Values.") ||
			     starts_with(at, ".Release.")))
				return number;
		}
		text = *end ? end + 1 : end;
	}
	return 0;
}

typedef bool document_reader(struct node document);

static document_reader *reader_of(const json_t *document)
{
	if (json_at(document, "kind"))
		return kubernetes_read;
	if (json_at(document, "services"))
		return compose_read;
	if (json_at(document, "servingEngineSpec"))
		return production_stack_read;
	return NULL;
}

bool manifest_is_known(const char *text)
{
	struct error ignored = { 0 };
	json_t *lines = json_object();
	json_t *documents =
		yaml_read_documents(text, strlen(text), lines, &ignored);
	bool known = false;

	for (size_t i = 0; !known && i < json_array_size(documents); i++)
		known = reader_of(json_array_get(documents, i)) != NULL;
	json_decref(documents);
	json_decref(lines);
	return known;
}

static bool read_documents(const struct manifest *manifest)
{
	struct node all = {
		.manifest = manifest,
		.value = (json_t *)manifest->documents,
		.path = "",
	};
	bool known = false;

	for (size_t i = 0; i < node_count(all); i++) {
		struct node document = node_item(all, i);
		document_reader *read = reader_of(document.value);

		if (read && !read(document))
			return false;
		known = known || read;
	}
	return known ||
	       node_refuse(node_item(all, 0),
			   "this YAML has no kind (Kubernetes), services "
			   "(Compose) or servingEngineSpec (production stack)",
			   "for another chart, give the output of `helm "
			   "template`; for a server's options file, give its "
			   "command with --config");
}

/* Adds the ConfigMaps among a list of objects. The first of a name counts. */
static void index_config_maps(json_t *maps, const json_t *objects)
{
	for (size_t i = 0; i < json_array_size(objects); i++) {
		const json_t *object = json_array_get(objects, i);
		const char *name = json_text_at(object, "metadata.name");
		json_t *data = json_at(object, "data");

		index_config_maps(maps, json_at(object, "items"));
		if (data && !json_object_get(maps, name) &&
		    strcmp(json_text_at(object, "kind"), "ConfigMap") == 0)
			json_put(maps, name, json_incref(data));
	}
}

bool manifest_read(const struct manifest_request *request)
{
	const char *text = request->text.text;
	struct error *error = request->error;
	json_t *lines = json_object();
	json_t *documents =
		yaml_read_documents(text, strlen(text), lines, error);
	size_t template = template_line(text, documents != NULL);
	struct manifest manifest = {
		.request = request,
		.arena = request->scope.arena,
		.documents = documents,
		.lines = lines,
		.config_maps = json_object(),
	};
	bool ok = false;

	index_config_maps(manifest.config_maps, documents);
	if (template) {
		error_set(
			error,
			"this is a Helm template, which has not been rendered");
		error_hint(error, "give the output of `helm template`");
		error->line = template;
	}
	if (documents && !template)
		ok = read_documents(&manifest);
	else if (error->line)
		error->line = request->text.line
				      ? error->line + request->text.line - 1
				      : 0;
	json_decref(manifest.config_maps);
	json_decref(documents);
	json_decref(lines);
	return ok;
}
