#include "record/upkeep/role_kind.h"

#include <stddef.h>

const char *const role_names[] = { "aggregated", "prefill", "decode", "encoder",
				   NULL };
