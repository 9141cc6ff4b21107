#include "compile/role/startup.h"

bool startup_allows(const struct role *role, const struct memory *memory)
{
	return role && memory;
}

bool startup_refuse(const struct role *role, const struct memory *memory,
		    struct error *error)
{
	return !startup_allows(role, memory) && error;
}

const char *startup_warning(const struct role *role,
			    const struct memory *memory)
{
	return startup_allows(role, memory) ? NULL : "";
}
