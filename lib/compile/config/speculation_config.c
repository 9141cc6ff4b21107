#include "compile/config/speculation_config.h"

#include "compile/config/config.h"

const char *const drafter_names[] = { "mtp",	     "eagle",  "eagle3",
				      "draft_model", "dflash", "dspark",
				      "ngram",	     "none",   NULL };

enum {
	USUAL_DRAFTS = 3,
	TREE_TOKENS_MAX = 256
};

#define SHAPE(member, most) \
	FIELD(INT, draft_shape, member), .min = 1, .max = (most)

const struct field draft_shape_fields[] = {
	{ SHAPE(num_hidden_layers, 1024), .help = "The drafter's layers." },
	{ SHAPE(hidden_size, 1 << 17), .help = "Their width." },
	{ SHAPE(intermediate_size, 1 << 20), .help = "That of their MLPs." },
	{ SHAPE(num_attention_heads, 1024), .help = "Their query heads." },
	{ SHAPE(num_key_value_heads, 1024), .help = "Their KV heads." },
	{ SHAPE(head_dim, 1 << 17), .help = "The size of a head." },
	{ SHAPE(draft_vocab_size, 1 << 24),
	  .help = "The tokens that the drafter's own head scores." },
	{ FIELD(INT, draft_shape, block_size), .min = 2, .max = DRAFTS_MAX + 1,
	  .help = "The drafts of a block, plus one." },
	{ .key = NULL },
};

static const struct field tree_fields[] = {
	{ FIELD(INT, draft_tree, branches), .required = true, .min = 1,
	  .max = 64,
	  .help = "The tokens that each draft pass follows: SGLang's "
		  "`--speculative-eagle-topk`." },
	{ FIELD(INT, draft_tree, verified_tokens), .required = true, .min = 2,
	  .max = TREE_TOKENS_MAX,
	  .help = "The tokens of a request in a verify pass: SGLang's "
		  "`--speculative-num-draft-tokens`." },
	{ .key = NULL },
};

static const struct field band_fields[] = {
	{ FIELD(INT, draft_band, up_to), .required = true, .min = 1,
	  .help = "The most requests in a batch that this entry is for." },
	{ FIELD(INT, draft_band, num_speculative_tokens), .required = true,
	  .max = DRAFTS_MAX, .help = "The drafts of each of them." },
	{ .key = NULL },
};

static const struct field band_item = { .type = FIELD_SECTION,
					.fields = band_fields };
static const struct field rate_item = { .type = FIELD_REAL, .max = 1 };
static const struct field level_item = { .type = FIELD_INT,
					 .min = 1,
					 .max = 64 };

#define DRAFTS(member)                    \
	FIELD(INT, draft_params, member), \
		.max = DRAFTS_MAX,        \
		.help = "As `num_speculative_tokens` above."

static const struct field params_fields[] = {
	{ DRAFTS(depth) },
	{ DRAFTS(num_speculative_tokens) },
	{ DRAFTS(num_draft_tokens) },
	{ FIELD(INT, draft_params, draft_tp_size), .min = 1, .max = 1024,
	  .help = "As `draft_tensor`." },
	{ FIELD(INT, draft_params, num_draft_layers), .min = 1, .max = 1024,
	  .help = "As `draft_config.num_hidden_layers`." },
	{ FIELD(LIST, draft_params, tree_shape), .item = &level_item,
	  .size = sizeof(int64_t), .min = 1, .max = DRAFTS_MAX,
	  .help = "The drafts at each depth of a tree." },
	{ FIELD(INT, draft_params, verify_token_budget), .min = 2,
	  .max = TREE_TOKENS_MAX, .help = "As `tree.verified_tokens`." },
	{ .key = NULL },
};

const struct field speculation_config_fields[] = {
	{ FIELD(CHOICE, speculation_config, kind), .required = true,
	  .choices = drafter_names,
	  .help = "What drafts: the checkpoint's own MTP layer, a trained "
		  "EAGLE layer, a smaller model, a drafter of whole blocks, or "
		  "a lookup in the request's text." },
	{ FIELD(INT, speculation_config, num_speculative_tokens),
	  .max = DRAFTS_MAX,
	  .help = "The drafts of a request in each step, where 0 turns "
		  "speculation off. Unset, 3, or a block drafter's block." },
	{ FIELD(REAL, speculation_config, acceptance_length), .min = 1,
	  .max = DRAFTS_MAX + 1,
	  .help = "The mean tokens that a verify pass gives a request: the "
		  "accepted drafts, plus one. Unset, a typical value, with a "
		  "warning." },
	{ FIELD(INT, speculation_config, acceptance_drafts), .min = 1,
	  .max = DRAFTS_MAX,
	  .help = "The drafts with which `acceptance_length` was measured. "
		  "Unset, `num_speculative_tokens`." },
	{ FIELD(LIST, speculation_config, acceptance_rates), .item = &rate_item,
	  .size = sizeof(double), .min = 1, .max = DRAFTS_MAX,
	  .help = "In place of `acceptance_length`, the chance of each draft, "
		  "given that all before it were accepted." },
	{ FIELD(STRING, speculation_config, draft_model_path),
	  .help = "The drafter's checkpoint, named as `engine.model` is." },
	{ FIELD(OPTIONAL, speculation_config, draft_config),
	  .fields = draft_shape_fields, .size = sizeof(struct draft_shape),
	  .open = true,
	  .help = "The drafter's config.json, as a mapping. Other keys than "
		  "these are ignored." },
	{ FIELD(INT, speculation_config, draft_tensor), .min = 1, .max = 1024,
	  .help = "The GPUs that split the drafter: 1, or as by default all "
		  "that split the model." },
	{ FIELD(OPTIONAL, speculation_config, tree), .fields = tree_fields,
	  .size = sizeof(struct draft_tree),
	  .help = "Drafts that branch, to a depth of "
		  "`num_speculative_tokens`." },
	{ FIELD(LIST, speculation_config, schedule), .item = &band_item,
	  .size = sizeof(struct draft_band), .max = 64,
	  .help = "Fewer drafts in larger batches, by rising `up_to`. A batch "
		  "above the last entry has none." },
	{ FIELD(BOOL, speculation_config, adaptive), .default_text = "false",
	  .help = "SGLang's `--speculative-adaptive`, which makes a schedule "
		  "from the acceptance." },
	{ FIELD(REAL, speculation_config, expected_accepted_tokens),
	  .max = DRAFTS_MAX,
	  .help = "AISimulate's `acceptance_length`, which is one less." },
	{ FIELD(OPTIONAL, speculation_config, params), .fields = params_fields,
	  .size = sizeof(struct draft_params),
	  .help = "AISimulate's names for some of these keys." },
	/* It has no type here, as it may be too large for a signed integer. */
	{ "seed", FIELD_NOTED,
	  .help = "accepted drafts are spread evenly, and not drawn" },
	{ .key = NULL },
};

/* Returns a new section of this table, read from valid keys or from NULL. */
static void *new_section(const struct field *fields, size_t size,
			 const json_t *given,
			 const struct field_context *context)
{
	struct field section = { .type = FIELD_SECTION, .fields = fields };
	void *values = arena_alloc(context->arena, size);

	field_read(&section, given, values, context);
	return values;
}

/* Turns engine.nextn and engine.nextn_accepted into a section. */
static bool take_nextn(struct engine_config *engine,
		       const struct field_context *context)
{
	int64_t drafts = engine->nextn;
	double accepted = engine->nextn_accepted;

	engine->nextn = UNSET;
	engine->nextn_accepted = UNSET;
	if (drafts == UNSET && accepted > 0) {
		error_key(context->error, "nextn_accepted", "needs nextn");
		return error_hint(context->error,
				  "add that key, or remove this");
	}
	if (drafts <= 0)
		return true;
	if (engine->speculation) {
		error_key(context->error, "nextn",
			  "cannot go with speculation");
		return error_hint(context->error, "remove one of them");
	}
	if (accepted > (double)drafts)
		return error_key(context->error, "nextn_accepted",
				 "must be at most nextn, which is %lld",
				 (long long)drafts);

	json_t *given = json_pack("{s:s}", "kind", drafter_names[DRAFTER_MTP]);

	engine->speculation =
		new_section(speculation_config_fields,
			    sizeof(*engine->speculation), given, context);
	engine->speculation->from_nextn = true;
	engine->speculation->num_speculative_tokens = drafts;
	engine->speculation->expected_accepted_tokens = accepted;
	json_decref(given);
	return true;
}

/* Moves one of AISimulate's numbers to aisim's key, unless they disagree. */
static bool take_number(int64_t *own, int64_t given, const char *key,
			struct error *error)
{
	if (given == UNSET)
		return true;
	if (*own != UNSET && *own != given) {
		error_key(error, key,
			  "gives %lld, where another key gives %lld",
			  (long long)given, (long long)*own);
		return error_hint(error, "remove one of them");
	}
	*own = given;
	return true;
}

static bool take_tree_shape(struct speculation_config *speculation,
			    const struct field_context *context)
{
	const struct draft_params *params = speculation->params;
	struct draft_tree tree = { .branches = 1, .verified_tokens = 1 };

	if (!params->tree_shape.count)
		return true;
	for (size_t i = 0; i < params->tree_shape.count; i++) {
		tree.branches =
			max64(tree.branches, params->tree_shape.items[i]);
		tree.verified_tokens += params->tree_shape.items[i];
	}
	tree.verified_tokens = min64(tree.verified_tokens, TREE_TOKENS_MAX);
	if (params->verify_token_budget != UNSET)
		tree.verified_tokens = params->verify_token_budget;
	speculation->tree = arena_copy(context->arena, &tree, sizeof(tree));
	return take_number(&speculation->num_speculative_tokens,
			   (int64_t)params->tree_shape.count, "tree_shape",
			   context->error);
}

static bool take_params(struct speculation_config *speculation,
			const struct field_context *context)
{
	const struct draft_params *params = speculation->params;
	int64_t *drafts = &speculation->num_speculative_tokens;
	struct error *error = context->error;

	if (params->num_draft_layers != UNSET) {
		if (!speculation->draft_config)
			speculation->draft_config = new_section(
				draft_shape_fields, sizeof(struct draft_shape),
				NULL, context);
		speculation->draft_config->num_hidden_layers =
			params->num_draft_layers;
	}
	return take_number(drafts, params->depth, "depth", error) &&
	       take_number(drafts, params->num_speculative_tokens,
			   "num_speculative_tokens", error) &&
	       take_number(drafts, params->num_draft_tokens, "num_draft_tokens",
			   error) &&
	       take_number(&speculation->draft_tensor, params->draft_tp_size,
			   "draft_tp_size", error) &&
	       take_tree_shape(speculation, context);
}

/* Returns the drafts if none are stated, or UNSET if the checkpoint decides. */
static int64_t implied_drafts(const struct speculation_config *speculation)
{
	int64_t drafts = (int64_t)speculation->acceptance_rates.count;

	for (size_t i = 0; i < speculation->schedule.count; i++)
		drafts = max64(
			drafts,
			speculation->schedule.items[i].num_speculative_tokens);
	if (drafts)
		return drafts;
	return drafter_makes_blocks(speculation->kind) ? UNSET : USUAL_DRAFTS;
}

static bool settle_acceptance(struct speculation_config *speculation,
			      struct error *error)
{
	double expected = speculation->expected_accepted_tokens;
	int64_t rates = (int64_t)speculation->acceptance_rates.count;
	int64_t drafts = speculation->num_speculative_tokens;
	const char *key = expected == UNSET ? "acceptance_length"
					    : "expected_accepted_tokens";

	if ((expected != UNSET) + (speculation->acceptance_length != UNSET) +
		    (rates > 0) >
	    1) {
		error_key(error, key, "another key gives the acceptance too");
		return error_hint(error, "keep one of acceptance_length, "
					 "acceptance_rates and "
					 "expected_accepted_tokens");
	}
	if (rates && rates != drafts) {
		error_key(error, "acceptance_rates",
			  "has %lld rates for %lld drafts", (long long)rates,
			  (long long)drafts);
		return error_hint(error, "give one for each draft");
	}
	if (expected != UNSET)
		speculation->acceptance_length = 1 + expected;
	speculation->expected_accepted_tokens = UNSET;
	if (speculation->acceptance_drafts != UNSET)
		drafts = speculation->acceptance_drafts;
	if (drafts == UNSET ||
	    speculation->acceptance_length <= (double)(drafts + 1))
		return true;
	error_key(error, key, "is more than %lld drafts can give",
		  (long long)drafts);
	return error_hint(error, "the most is %lld, when all are accepted",
			  (long long)(expected == UNSET ? drafts + 1 : drafts));
}

static bool check_schedule(const struct speculation_config *speculation,
			   struct error *error)
{
	const struct draft_band *bands = speculation->schedule.items;

	if (speculation->schedule.count && speculation->adaptive) {
		error_key(error, "schedule", "cannot go with adaptive");
		return error_hint(error, "remove one of them");
	}
	for (size_t i = 0; i < speculation->schedule.count; i++) {
		if (i && bands[i].up_to <= bands[i - 1].up_to)
			return error_key(error, "schedule",
					 "the values of up_to must rise");
		if (bands[i].num_speculative_tokens >
		    speculation->num_speculative_tokens)
			return error_key(error, "schedule",
					 "an entry has more drafts than "
					 "num_speculative_tokens");
	}
	return true;
}

/* A tree that does not branch is a chain, whatever it is to verify. */
static bool settle_tree(struct speculation_config *speculation,
			struct error *error)
{
	if (speculation->tree && speculation->tree->branches == 1)
		speculation->tree = NULL;
	if (!speculation->tree)
		return true;
	if (drafter_makes_blocks(speculation->kind) ||
	    speculation->schedule.count || speculation->adaptive) {
		error_key(error, "tree",
			  "cannot go with a block drafter or a schedule");
		return error_hint(error, "remove the tree");
	}
	if (speculation->tree->verified_tokens >
	    speculation->num_speculative_tokens)
		return true;
	error_key(error, "tree.verified_tokens",
		  "must be above num_speculative_tokens, the tree's depth");
	return error_hint(error, "raise it, or lower the depth");
}

static bool check_checkpoint(const struct speculation_config *speculation,
			     struct error *error)
{
	bool named = speculation->draft_model_path || speculation->draft_config;

	if (speculation->kind == DRAFTER_MODEL && !named) {
		error_key(error, "draft_model_path",
			  "missing, and a draft model's size decides its cost");
		return error_hint(error, "name it as engine.model is named");
	}
	return true;
}

bool speculation_settle(struct engine_config *engine,
			const struct field_context *context)
{
	struct error *error = context->error;

	if (!take_nextn(engine, context))
		return false;

	struct speculation_config *speculation = engine->speculation;

	if (!speculation)
		return true;
	if (speculation->params && !take_params(speculation, context))
		return error_under(error, "speculation.params");
	speculation->params = NULL;
	if (speculation->num_speculative_tokens == UNSET)
		speculation->num_speculative_tokens =
			implied_drafts(speculation);
	if (speculation->kind == DRAFTER_NONE ||
	    speculation->num_speculative_tokens == 0) {
		engine->speculation = NULL;
		return true;
	}
	return (settle_acceptance(speculation, error) &&
		check_schedule(speculation, error) &&
		settle_tree(speculation, error) &&
		check_checkpoint(speculation, error)) ||
	       error_under(error, "speculation");
}
