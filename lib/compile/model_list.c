/* The built-in models, for aisim-compile --list. */
#include <string.h>

#include "compile/forward/forward.h"
#include "io/data_path.h"
#include "io/text_table.h"
#include "record/stream.h"

static const char *weights_of(const struct model *model)
{
	const struct layer_kind *last =
		&model->layers.items[model->layers.count - 1];

	return dtype_names[last->dtypes[last->sparse ? MODULE_EXPERTS
						     : MODULE_MLP]];
}

static void list_one(struct buffer *out, struct text_table *table,
		     const char *name, const struct model *model,
		     struct arena *arena)
{
	struct forward forward;

	forward_build(&forward, model, &(struct layout){ 1, 1, 1, 1, 1, 1 },
		      arena);
	if (table) {
		text_table_cell(table, "%s", name);
		text_table_number(table, forward.parameters / 1e9, 1);
		text_table_cell(table, "%s", weights_of(model));
		text_table_cell(table, "%s",
				model->tower ? "text, images" : "text");
		text_table_end_row(table);
		return;
	}

	json_t *record = record_new("model");

	json_put(record, "name", json_string_nocheck(name));
	json_put(record, "parameters", json_real(forward.parameters));
	json_put(record, "weights", json_string(weights_of(model)));
	json_put(record, "vision", json_boolean(model->tower));
	json_write_line(out, record);
	json_decref(record);
}

bool model_list(struct buffer *out, bool as_table, struct error *error)
{
	struct arena arena = { 0 };
	struct paths paths = data_path_list("models", ".json", &arena);
	struct text_table table = { .left = 1 << 2 | 1 << 3 };
	bool ok = true;

	if (as_table)
		text_table_row(&table,
			       "model|billion parameters|weights|takes");
	for (size_t i = 0; ok && i < paths.count; i++) {
		struct model model;

		/* The other files of a checkpoint may lie beside it. */
		if (strstr(paths.items[i], "_config.json"))
			continue;
		ok = model_read(&model, paths.items[i], &arena, error);
		if (ok && model.layers.count)
			list_one(out, as_table ? &table : NULL,
				 data_path_name(paths.items[i], &arena), &model,
				 &arena);
	}
	text_table_finish(&table, out, "");
	arena_release(&arena);
	return ok;
}
