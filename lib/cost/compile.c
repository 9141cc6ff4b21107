#include "cost/compile.h"

#include "base/yaml.h"
#include "cost/cast.h"
#include "cost/lower.h"
#include "cost/provenance.h"
#include "record/spec.h"

static bool write_spec(struct buffer *out, struct cast *cast,
		       const struct config *config, struct error *error)
{
	struct engine_spec engine = { ENGINE_VERSION,
				      .router = config->router };

	if (!config_check_backend(config, error))
		return false;
	for (size_t i = 0; i < cast->count; i++)
		if (!role_find_kernels(&cast->roles[i], error) ||
		    !lower_role(&engine, &cast->roles[i], &cast->memories[i],
				error))
			return false;

	json_t *provenance = json_object();
	json_t *warnings = json_array();

	for (size_t i = 0; i < cast->count; i++) {
		json_put(provenance, role_names[cast->roles[i].kind],
			 provenance_of(&cast->roles[i]));
		provenance_warn(warnings, &cast->roles[i], &cast->memories[i]);
	}

	if (engine.transfer &&
	    cast->roles[0].kv_dtype != cast->roles[1].kv_dtype)
		json_say(warnings,
			 "the prefill and decode workers have different KV "
			 "types, which the engines cannot transfer between");

	json_t *spec = spec_new(config_write(config), provenance, warnings,
				field_write(&engine_field, &engine));

	json_write_line(out, spec);
	json_decref(spec);
	return true;
}

static void write_config(struct buffer *out, const struct config *config)
{
	json_t *values = config_write(config);

	yaml_write(out, values);
	json_decref(values);
}

static void write_memory(struct output *output, const struct cast *cast)
{
	bool as_table = output_is_terminal(output);

	for (size_t i = 0; i < cast->count; i++) {
		buffer_add(output_buffer(output), "\n", as_table && i);
		memory_write(output_buffer(output), &cast->memories[i],
			     as_table);
	}
}

static bool compile_document(const struct document *document, enum emit emit,
			     struct output *output,
			     const struct field_context *context)
{
	struct error *error = context->error;
	struct config config;
	struct cast cast = { 0 };

	if (!config_read(&config, document, context) ||
	    !config_load_hosts(&config, context) ||
	    !cast_resolve(&cast, &config, context))
		return false;
	if (!cast_check_fit(&cast, error)) {
		if (emit != EMIT_MEMORY)
			return false;
		error->status = STATUS_FAILED;
	}
	if (emit == EMIT_SPEC)
		return write_spec(output_buffer(output), &cast, &config, error);
	if (emit == EMIT_CONFIG)
		write_config(output_buffer(output), &config);
	else
		write_memory(output, &cast);
	return true;
}

bool compile(const struct compile_options *options, struct output *output,
	     json_t *notes, struct error *error)
{
	struct arena arena = { 0 };
	struct field_context context = { &arena, notes, error };
	struct document document;
	bool ok = document_open(&document, options->path, &options->settings,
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
