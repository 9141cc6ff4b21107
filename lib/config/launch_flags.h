/*
 * The command lines of the engines, their routers and their benchmark clients.
 * A knob is a setting under one name for all of them, in the program's own
 * units. A program's table says how it spells each, and serves both reading and
 * writing.
 */
#ifndef CONFIG_LAUNCH_FLAGS_H
#define CONFIG_LAUNCH_FLAGS_H

#include "config/config.h"
#include "config/launch_shell.h"

enum knob {
	KNOB_NONE,
	KNOB_MODEL,
	KNOB_FILE,
	KNOB_HOST,
	KNOB_PORT,
	KNOB_GPUS,

	/* A server's layout. */
	KNOB_TP,
	KNOB_PP,
	KNOB_DP,
	KNOB_DP_ATTENTION,
	KNOB_EP,
	KNOB_MOE_TP,
	KNOB_ALL_TO_ALL, /* an enum all_to_all */
	KNOB_NODES,
	KNOB_NODE_RANK,
	KNOB_HEADLESS,
	KNOB_LEADER, /* the first node's address */
	KNOB_LEADER_PORT,
	KNOB_DP_LEADER,

	/* Its scheduler. */
	KNOB_SEQUENCES,
	KNOB_TOKENS,
	KNOB_PREFILL_TOKENS,
	KNOB_CHUNKING,
	KNOB_MIXED_CHUNK,
	KNOB_POLICY, /* an enum queue_policy */
	KNOB_INTERVAL,
	KNOB_RECEIVE_INTERVAL,
	KNOB_WAIT_PASSES,
	KNOB_WAIT_RATIO,
	KNOB_OVERLAP,
	KNOB_CONTEXT,
	KNOB_EAGER,

	/* Its memory. */
	KNOB_QUANTIZATION,
	KNOB_KV_DTYPE, /* an enum kv_dtype, or KV_AUTO */
	KNOB_BLOCK_SIZE,
	KNOB_PREFIX_CACHING,
	KNOB_DECODE_CACHING,
	KNOB_FRACTION,
	KNOB_CAPACITY, /* blocks on vLLM, tokens on the others */
	KNOB_CAPACITY_BYTES,
	KNOB_KV_EVENTS,

	/* Its part in a topology. */
	KNOB_ROLE, /* an enum role_kind */
	KNOB_CONNECTOR,
	KNOB_SIDE_HOST,
	KNOB_SIDE_PORT,
	KNOB_ENCODER_ONLY,
	KNOB_LANGUAGE_ONLY,
	KNOB_ENCODER_URLS,
	KNOB_ENCODER_PORT,
	KNOB_ENCODER_BATCH,
	KNOB_EMBEDDING_CONNECTOR,
	KNOB_EMBEDDING_ROLE, /* 1 if it produces them */
	KNOB_EMBEDDING_FOLDER,

	/* Its images. */
	KNOB_TOWER_COPIES,
	KNOB_EMBEDDING_CACHE,
	KNOB_CUDA_IPC,
	KNOB_OLD_CUDA_IPC, /* which that overrides */
	KNOB_MIN_PIXELS,
	KNOB_MAX_PIXELS,
	KNOB_PROCESSOR,
	KNOB_RUST,

	/* A router. The numbers of workers are in the order of the roles. */
	KNOB_WORKERS,
	KNOB_PREFILLS,
	KNOB_DECODES,
	KNOB_PREFILL_URLS,
	KNOB_DECODE_URLS,
	KNOB_DISAGGREGATED,
	KNOB_ROUTING, /* an enum router_policy, or one of enum other_routing */
	KNOB_DECODE_ROUTING,
	KNOB_BALANCE_REQUESTS,
	KNOB_BALANCE_RATIO,
	KNOB_PATIENCE,

	/* A benchmark client. */
	KNOB_PROTOCOL,
	KNOB_ENDPOINT,
	KNOB_DATASET, /* an enum dataset */
	KNOB_RANDOM_IDS,
	KNOB_INPUT,
	KNOB_OUTPUT,
	KNOB_SPREAD,
	KNOB_INPUT_SPREAD,
	KNOB_OUTPUT_SPREAD,
	KNOB_PREFIX,
	KNOB_IMAGES,
	KNOB_IMAGE_LIMIT,
	KNOB_VIDEO_LIMIT,
	KNOB_IMAGE_SIZES,
	KNOB_WIDTH,
	KNOB_HEIGHT,
	KNOB_SIDE,
	KNOB_ENCODING,
	KNOB_REQUESTS,
	KNOB_RATE,
	KNOB_BURSTINESS,
	KNOB_CONCURRENCY,
	KNOB_WARMUP,
	KNOB_IGNORE_EOS,
	KNOB_GOODPUT,
	KNOBS
};

enum {
	KV_AUTO = KV_INT8 + 1
};
enum all_to_all {
	ALL_TO_ALL_NONE,
	ALL_TO_ALL_WIDE,
	ALL_TO_ALL_LOW_LATENCY
};
enum other_routing {
	ROUTING_RANDOM = ROUTER_KV + 1,
	ROUTING_POWER_OF_TWO
};
enum dataset {
	DATASET_TEXT,
	DATASET_IMAGES
};

enum flag_kind {
	FLAG_ANY,    /* whatever words follow it */
	FLAG_SWITCH, /* 1 or 0 */
	FLAG_COUNT,  /* from 1 */
	FLAG_WHOLE,  /* from 0 */
	FLAG_SIZE,   /* a count that may pass 32 bits */
	FLAG_LIMIT,  /* a count, or UNSET for -1 and `auto` */
	FLAG_NUMBER,
	FLAG_CHOICE, /* the position among its words */
	FLAG_TEXT,
	FLAG_LIST,	 /* several words, and their number */
	FLAG_REPEATED,	 /* how often it is given; written once for each line */
	FLAG_FILE,	 /* YAML with more flags */
	FLAG_ASSIGNMENT, /* KEY=YAML, as in that file */
};

enum verdict {
	MODELLED,
	IRRELEVANT,
	UNSUPPORTED
};

struct flag {
	/*
	 * Its spellings, between spaces; the first is the one that is written.
	 * Capitals name a variable of the environment, and a name without
	 * dashes is a key of the program's file. Dots lead into a JSON value. A
	 * * at the end stands for anything.
	 */
	const char *names;
	enum flag_kind kind;
	enum knob knob;

	/*
	 * A choice's values, between spaces, with | between synonyms and - for
	 * one that the program lacks. For an unsupported flag, the harmless
	 * ones.
	 */
	const char *words;
	bool inverted; /* a switch that turns its knob off */
	enum verdict verdict;
	const char *why; /* of a verdict other than MODELLED */
};

enum program_kind {
	PROGRAM_SERVER,
	PROGRAM_ROUTER,
	PROGRAM_CLIENT
};

struct program {
	const char *name; /* its words; others that start it follow a | */
	bool module;	  /* of Python */
	enum program_kind kind;
	enum backend backend;
	const struct flag *flags; /* ends with a row that has no names */
	bool model_first;	  /* the model needs no flag */
	bool negates;		  /* --no-X turns off --X */
	bool encodes; /* it is an encoder server, whatever its flags */
};

/* By backend. Each of the last two is for one topology of TensorRT-LLM. */
extern const struct program launch_servers[3], launch_clients[3],
	launch_routers[2], trtllm_encoder, trtllm_proxy;

/* What every program's table leaves out. */
extern const struct flag launch_common_flags[];

struct knob_value {
	bool given;
	double number; /* NAN for a choice that is not modelled */
	const char *text;
	bool is_code; /* the text is the script's own, and not quoted */
	bool from_file, taken; /* when it was read */
	const char *objection;
};

/* One run of a program. Start with the first two members. */
struct invocation {
	const struct program *program;
	struct arena *arena;
	struct knob_value knobs[KNOBS];
	struct mention *mentions, *last_mention;
	struct invocation *next;
};

/*
 * Reading. Adds the invocations in a shell command, or in a whole script, to
 * the end of a list. Other commands in it are noted.
 */
bool launch_parse(struct invocation **list, const char *text,
		  const struct field_context *context);

/* A knob's number or its text, which counts as modelled from now on. */
double knob_take(struct invocation *invocation, enum knob knob,
		 double fallback);
int64_t knob_take_int(struct invocation *invocation, enum knob knob,
		      int64_t fallback);
const char *knob_take_text(struct invocation *invocation, enum knob knob,
			   const char *fallback);

/* The knob's value, which may be the program's default, is not modelled. */
void knob_object(struct invocation *invocation, enum knob knob,
		 const char *why);

/* The first spelling of a knob, for messages; NULL if the program has none. */
const char *knob_name(const struct invocation *invocation, enum knob knob);

/* Notes the verdict on each flag. One that nobody took is irrelevant. */
void launch_report(json_t *notes, const struct invocation *list);

/* Writing. A knob that the program has no flag for is left out. */
void knob_set(struct invocation *invocation, enum knob knob, double number);
void knob_set_int(struct invocation *invocation, enum knob knob,
		  int64_t number);
void knob_set_text(struct invocation *invocation, enum knob knob,
		   const char *text);
void knob_set_code(struct invocation *invocation, enum knob knob,
		   const char *code);

/* Whether the program has a word for this value of a choice. */
bool knob_offers(const struct invocation *invocation, enum knob knob,
		 int choice);

/*
 * Appends the command, a flag to a line, without the last newline. The wrapper
 * is shell code that goes before the program.
 */
void launch_format(struct buffer *out, const struct invocation *invocation,
		   const char *wrapper);

/* Appends the YAML of the program's file. No knob there is a user's text. */
void launch_format_file(struct buffer *out,
			const struct invocation *invocation);

#endif
