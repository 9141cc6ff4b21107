/* What aisim-collect host is to measure, from a prediction and from options. */
#ifndef COLLECT_HOST_HOST_PLAN_H
#define COLLECT_HOST_HOST_PLAN_H

#include "compile/config/frontend.h"
#include "settings/cli.h"

struct host_options {
	const char *config_path; /* may be NULL */
	struct settings config_settings;
	struct settings settings; /* each with a key of struct host_plan */
	struct settings images;	  /* WxH or WxHxN */
	const char *recording_path;
	bool show;
};

struct host_plan {
	const char *table, *model, *model_path, *python;
	int frontend, transport, encoding; /* the first two may be UNSET */
	int64_t min_pixels, max_pixels, text_tokens;
	double timeout;

	int64_t tensor; /* of the prediction's workers, or 1 */
	ARRAY(struct image_kind) images;
};

/* The plan is the arena's, and has a table. Options override the file. */
bool host_plan_make(struct host_plan *plan, const struct host_options *options,
		    struct arena *arena, struct error *error);

/* Needs the plan's model. */
struct measured_for host_plan_row(const struct host_plan *plan, size_t image,
				  enum frontend_kind frontend,
				  enum feature_transport transport);

#endif
