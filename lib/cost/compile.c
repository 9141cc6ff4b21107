#include "cost/compile.h"

#include "base/yaml.h"
#include "cost/lower.h"
#include "cost/provenance.h"
#include "record/spec.h"

static void write_spec(struct buffer *out, const struct role *role,
		       const struct memory *memory, struct arena *arena)
{
	struct engine_spec engine = { ENGINE_VERSION,
				      lower_role(role, memory, arena) };
	json_t *provenance = json_object();
	json_t *warnings = json_array();

	json_put(provenance, role->name, provenance_of(role));
	provenance_warn(warnings, role, memory);

	json_t *spec =
		spec_new(field_write(&config_field, role->config), provenance,
			 warnings, field_write(&engine_field, &engine));

	json_write_line(out, spec);
	json_decref(spec);
}

static void write_config(struct buffer *out, const struct config *config)
{
	json_t *values = field_write(&config_field, config);

	yaml_write(out, values);
	json_decref(values);
}

static bool check_backend(const struct config *config,
			  const struct document *document, struct error *error)
{
	if (config->engine.backend == BACKEND_SGLANG)
		return true;
	error_key(error, "engine.backend",
		  "not supported: the scheduler of %s%s is not modelled, only "
		  "its memory",
		  backend_names[config->engine.backend],
		  json_at(document->root, "engine.backend") ? ""
							    : ", the default,");
	return error_hint(
		error,
		"set engine.backend to sglang, or pass --backend sglang");
}

static bool compile_document(const struct document *document, enum emit emit,
			     struct output *output,
			     const struct field_context *context)
{
	struct error *error = context->error;
	struct config config;
	struct role role;
	struct memory memory;

	if (!config_read(&config, document, context) ||
	    !role_resolve(&role, &config, context->arena, error) ||
	    !memory_account(&memory, &role, error))
		return false;
	provenance_note(context->notes, &role);
	if (!memory.fits) {
		memory_refuse(&memory, &role, error);
		if (emit != EMIT_MEMORY)
			return false;
		error->status = STATUS_FAILED;
	}
	if (emit == EMIT_SPEC && (!check_backend(&config, document, error) ||
				  !role_find_kernels(&role, error)))
		return false;
	if (emit == EMIT_SPEC)
		write_spec(output_buffer(output), &role, &memory,
			   context->arena);
	else if (emit == EMIT_CONFIG)
		write_config(output_buffer(output), &config);
	else
		memory_write(output_buffer(output), &memory,
			     output_is_terminal(output));
	return true;
}

bool compile(const struct compile_options *options, struct output *output,
	     json_t *notes, struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { &arena, notes, error };
	struct document document;
	bool ok = document_read(&document, options->path, error);

	for (size_t i = 0; ok && i < options->settings.count; i++)
		ok = document_apply(&document, &options->settings.items[i],
				    error);
	if (ok) {
		ok = compile_document(&document, (enum emit)options->emit,
				      output, &context);
		if (error->status != STATUS_OK)
			document_locate(&document, error);
	}
	output_flush_locked(output);
	document_release(&document);
	arena_release(&arena);
	return ok;
}

bool compile_list(enum listing listing, struct output *output,
		  struct error *error)
{
	struct buffer *out = output_buffer(output);

	if (listing == LISTING_MODELS)
		return model_list(out, output_is_terminal(output), error);
	if (listing == LISTING_HARDWARE)
		return gpu_list(out, output_is_terminal(output), error);
	buffer_puts(out, "# Configuration keys\n\n"
			 "Every key that `aisim-compile` knows. `aisim-compile "
			 "--list keys` prints this\n"
			 "page from the table that validates them. A key set "
			 "to `null` is not given.\n");
	field_reference(out, &config_field);
	return true;
}
