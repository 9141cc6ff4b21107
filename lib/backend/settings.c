#include "backend/settings.h"

#include "base/invariant.h"

bool backend_has(enum backend backend, enum engine_setting setting)
{
	return backend_traits(backend)->settings[setting];
}

enum backend backend_with(enum engine_setting setting)
{
	enum backend backend = 0;

	while (!backend_has(backend, setting)) {
		backend++;
		INVARIANT(backend < BACKENDS);
	}
	return backend;
}
