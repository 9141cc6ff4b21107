/*
 * This header lists the knobs. A knob is one setting of a server, a router or a
 * benchmark client, under a name that is the same for every engine.
 * KNOB_TOKENS, for example, is vLLM's --max-num-batched-tokens and SGLang's
 * --chunked-prefill-size.
 *
 * Each program's table of flags (flags.h) says how it spells a knob, and most
 * programs have only some of them. A knob's value is in that program's own
 * units; the engine's file (vllm.c, sglang.c or trtllm.c) converts it to and
 * from aisim's configuration.
 *
 * A pass is one forward pass of the model over a batch. TP, PP, DP and EP are
 * the sizes of tensor, pipeline, data and expert parallelism.
 */
#ifndef COMPILE_LAUNCH_KNOBS_H
#define COMPILE_LAUNCH_KNOBS_H

#include "compile/config/config.h"

enum knob {
	KNOB_NONE, /* in the rows of flags that set no knob */
	KNOB_MODEL,
	KNOB_MODEL_OVERRIDES, /* a JSON object with keys of its config.json */
	KNOB_ROPE_SCALING,    /* the JSON value of one such key */
	KNOB_TRUSTS_CODE,     /* the checkpoint's own Python code may run */
	KNOB_FILE,	      /* the path of a YAML file with more options */
	KNOB_OVERRIDES, /* a JSON object with keys that override that file's */
	KNOB_HOST,
	KNOB_PORT,
	KNOB_GPUS, /* the list for CUDA_VISIBLE_DEVICES, which ROCm reads too */
	KNOB_INTEL_GPUS, /* the same list, for ZE_AFFINITY_MASK */

	/* How a server spreads the model over GPUs and hosts. */
	KNOB_TP,
	KNOB_PP,
	KNOB_DP,
	KNOB_DP_ATTENTION,
	KNOB_RANKS, /* the attention DP size, where it has a flag of its own */
	KNOB_EP,    /* a size, but a switch on vLLM */
	KNOB_MOE_TP,
	KNOB_DENSE_TP,	     /* for the dense layers of a model with experts */
	KNOB_EXPERT_KERNELS, /* TensorRT-LLM's backend for experts */
	KNOB_REDUNDANT_EXPERTS,
	KNOB_OLD_EP,	 /* an older SGLang's switch for EP over all the GPUs */
	KNOB_ALL_TO_ALL, /* an enum all_to_all */
	KNOB_DCP, /* GPUs of a tensor group that share out a sequence's KV */
	KNOB_CP,  /* a context-parallel size that multiplies the GPUs */
	KNOB_CP_TYPE, /* TensorRT-LLM's kind of that; only Helix is modelled */
	KNOB_PREFILL_CP,   /* SGLang splits prompts over its tensor group */
	KNOB_ATTENTION_CP, /* into this many parts */
	KNOB_CP_STRATEGY,
	KNOB_RANK_HEADS, /* each rank has its own copy of the model's head */
	KNOB_NO_PEER_COPIES, /* GPUs talk through the host's memory */
	KNOB_NODES,
	KNOB_NODE_RANK,
	KNOB_FIRST_RANK, /* the first data-parallel rank on this node */
	KNOB_HEADLESS,	 /* this node serves no HTTP */
	KNOB_LEADER,	 /* the first node's address */
	KNOB_LEADER_PORT,
	KNOB_DP_LEADER, /* the first data-parallel rank's address */

	/* How a server schedules its forward passes. */
	KNOB_SEQUENCES,	       /* the most requests that run at once */
	KNOB_ACTIVE_SEQUENCES, /* a second limit on those */
	KNOB_TOKENS,	       /* the token budget of a pass */
	KNOB_PREFILL_TOKENS,   /* a second limit, on prompt tokens only */
	KNOB_CHUNKING,	       /* chunked prefill is on */
	KNOB_MIXED_CHUNK,      /* a pass may hold both prefills and decodes */
	KNOB_POLICY,	       /* an enum queue_policy */

	/*
	 * Spaces prefills apart: vLLM's --prefill-schedule-interval, or
	 * SGLang's --prefill-decode-interval.
	 */
	KNOB_INTERVAL,

	/*
	 * SGLang's --scheduler-recv-interval: how seldom the scheduler polls
	 * for new requests.
	 */
	KNOB_RECEIVE_INTERVAL,

	/* The most passes that TensorRT-LLM holds prompts for a batch. */
	KNOB_WAIT_PASSES,

	/*
	 * The share of a pass's token budget at which TensorRT-LLM stops
	 * holding prompts back.
	 */
	KNOB_WAIT_RATIO,

	KNOB_OVERLAP,	      /* it schedules while the GPU works */
	KNOB_CONTEXT,	      /* the longest request, in tokens */
	KNOB_LONG_CONTEXT,    /* the context may pass the model's own */
	KNOB_THROUGHPUT_MODE, /* the default batch limits are doubled */

	/* Which passes a server runs in CUDA graphs. */
	KNOB_EAGER,	    /* none */
	KNOB_DECODE_EAGER,  /* no decode */
	KNOB_PREFILL_EAGER, /* no pass with prompts */
	KNOB_GRAPH_ROWS,    /* the largest decode batch that has a graph */
	KNOB_GRAPH_TOKENS,  /* the largest pass with prompts that has one */
	KNOB_GRAPH_PADDING,

	/* How a server uses GPU memory. */
	KNOB_DTYPE, /* an enum model_dtype */
	KNOB_QUANTIZATION,
	KNOB_KV_DTYPE,	       /* an enum kv_dtype, or KV_AUTO */
	KNOB_ATTENTION_KERNEL, /* an enum attention_kernel */
	KNOB_BLOCK_SIZE,
	KNOB_PREFIX_CACHING,
	KNOB_DECODE_CACHING, /* prefix caching on a decode server */

	/*
	 * A share of GPU memory as the engine defines it, such as vLLM's
	 * --gpu-memory-utilization or SGLang's --mem-fraction-static.
	 */
	KNOB_FRACTION,

	KNOB_CAPACITY, /* KV blocks on vLLM, tokens on the others */
	KNOB_CAPACITY_BYTES,
	KNOB_FULL_WINDOWS, /* window layers keep every token */
	KNOB_WINDOW_RATIO, /* the window layers' pool, against the others' */
	KNOB_STATE_RATIO,  /* the pool of recurrent states, against the KV */
	KNOB_STATE_SLOTS,
	KNOB_STATE_STAGING,    /* states reach the cache through spare slots */
	KNOB_STATE_DTYPE,      /* an enum state_dtype */
	KNOB_MATCH_UNIT,       /* the tokens in which prefixes are matched */
	KNOB_CACHE_MANAGER_V2, /* TensorRT-LLM's newer KV cache manager */
	KNOB_KV_EVENTS,	       /* how many cache events it keeps for a router */

	/* Speculative decoding, in the terms of speculation_config.h. */
	KNOB_DRAFTER, /* an enum drafter */
	KNOB_DRAFT_MODEL,
	KNOB_DRAFT_TENSOR,
	KNOB_DRAFTS,	   /* those of a chain, or the depth of a tree */
	KNOB_DRAFT_LAYERS, /* TensorRT-LLM's older name for MTP's drafts */
	KNOB_DRAFT_TOKENS, /* a request's tokens in a verify pass */
	KNOB_DFLASH_BLOCK, /* the same, for DFlash */
	KNOB_DSPARK_BLOCK, /* DSpark's drafts */
	KNOB_DRAFT_TREE,   /* the drafts branch */
	KNOB_DRAFT_BRANCHES,
	KNOB_LOOKUP_BRANCHES,
	KNOB_TREE_DRAFTS,    /* all the drafts of a tree */
	KNOB_DRAFT_SCHEDULE, /* JSON in the engine's own notation */
	KNOB_DRAFT_CUTOFF,   /* the largest batch that has drafts */
	KNOB_DRAFT_ADAPTIVE,
	KNOB_DRAFT_OVERLAP, /* an older SGLang drafts with KNOB_OVERLAP on */
	KNOB_FORCES_ACCEPTANCE, /* vLLM reads the next two only if it is on */
	KNOB_ACCEPTANCE, /* a benchmark's forced length, or drafts accepted */
	KNOB_ACCEPTANCE_RATES,

	/* KV offload, in the terms of offload_config.h. */
	KNOB_HICACHE,	/* SGLang's switch for it */
	KNOB_HOST_SIZE, /* in GB on SGLang, and otherwise GiB */
	KNOB_HOST_BYTES,
	KNOB_HOST_RATIO,
	KNOB_HOST_CHUNK,
	KNOB_HOST_EVICTION,
	KNOB_HOST_BACKEND,   /* the enum connector that KNOB_HOST_SIZE starts */
	KNOB_HOST_CONNECTOR, /* an enum host_connector (engines/features.h) */
	KNOB_WRAPPER_CONNECTORS, /* Dynamo's names of connectors, as text */
	KNOB_JOINS_CONNECTORS,	 /* vLLM runs several, under MultiConnector */
	KNOB_CONNECTOR_OPTIONS,	 /* JSON; it is read member by member */
	KNOB_BOTH_ROLES,	 /* a connector both stores and loads */
	KNOB_STORES_OUTPUTS,
	KNOB_WRITE_POLICY,    /* an enum write_policy */
	KNOB_PREFETCH_POLICY, /* an enum prefetch_policy */
	KNOB_STORAGE, /* the store behind the host tier, as a name or as JSON */
	KNOB_STORAGE_FOLDER,
	KNOB_STORAGE_URL,
	KNOB_LMCACHE_KEEPS, /* LMCache inside the engine has a host tier */
	KNOB_LMCACHE_SIZE,  /* of that tier, in GiB for each GPU */
	KNOB_LMCACHE_CHUNK,
	KNOB_LMCACHE_OUTPUTS,

	/* A server's part in a disaggregated deployment. */
	KNOB_ROLE,	     /* an enum role_kind */
	KNOB_PREFILLS,	     /* a switch that gives the prefill role */
	KNOB_DECODES,	     /* a switch that gives the decode role */
	KNOB_CONNECTOR,	     /* what carries KV to other servers */
	KNOB_HANDSHAKE_HOST, /* where its peers set up KV transfers */
	KNOB_HANDSHAKE_PORT,
	KNOB_ENCODER_ONLY,  /* it runs only the vision tower */
	KNOB_LANGUAGE_ONLY, /* it leaves images to encoder servers */
	KNOB_ENCODER_URLS,
	KNOB_ENCODER_PORT,
	KNOB_ENCODER_BATCH,
	KNOB_EMBEDDING_CONNECTOR, /* 1 if it goes from GPU to GPU */
	KNOB_EMBEDDING_ROLE, /* 1 to produce embeddings, 0 to consume them */
	KNOB_EMBEDDING_FOLDER,

	/* How a server handles images. */
	KNOB_TEXT_ONLY,	 /* it does not load the vision tower */
	KNOB_MULTIMODAL, /* it takes images, whatever the model's default */
	KNOB_ENCODER_DP, /* each GPU has a whole copy of the vision tower */
	KNOB_EMBEDDING_CACHE, /* in MiB */
	KNOB_CUDA_IPC,
	KNOB_OLD_CUDA_IPC, /* counts only if KNOB_CUDA_IPC is not given */
	KNOB_MIN_PIXELS,
	KNOB_MAX_PIXELS,
	KNOB_VIDEO_FPS,	    /* at which a clip is sampled */
	KNOB_VIDEO_FRAMES,  /* the most that are sampled */
	KNOB_LOADER_FRAMES, /* the same, for a loader that knows no model */
	KNOB_VIDEO_PIXELS,

	/* The processes that prepare requests for the scheduler. */
	KNOB_API_SERVERS,
	KNOB_STREAM_INTERVAL, /* the tokens in one streamed chunk */
	KNOB_DECODE_THREADS,  /* of each, for images */
	KNOB_PROCESSOR_THREADS,
	KNOB_PROCESSOR,	      /* an enum processor_device */
	KNOB_OLD_PROCESSOR,   /* a switch that keeps it on the CPU */
	KNOB_PROCESSOR_CACHE, /* of preprocessed images, in GiB */
	KNOB_NO_PROCESSOR_CACHE,
	KNOB_RUST_SERVER,

	/*
	 * The servers that a router lists, or their number. These three are in
	 * the order of enum role_kind, so KNOB_AGGREGATED_SERVERS + kind is the
	 * knob for a role.
	 */
	KNOB_AGGREGATED_SERVERS,
	KNOB_PREFILL_SERVERS,
	KNOB_DECODE_SERVERS,

	/* A router's other settings. */
	KNOB_PREFILL_URLS, /* the addresses, without their count */
	KNOB_DECODE_URLS,
	KNOB_DISAGGREGATED,
	/* A router's enum router_policy or other_routing; a server's
	 * rank_policy. */
	KNOB_ROUTING,
	KNOB_DECODE_ROUTING,
	KNOB_BALANCE_REQUESTS, /* the imbalance that cache_aware tolerates */
	KNOB_BALANCE_RATIO,
	KNOB_ATTEMPTS, /* at a request, the first one included */
	KNOB_NO_RETRIES,
	KNOB_MIGRATIONS,    /* Dynamo's count of retries */
	KNOB_CHECK_SECONDS, /* between two checks of a server's health */
	KNOB_CHECK_FAILURES,
	KNOB_API_KEY, /* the variable with the key that clients send */
	KNOB_GRAMMAR, /* the library that makes replies follow a schema */
	KNOB_METRICS, /* a server exports them to Prometheus */
	KNOB_STARTUP_TIMEOUT, /* seconds to wait for the servers */

	/* A benchmark client's settings. */
	KNOB_PROTOCOL,
	KNOB_ENDPOINT,
	KNOB_DATASET, /* an enum dataset */
	KNOB_RANDOM_IDS,
	KNOB_INPUT, /* the length of a prompt, in tokens */
	KNOB_OUTPUT,
	KNOB_RANGE_RATIO, /* how far both lengths vary */
	KNOB_INPUT_RANGE_RATIO,
	KNOB_OUTPUT_RANGE_RATIO,
	KNOB_PREFIX,		 /* tokens that all prompts share */
	KNOB_IMAGES,		 /* in each request */
	KNOB_IMAGES_RANGE_RATIO, /* how far that number varies */
	KNOB_RANDOM_IMAGE_COUNT, /* it is drawn from 1 up to KNOB_IMAGES */
	KNOB_CLIP_FPS,		 /* of the video files that it sends */
	KNOB_IMAGE_LIMIT,
	KNOB_VIDEO_LIMIT,
	KNOB_IMAGE_SIZES, /* text in the client's own notation */
	KNOB_WIDTH,
	KNOB_HEIGHT,
	KNOB_SQUARE_SIZE, /* both width and height */
	KNOB_ENCODING,	  /* an index into image_encoding_names */
	KNOB_REQUESTS,
	KNOB_RATE, /* requests per second */
	KNOB_BURSTINESS,
	KNOB_CONCURRENCY,
	KNOB_WARMUP, /* a number of requests */
	KNOB_IGNORE_EOS,
	KNOB_GOODPUT, /* latency bounds such as ttft:500 */
	KNOBS
};

/* The value of KNOB_KV_DTYPE that leaves the choice to the engine. */
enum {
	KV_AUTO = KV_INT8 + 1
};

/* The value of KNOB_CONNECTOR for any connector that is modelled. */
enum {
	MODELLED_CONNECTOR = 0
};

/* The kernels that carry tokens to experts on other GPUs. */
enum all_to_all {
	ALL_TO_ALL_NONE,       /* ordinary collectives */
	ALL_TO_ALL_WIDE,       /* DeepEP, or TensorRT-LLM's wide EP */
	ALL_TO_ALL_LOW_LATENCY /* DeepEP's mode for decoding */
};

/* Policies that real routers have and aisim does not simulate. */
enum other_routing {
	ROUTING_RANDOM = ROUTER_KV + 1,
	ROUTING_POWER_OF_TWO
};

/* The clients' datasets that aisim can read: those that are drawn at random. */
enum dataset {
	DATASET_TEXT,
	DATASET_IMAGES
};

#endif
