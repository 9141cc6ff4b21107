/*
 * This header joins the files that describe one engine, and lists the engines
 * for backend.c. Only lib/backend includes it.
 *
 * Each engine has three files: NAME.c has its traits and its own settings,
 * NAME_defaults.c its defaults, and NAME_memory.c its memory rules.
 */
#ifndef BACKEND_ENGINES_H
#define BACKEND_ENGINES_H

#include "backend/backend.h"
#include "backend/defaults.h"
#include "backend/memory.h"
#include "backend/settings.h"

/*
 * Returns whether the model's architecture starts with one of the names, a list
 * that ends in NULL. A config may give a model_type in its place, so case and
 * the architecture's underscores are ignored. The names have no underscores.
 */
bool model_is_among(const struct model_facts *model, const char *const *names);

extern const char vllm_name[];
extern const struct backend_traits vllm_traits;
extern const struct default_rules vllm_default_rules;
extern const struct memory_rules vllm_memory_rules;

extern const char sglang_name[];
extern const struct backend_traits sglang_traits;
extern const struct default_rules sglang_default_rules;
extern const struct memory_rules sglang_memory_rules;

/*
 * Returns whether SGLang serves the model's images. Gemma 3 and Llama 4 serve
 * only text unless --enable-multimodal is given.
 */
bool sglang_is_multimodal(const struct server_facts *facts);

extern const char trtllm_name[];
extern const struct backend_traits trtllm_traits;
extern const struct default_rules trtllm_default_rules;
extern const struct memory_rules trtllm_memory_rules;

#endif
