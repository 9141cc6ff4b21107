/* This file lists the built-in models, for aisim-compile --list models. */
#include <string.h>

#include "compile/forward/forward.h"
#include "io/data_path.h"
#include "io/text_table.h"
#include "record/stream.h"

/*
 * Returns the type of the last layer's MLP or experts, as most weights have it.
 */
static const char *weights_of(const struct model *model)
{
	const struct layer_kind *last =
		&model->layers.items[model->layers.count - 1];

	return dtype_names[last->dtypes[last->sparse ? MODULE_EXPERTS
						     : MODULE_MLP]];
}

/* Adds a row to the table or, if that is NULL, a JSON line to out. */
static void list_one(struct buffer *out, struct text_table *table,
		     const char *name, const struct model *model,
		     struct arena *arena)
{
	static const struct layout one_gpu = {
		.tensor = 1,
		.ranks = 1,
		.stages = 1,
		.moe_tensor = 1,
		.moe_expert = 1,
		.tower_tensor = 1,
	};
	struct forward forward;

	forward_build(&forward, model, &one_gpu, arena);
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
