/* What the files that hold the configuration's field tables share. */
#ifndef COMPILE_CONFIG_SECTIONS_H
#define COMPILE_CONFIG_SECTIONS_H

#include "compile/config/config.h"

extern const char *const attention_dtype_names[];
extern const char *const estimation_mode_names[];
extern const char *const fallback_policy_names[];

/* Sections that have a file of their own, and their rules across keys. */
extern const struct field worker_config_fields[], encoder_config_fields[];
bool worker_config_check(void *section, const json_t *given,
			 struct error *error);
bool encoder_config_check(void *section, const json_t *given,
			  struct error *error);

#define ESTIMATOR_FIELD(owner, member, names) \
	.key = #member, .type = FIELD_CHOICE, \
	.offset = offsetof(struct owner, estimator.member), .choices = (names)

/* Keys that choose kernels and estimators: the engine's, and again a role's. */
// clang-format off
#define ESTIMATOR_FIELDS(owner, variants, database_default) \
	{ ESTIMATOR_FIELD(owner, gemm_quant_mode, dtype_names), \
	  .only = (variants), \
	  .help = "The type of the matrices outside the routed experts, in " \
		  "place of the checkpoint's." }, \
	{ ESTIMATOR_FIELD(owner, moe_quant_mode, dtype_names), \
	  .only = (variants), .help = "The same for the routed experts." }, \
	{ ESTIMATOR_FIELD(owner, fmha_quant_mode, attention_dtype_names), \
	  .only = (variants), \
	  .help = "What prefill attention computes in, with an fp8 cache." }, \
	{ ESTIMATOR_FIELD(owner, kvcache_quant_mode, kv_dtype_names), \
	  .only = (variants), \
	  .help = "The type of the KV cache: 16 bits, unless this or the " \
		  "checkpoint says otherwise." }, \
	{ ESTIMATOR_FIELD(owner, database_mode, database_mode_names), \
	  .only = (variants), .default_text = (database_default), \
	  .help = "`SOL` is the datasheet roofline. The others are all fits " \
		  "to measured kernels." }, \
	{ "comm_quant_mode", FIELD_REFUSED, .default_text = "half", \
	  .help = "collectives are priced in 16 bits" }, \
	{ "attention_backend", FIELD_NOTED, \
	  .help = "the engine's usual kernel is priced" }, \
	{ "estimation_mode", FIELD_NOTED, .choices = estimation_mode_names, \
	  .default_text = "auto", \
	  .help = "passes are priced operation by operation" }, \
	{ "fallback_policy", FIELD_NOTED, .choices = fallback_policy_names, \
	  .default_text = "deny", \
	  .help = "the report names every kernel that is borrowed" }, \
	{ "systems_paths", FIELD_NOTED, \
	  .help = "GPUs and fits are found through AISIM_PATH" }, \
	{ "transfer_policy", FIELD_NOTED, \
	  .help = "the nearest fit is always borrowed" }, \
	{ "estimator_config", FIELD_NOTED, .help = "the fits have no settings" }
// clang-format on

#endif
