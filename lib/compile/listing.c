#include "compile/listing.h"

#include "compile/config/config.h"
#include "compile/kernel/gpu.h"
#include "compile/model/model.h"
#include "compile/space/schema.h"
#include "record/request.h"
#include "record/result.h"

static void write_keys(struct buffer *out)
{
	buffer_puts(out, "# Configuration keys\n\n"
			 "Every key that `aisim-compile` knows. `aisim-compile "
			 "--list keys` prints this\n"
			 "page from the table that validates them. A key set "
			 "to `null` is not given.\n");
	field_reference(out, &config_field);
}

bool listing_write(enum listing listing, struct output *output,
		   struct error *error)
{
	struct buffer *out = output_buffer(output);

	switch (listing) {
	case LISTING_MODELS:
		return model_list(out, output_is_terminal(output), error);
	case LISTING_HARDWARE:
		return gpu_list(out, output_is_terminal(output), error);
	case LISTING_KEYS:
		write_keys(out);
		break;
	case LISTING_SCHEMA:
		schema_write(out);
		break;
	case LISTING_RECORDS:
		flat_reference(out, &request_table);
		flat_reference(out, &result_table);
		break;
	}
	return true;
}
