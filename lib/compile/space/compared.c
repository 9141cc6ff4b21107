#include "compile/space/compared.h"

#include "compile/estimate/resolve.h"
#include "compile/space/legality.h"
#include "settings/document.h"

static void face_search(json_t *config, const struct search_file *search)
{
	static const char *const sections[] = { "traffic", "evaluation" };
	json_t *first =
		legality_config(&search->spaces[0], &(struct candidate){ 0 });

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		json_object_del(config, sections[i]);
		if (json_at(first, sections[i]))
			json_put(config, sections[i],
				 json_incref(json_at(first, sections[i])));
	}
	json_object_del(config, "scenarios");
	json_decref(first);
}

static bool check_starts(const json_t *root, struct compile_cache *cache,
			 struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { .arena = &arena,
					 .notes = json_array(),
					 .error = error };
	struct config config;
	struct role_set set = { 0 };
	struct engine_spec engine;
	bool ok = resolve_prediction(&config, &set, &arena, root, cache,
				     &context) &&
		  role_set_check_fit(&set, error) &&
		  role_set_lower(&set, &engine, error);

	json_decref(context.notes);
	arena_release(&arena);
	return ok;
}

json_t *compared_config(const struct search_file *search, const char *path,
			struct compile_cache *cache, struct error *error)
{
	struct document document;
	json_t *config = NULL;
	bool ok = document_read(&document, path, error);

	if (ok && is_search(document.root)) {
		error_key(error, "optimization",
			  "makes this a search, and optimization.compare takes "
			  "single deployments");
		ok = error_hint(error, "name a file that aisim-score --save "
				       "wrote, or remove this section");
	}
	if (ok) {
		face_search(document.root, search);
		ok = check_starts(document.root, cache, error);
	}
	if (ok)
		config = json_incref(document.root);
	else if (*error->key)
		document_locate(&document, error);
	document_release(&document);
	return config;
}
