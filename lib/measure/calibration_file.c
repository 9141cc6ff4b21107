#include "measure/calibration_file.h"

#include "base/input.h"
#include "base/yaml.h"
#include "cost/serving.h"

/* The built-in entries, after one for each name that says what none means. */
static struct calibration with_defaults(const struct calibration *builtin,
					struct arena *arena)
{
	struct serving neutral = serving_of(NULL, NULL, NULL);
	size_t count = CONSTANTS + builtin->constants.count;
	struct constant *entries = arena_alloc(arena, count * sizeof(*entries));

	for (size_t i = 0; i < count; i++)
		entries[i] =
			i < CONSTANTS
				? (struct constant){ .name = (int)i,
						     .backend = UNSET,
						     .generation = UNSET,
						     .value =
							     neutral.values[i] }
				: builtin->constants.items[i - CONSTANTS];
	return (struct calibration){ .constants = { entries, count } };
}

static bool is_felt(const struct runs *runs, int backend,
		    const struct calibration *calibration,
		    const struct constant *entry)
{
	for (size_t i = 0; i < runs->count; i++) {
		const struct prediction *prediction =
			&runs->items[i].prediction;

		if (prediction->config.engine.backend == backend &&
		    prediction_feels(prediction, calibration, entry))
			return true;
	}
	return false;
}

/* They keep their order, so each run still gets the value that it had. */
bool calibration_of_runs(struct calibration *calibration, struct runs *runs,
			 struct error *error)
{
	const struct calibration *builtin =
		catalog_calibration(&runs->catalog, error);

	if (!builtin)
		return false;

	struct arena *arena = &runs->catalog.arena;
	struct calibration all = with_defaults(builtin, arena);
	VECTOR(struct constant) felt = { 0 };

	for (int backend = 0; backend_names[backend]; backend++) {
		for (size_t i = 0; i < all.constants.count; i++) {
			if (!is_felt(runs, backend, &all,
				     &all.constants.items[i]))
				continue;
			VECTOR_PUSH(felt, all.constants.items[i]);
			felt.items[felt.count - 1].backend = backend;
		}
	}
	*calibration = (struct calibration){
		.constants = { arena_copy(arena, felt.items,
					  felt.count * sizeof(*felt.items)),
			       felt.count }
	};
	free(felt.items);
	return true;
}

void calibration_keep(struct calibration *calibration,
		      const bool names[CONSTANTS])
{
	struct constant *entries = calibration->constants.items;
	size_t kept = 0;

	for (size_t i = 0; i < calibration->constants.count; i++)
		if (names[entries[i].name])
			entries[kept++] = entries[i];
	calibration->constants.count = kept;
}

static void put_scope(struct buffer *out, const struct constant *entry)
{
	if (entry->backend != UNSET)
		buffer_printf(out, ", backend: %s",
			      backend_names[entry->backend]);
	if (entry->before)
		buffer_printf(out, ", before: '%s'", entry->before);
	if (entry->generation != UNSET)
		buffer_printf(out, ", generation: %s",
			      generation_names[entry->generation]);
}

void stencil_make(struct stencil *stencil,
		  const struct calibration *calibration)
{
	struct buffer *text = &stencil->text;

	buffer_puts(text, "# From aisim-collect calibrate. A prediction's "
			  "engine.calibration names this file.\nconstants:\n");
	for (size_t i = 0; i < calibration->constants.count; i++) {
		const struct constant *entry = &calibration->constants.items[i];

		buffer_printf(text, "  - {name: %s",
			      constant_names[entry->name]);
		put_scope(text, entry);
		buffer_puts(text, ", value: ");

		struct gap gap = { text->length, text->length };

		VECTOR_PUSH(stencil->gaps, gap);
		buffer_printf(text, "}  # was %g\n", entry->value);
	}
}

/* Finds the next number that a key "value" has, outside the comments. */
static bool find_gap(const char *text, struct gap *gap)
{
	static const char key[] = "value";

	for (const char *at = text + gap->end; *at;) {
		if (*at == '#') {
			at += strcspn(at, "\n");
		} else if (strncmp(at, key, strlen(key)) != 0) {
			at++;
		} else {
			at += strlen(key);
			at += strspn(at, "\"': \t\r\n");
			gap->start = (size_t)(at - text);
			gap->end = gap->start + strcspn(at, ",} \t\r\n");
			return true;
		}
	}
	return false;
}

/* Whether each gap is its entry's value, and no other's: an alias may hide it.
 */
static bool check_gaps(const struct stencil *stencil, size_t entries,
		       struct error *error)
{
	double *marks = xcalloc(stencil->gaps.count, sizeof(*marks));
	struct buffer text = { 0 };
	size_t sound = 0;

	for (size_t i = 0; i < stencil->gaps.count; i++)
		marks[i] = -(double)(i + 1);
	stencil_fill(stencil, marks, &text);

	struct error unreadable;
	json_t *root =
		yaml_read(buffer_string(&text), text.length, NULL, &unreadable);
	const json_t *list = json_at(root, "constants");

	while (sound < stencil->gaps.count &&
	       json_number_at(json_array_get(list, sound), "value") ==
		       marks[sound])
		sound++;
	json_decref(root);
	buffer_release(&text);
	free(marks);
	if (sound == entries)
		return true;
	error_set(error, "its value cannot be rewritten in place");
	error_hint(error,
		   "write it as 'value: NUMBER', with no anchor, alias or tag");
	error_under_index(error, sound);
	return error_under(error, "constants");
}

bool stencil_read(struct stencil *stencil, struct calibration *calibration,
		  const char *path, struct arena *arena, struct error *error)
{
	struct gap gap = { 0 };

	if (!calibration_read(calibration, path, arena, error) ||
	    !input_read_file(path, &stencil->text, error))
		return false;

	size_t entries = calibration->constants.count;

	if (!entries) {
		error_key(error, "constants", "there are none to refit");
		error_hint(error, "list them, or leave out --from");
		return document_locate_in(path, error);
	}
	while (stencil->gaps.count < entries &&
	       find_gap(buffer_string(&stencil->text), &gap))
		VECTOR_PUSH(stencil->gaps, gap);
	return check_gaps(stencil, entries, error) ||
	       document_locate_in(path, error);
}

void stencil_fill(const struct stencil *stencil, const double *values,
		  struct buffer *out)
{
	const struct buffer *text = &stencil->text;
	size_t done = 0;

	for (size_t i = 0; i < stencil->gaps.count; i++) {
		const struct gap *gap = &stencil->gaps.items[i];

		buffer_add(out, text->data + done, gap->start - done);
		json_write_real(out, values[i]);
		done = gap->end;
	}
	buffer_add(out, text->data + done, text->length - done);
}

void stencil_release(struct stencil *stencil)
{
	buffer_release(&stencil->text);
	free(stencil->gaps.items);
}
