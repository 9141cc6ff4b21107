/* The flags of vLLM 0.30, SGLang 0.5.19 and TensorRT-LLM 1.3. */
#include "compile/launch/flags.h"

static const char speculation[] = "speculative decoding is not modelled";
static const char offload[] = "memory outside the GPU is not modelled";
static const char adapters[] = "LoRA adapters are not modelled";
static const char contexts[] = "context parallelism is not modelled";
static const char kernels[] = "the usual kernels and CUDA graphs are priced";
static const char overlap[] = "overlap inside a pass is not modelled";
static const char balancing[] = "experts are priced under a skewed load";
static const char rules[] = "the scheduler is simulated with its usual rules";
static const char width[] = "activations are priced in 16 bits";
static const char edited[] = "the model is read from its config.json";
static const char limited[] = "no request is refused for its number of images";
static const char hosted[] = "the frontend is priced by host_profile";

static const struct flag vllm_flags[] = {
	{ "--model", FLAG_TEXT, KNOB_MODEL },
	{ "--config", FLAG_FILE, KNOB_FILE },
	{ "--host", FLAG_ANY, KNOB_HOST, .verdict = IRRELEVANT },
	{ "--port", FLAG_ANY, KNOB_PORT, .verdict = IRRELEVANT },
	{ "--tensor-parallel-size -tp", FLAG_COUNT, KNOB_TP },
	{ "--pipeline-parallel-size -pp", FLAG_COUNT, KNOB_PP },
	{ "--data-parallel-size -dp", FLAG_COUNT, KNOB_DP },
	{ "--enable-expert-parallel -ep", FLAG_SWITCH, KNOB_EP },
	{ "--all2all-backend", FLAG_CHOICE, KNOB_ALL_TO_ALL,
	  "allgather_reducescatter deepep_high_throughput deepep_low_latency" },
	{ "--nnodes -n", FLAG_ANY, KNOB_NODES, .verdict = IRRELEVANT },
	{ "--node-rank -r", FLAG_WHOLE, KNOB_NODE_RANK },
	{ "--headless", FLAG_SWITCH, KNOB_HEADLESS },
	{ "--master-addr", FLAG_ANY, KNOB_LEADER, .verdict = IRRELEVANT },
	{ "--master-port", FLAG_ANY, KNOB_LEADER_PORT, .verdict = IRRELEVANT },
	{ "--data-parallel-address -dpa", FLAG_ANY, KNOB_DP_LEADER,
	  .verdict = IRRELEVANT },
	{ "--max-num-seqs", FLAG_COUNT, KNOB_SEQUENCES },
	{ "--max-num-batched-tokens", FLAG_COUNT, KNOB_TOKENS },
	{ "--enable-chunked-prefill", FLAG_SWITCH, KNOB_CHUNKING },
	{ "--scheduling-policy", FLAG_CHOICE, KNOB_POLICY, "fcfs" },
	{ "--prefill-schedule-interval", FLAG_COUNT, KNOB_INTERVAL },
	{ "--async-scheduling", FLAG_SWITCH, KNOB_OVERLAP },
	{ "--max-model-len", FLAG_LIMIT, KNOB_CONTEXT, "auto" },
	{ "--enforce-eager", FLAG_SWITCH, KNOB_EAGER },
	{ "--quantization -q", FLAG_TEXT, KNOB_QUANTIZATION },
	{ "--kv-cache-dtype", FLAG_CHOICE, KNOB_KV_DTYPE,
	  "bfloat16|float16 fp8|fp8_e4m3|fp8_e5m2 int8_per_token_head auto" },
	{ "--block-size", FLAG_COUNT, KNOB_BLOCK_SIZE },
	{ "--enable-prefix-caching", FLAG_SWITCH, KNOB_PREFIX_CACHING },
	{ "--gpu-memory-utilization", FLAG_NUMBER, KNOB_FRACTION },
	{ "--num-gpu-blocks-override", FLAG_SIZE, KNOB_CAPACITY },
	{ "--kv-cache-memory-bytes", FLAG_SIZE, KNOB_CAPACITY_BYTES },
	{ "--kv-transfer-config.kv_connector", FLAG_CHOICE, KNOB_CONNECTOR,
	  "NixlConnector|MooncakeConnector|P2pNcclConnector" },
	{ "--kv-transfer-config.kv_role", FLAG_CHOICE, KNOB_ROLE,
	  "kv_both kv_producer kv_consumer" },
	{ "VLLM_NIXL_SIDE_CHANNEL_HOST", FLAG_ANY, KNOB_SIDE_HOST,
	  .verdict = IRRELEVANT },
	{ "VLLM_NIXL_SIDE_CHANNEL_PORT", FLAG_ANY, KNOB_SIDE_PORT,
	  .verdict = IRRELEVANT },
	{ "--mm-encoder-only", FLAG_SWITCH, KNOB_ENCODER_ONLY },
	{ "--ec-transfer-config.ec_connector", FLAG_ANY,
	  KNOB_EMBEDDING_CONNECTOR, .verdict = IRRELEVANT },
	{ "--ec-transfer-config.ec_role", FLAG_CHOICE, KNOB_EMBEDDING_ROLE,
	  "ec_consumer ec_producer" },
	{ "--ec-transfer-config.ec_connector_extra_config.shared_storage_path",
	  FLAG_ANY, KNOB_EMBEDDING_FOLDER, .verdict = IRRELEVANT },
	{ "--mm-encoder-tp-mode", FLAG_CHOICE, KNOB_TOWER_COPIES,
	  "weights data" },
	{ "--mm-processor-kwargs.min_pixels", FLAG_COUNT, KNOB_MIN_PIXELS },
	{ "--mm-processor-kwargs.max_pixels", FLAG_COUNT, KNOB_MAX_PIXELS },

	{ "--trust-remote-code --enable-auto-tool-choice --enable-log-* "
	  "--disable-log-* --disable-uvicorn-access-log --disable-fastapi-docs "
	  "--enable-prompt-tokens-details --enable-request-id-headers "
	  "--enable-force-include-usage --enable-server-load-tracking "
	  "--allow-credentials --use-tqdm-on-load --enable-sleep-mode",
	  FLAG_SWITCH, .verdict = IRRELEVANT },
	{ "--uds --root-path --allowed-* --middleware --uvicorn-log-level "
	  "--max-log-len --response-role --generation-config "
	  "--override-generation-config --code-revision --tokenizer-revision "
	  "--config-format --hf-token --safetensors-load-strategy "
	  "--distributed-executor-backend --data-parallel-size-local -dpl "
	  "--data-parallel-start-rank -dpr --data-parallel-rpc-port -dpp "
	  "--data-parallel-backend -dpb --prefix-caching-hash-algo "
	  "--kv-events-config* --kv-transfer-config.* --ec-transfer-config.* "
	  "--max-logprobs --swap-space "
	  "VLLM_LOGGING_* VLLM_API_KEY VLLM_HOST_IP VLLM_USE_V1 "
	  "VLLM_CACHE_ROOT "
	  "VLLM_WORKER_MULTIPROC_METHOD VLLM_ALLOW_LONG_MAX_MODEL_LEN "
	  "VLLM_NO_USAGE_STATS VLLM_ENGINE_READY_TIMEOUT_S",
	  .verdict = IRRELEVANT },
	{ "--dtype", .words = "auto|bfloat16|float16|half",
	  .verdict = UNSUPPORTED, width },
	{ "--speculative-config* -sc --spec-*", .verdict = UNSUPPORTED,
	  speculation },
	{ "--cpu-offload-* --kv-offloading-* --offload-*", .words = "0",
	  .verdict = UNSUPPORTED, offload },
	{ "--enable-lora --lora-* --max-lora* --max-cpu-loras",
	  .words = "false", .verdict = UNSUPPORTED, adapters },
	{ "--decode-context-parallel-size -dcp --prefill-context-parallel-size "
	  "-pcp",
	  .words = "1", .verdict = UNSUPPORTED, contexts },
	{ "--compilation-config* -cc* -O* --attention-* --moe-backend "
	  "--cudagraph-* --max-cudagraph-capture-size "
	  "--disable-custom-all-reduce",
	  .verdict = UNSUPPORTED, kernels },
	{ "--enable-dbo --dbo-*", .words = "false", .verdict = UNSUPPORTED,
	  overlap },
	{ "--enable-eplb --eplb-*", .words = "false", .verdict = UNSUPPORTED,
	  balancing },
	{ "--long-prefill-token-threshold --scheduler-cls "
	  "--disable-chunked-mm-input",
	  .words = "0|false", .verdict = UNSUPPORTED, rules },
	{ "--hf-overrides* --hf-config-path --language-model-only",
	  .verdict = UNSUPPORTED, edited },
	{ "--limit-mm-per-prompt*", .verdict = UNSUPPORTED, limited },
	{ "--api-server-count -asc --mm-processor-cache-*",
	  .verdict = UNSUPPORTED, hosted },
	{ NULL },
};

static const struct flag sglang_flags[] = {
	{ "--model-path --model", FLAG_TEXT, KNOB_MODEL },
	{ "--config", FLAG_FILE, KNOB_FILE },
	{ "--host", FLAG_ANY, KNOB_HOST, .verdict = IRRELEVANT },
	{ "--port", FLAG_ANY, KNOB_PORT, .verdict = IRRELEVANT },
	{ "--tensor-parallel-size --tp-size --tp", FLAG_COUNT, KNOB_TP },
	{ "--pipeline-parallel-size --pp-size --pp", FLAG_COUNT, KNOB_PP },
	{ "--data-parallel-size --dp-size --dp", FLAG_COUNT, KNOB_DP },
	{ "--enable-dp-attention", FLAG_SWITCH, KNOB_DP_ATTENTION },
	{ "--expert-parallel-size --ep-size --ep", FLAG_COUNT, KNOB_EP },
	{ "--moe-a2a-backend", FLAG_CHOICE, KNOB_ALL_TO_ALL, "none deepep" },
	{ "--nnodes", FLAG_ANY, KNOB_NODES, .verdict = IRRELEVANT },
	{ "--node-rank", FLAG_WHOLE, KNOB_NODE_RANK },
	{ "--dist-init-addr --nccl-init-addr", FLAG_ANY, KNOB_LEADER,
	  .verdict = IRRELEVANT },
	{ "--max-running-requests", FLAG_SIZE, KNOB_SEQUENCES },
	{ "--chunked-prefill-size", FLAG_LIMIT, KNOB_TOKENS, "-1" },
	{ "--max-prefill-tokens", FLAG_COUNT, KNOB_PREFILL_TOKENS },
	{ "--enable-mixed-chunk", FLAG_SWITCH, KNOB_MIXED_CHUNK },
	{ "--schedule-policy", FLAG_CHOICE, KNOB_POLICY, "fcfs lpm lof" },
	{ "--prefill-decode-interval", FLAG_WHOLE, KNOB_INTERVAL },
	{ "--scheduler-recv-interval", FLAG_WHOLE, KNOB_RECEIVE_INTERVAL },
	{ "--disable-overlap-schedule", FLAG_SWITCH, KNOB_OVERLAP,
	  .inverted = true },
	{ "--context-length", FLAG_COUNT, KNOB_CONTEXT },
	{ "--disable-cuda-graph", FLAG_SWITCH, KNOB_EAGER },
	{ "--quantization", FLAG_TEXT, KNOB_QUANTIZATION },
	{ "--kv-cache-dtype", FLAG_CHOICE, KNOB_KV_DTYPE,
	  "bfloat16|bf16 fp8_e4m3|fp8_e5m2 - auto" },
	{ "--page-size", FLAG_COUNT, KNOB_BLOCK_SIZE },
	{ "--disable-radix-cache", FLAG_SWITCH, KNOB_PREFIX_CACHING,
	  .inverted = true },
	{ "--disaggregation-decode-enable-radix-cache", FLAG_SWITCH,
	  KNOB_DECODE_CACHING },
	{ "--mem-fraction-static", FLAG_NUMBER, KNOB_FRACTION },
	{ "--max-total-tokens", FLAG_SIZE, KNOB_CAPACITY },
	{ "--disaggregation-mode", FLAG_CHOICE, KNOB_ROLE,
	  "null prefill decode" },
	{ "--disaggregation-transfer-backend", FLAG_CHOICE, KNOB_CONNECTOR,
	  "nixl|mooncake|mori" },
	{ "--disaggregation-bootstrap-port", FLAG_ANY, KNOB_SIDE_PORT,
	  .verdict = IRRELEVANT },
	{ "--encoder-only", FLAG_SWITCH, KNOB_ENCODER_ONLY },
	{ "--language-only", FLAG_SWITCH, KNOB_LANGUAGE_ONLY },
	{ "--encoder-urls", FLAG_LIST, KNOB_ENCODER_URLS },
	{ "--encoder-bootstrap-port", FLAG_ANY, KNOB_ENCODER_PORT,
	  .verdict = IRRELEVANT },
	{ "SGLANG_ENCODER_MAX_BATCH_SIZE", FLAG_COUNT, KNOB_ENCODER_BATCH },
	{ "--mm-enable-dp-encoder", FLAG_SWITCH, KNOB_TOWER_COPIES },
	{ "SGLANG_VLM_CACHE_SIZE_MB", FLAG_WHOLE, KNOB_EMBEDDING_CACHE },
	{ "--mm-feature-transport", FLAG_CHOICE, KNOB_CUDA_IPC,
	  "cpu cuda_ipc" },
	{ "--keep-mm-feature-on-device", FLAG_SWITCH, KNOB_OLD_CUDA_IPC },
	{ "SGLANG_USE_CUDA_IPC_TRANSPORT", FLAG_CHOICE, KNOB_OLD_CUDA_IPC,
	  "0|false|False|no|n 1|true|True|yes|y" },
	{ "--mm-process-config.image.min_pixels", FLAG_COUNT, KNOB_MIN_PIXELS },
	{ "--mm-process-config.image.max_pixels", FLAG_COUNT, KNOB_MAX_PIXELS },
	{ "--image-processor-backend", FLAG_ANY, KNOB_PROCESSOR,
	  .verdict = IRRELEVANT, hosted },
	{ "SGLANG_RUST_SERVER", FLAG_ANY, KNOB_RUST, .verdict = IRRELEVANT,
	  hosted },

	{ "--trust-remote-code --enable-metrics* --enable-cache-report "
	  "--enable-multimodal --enable-p2p-check --skip-server-warmup "
	  "--warmups "
	  "--random-seed --watchdog-timeout --dist-timeout --nccl-port "
	  "--base-gpu-id --gpu-id-step --admin-api-key --decode-log-interval "
	  "--show-time-cost --crash-dump-folder --sleep-on-idle "
	  "--sampling-defaults --grammar-backend --kv-events-config "
	  "--disaggregation-ib-device --encoder-transfer-backend "
	  "--tokenizer-path "
	  "SGLANG_HOST_IP SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN "
	  "SGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT "
	  "SGLANG_DISAGGREGATION_WAITING_TIMEOUT",
	  .verdict = IRRELEVANT },
	{ "--dtype", .words = "auto|bfloat16|float16|half",
	  .verdict = UNSUPPORTED, width },
	{ "--speculative-*", .verdict = UNSUPPORTED, speculation },
	{ "--enable-hierarchical-cache --hicache-* --enable-lmcache "
	  "--cpu-offload-gb",
	  .words = "0|false", .verdict = UNSUPPORTED, offload },
	{ "--enable-lora --lora-* --max-lora*", .words = "false",
	  .verdict = UNSUPPORTED, adapters },
	{ "--attention-context-parallel-size --attn-cp-size "
	  "--decode-context-parallel-size --dcp-size",
	  .words = "1", .verdict = UNSUPPORTED, contexts },
	{ "--attention-backend --prefill-attention-backend "
	  "--decode-attention-backend --mm-attention-backend "
	  "--moe-runner-backend "
	  "--cuda-graph-* --enable-torch-compile --torch-compile-* --deepep-* "
	  "--disable-custom-all-reduce --enable-dp-lm-head --moe-dense-tp-size",
	  .verdict = UNSUPPORTED, kernels },
	{ "--enable-two-batch-overlap --enable-single-batch-overlap",
	  .words = "false", .verdict = UNSUPPORTED, overlap },
	{ "--enable-eplb --eplb-* --ep-num-redundant-experts",
	  .words = "0|false", .verdict = UNSUPPORTED, balancing },
	{ "--schedule-conservativeness --enable-priority-scheduling "
	  "--radix-eviction-policy --load-balance-method "
	  "--num-continuous-decode-steps",
	  .words = "1|1.0|false|lru|auto|round_robin", .verdict = UNSUPPORTED,
	  rules },
	{ "--json-model-override-args", .verdict = UNSUPPORTED, edited },
	{ "--limit-mm-data-per-request", .verdict = UNSUPPORTED, limited },
	{ "--tokenizer-worker-num", .words = "1", .verdict = UNSUPPORTED,
	  hosted },
	{ NULL },
};

static const struct flag trtllm_flags[] = {
	{ "--extra_llm_api_options --config", FLAG_FILE, KNOB_FILE },
	{ "--set", FLAG_ASSIGNMENT },
	{ "--host", FLAG_ANY, KNOB_HOST, .verdict = IRRELEVANT },
	{ "--port", FLAG_ANY, KNOB_PORT, .verdict = IRRELEVANT },
	{ "tensor_parallel_size --tensor_parallel_size --tp_size", FLAG_COUNT,
	  KNOB_TP },
	{ "pipeline_parallel_size --pipeline_parallel_size --pp_size",
	  FLAG_COUNT, KNOB_PP },
	{ "enable_attention_dp --enable_attention_dp", FLAG_SWITCH,
	  KNOB_DP_ATTENTION },
	{ "moe_expert_parallel_size --moe_expert_parallel_size --ep_size",
	  FLAG_COUNT, KNOB_EP },
	{ "moe_tensor_parallel_size", FLAG_COUNT, KNOB_MOE_TP },
	{ "moe_config.backend", FLAG_CHOICE, KNOB_ALL_TO_ALL,
	  "AUTO|CUTLASS WIDEEP" },
	{ "max_batch_size --max_batch_size", FLAG_COUNT, KNOB_SEQUENCES },
	{ "max_num_tokens --max_num_tokens", FLAG_COUNT, KNOB_TOKENS },
	{ "enable_chunked_prefill --enable_chunked_prefill", FLAG_SWITCH,
	  KNOB_CHUNKING },
	{ "scheduler_config.capacity_scheduler_policy", FLAG_CHOICE,
	  KNOB_POLICY, "- - - GUARANTEED_NO_EVICT MAX_UTILIZATION" },
	{ "batch_wait_timeout_iters", FLAG_WHOLE, KNOB_WAIT_PASSES },
	{ "batch_wait_max_tokens_ratio", FLAG_NUMBER, KNOB_WAIT_RATIO },
	{ "disable_overlap_scheduler", FLAG_SWITCH, KNOB_OVERLAP,
	  .inverted = true },
	{ "max_seq_len --max_seq_len", FLAG_COUNT, KNOB_CONTEXT },
	{ "kv_cache_config.dtype --kv_cache_dtype", FLAG_CHOICE, KNOB_KV_DTYPE,
	  "- fp8 - auto" },
	{ "kv_cache_config.tokens_per_block", FLAG_COUNT, KNOB_BLOCK_SIZE },
	{ "kv_cache_config.enable_block_reuse", FLAG_SWITCH,
	  KNOB_PREFIX_CACHING },
	{ "kv_cache_config.free_gpu_memory_fraction --free_gpu_memory_fraction "
	  "--kv_cache_free_gpu_memory_fraction",
	  FLAG_NUMBER, KNOB_FRACTION },
	{ "kv_cache_config.max_tokens", FLAG_SIZE, KNOB_CAPACITY },
	{ "kv_cache_config.event_buffer_max_size", FLAG_ANY, KNOB_KV_EVENTS,
	  .verdict = IRRELEVANT },
	{ "--server_role", FLAG_CHOICE, KNOB_ROLE,
	  "- CONTEXT GENERATION MM_ENCODER" },
	{ "cache_transceiver_config.backend", FLAG_CHOICE, KNOB_CONNECTOR,
	  "DEFAULT|NIXL|UCX|MOONCAKE|MPI" },

	{ "--trust_remote_code --telemetry --no-telemetry", FLAG_SWITCH,
	  .verdict = IRRELEVANT },
	{ "--hf_revision --tool_parser --gpus_per_node --middleware "
	  "--metadata_server_config_file --disagg_cluster_uri "
	  "--generation-config "
	  "trust_remote_code print_iter_log enable_iter_perf_stats "
	  "return_perf_metrics gpus_per_node load_format "
	  "guided_decoding_backend "
	  "cache_transceiver_config.* TLLM_LOG_LEVEL",
	  .verdict = IRRELEVANT },
	{ "--backend backend", .words = "pytorch", .verdict = UNSUPPORTED,
	  "only the PyTorch backend is modelled" },
	{ "--max_beam_width max_beam_width", .words = "1",
	  .verdict = UNSUPPORTED, "beam search is not modelled" },
	{ "speculative_config", .verdict = UNSUPPORTED, speculation },
	{ "kv_cache_config.host_cache_size", .words = "0",
	  .verdict = UNSUPPORTED, offload },
	{ "lora_config enable_lora", .words = "false", .verdict = UNSUPPORTED,
	  adapters },
	{ "--context_parallel_size --cp_size context_parallel_size",
	  .words = "1", .verdict = UNSUPPORTED, contexts },
	{ "cuda_graph_config attn_backend torch_compile_config "
	  "allreduce_strategy",
	  .verdict = UNSUPPORTED, kernels },
	{ "moe_config.load_balancer", .verdict = UNSUPPORTED, balancing },
	{ "attention_dp_config scheduler_config.* batch_wait_timeout_ms",
	  .verdict = UNSUPPORTED, rules },
	{ "--num_postprocess_workers num_postprocess_workers", .words = "0",
	  .verdict = UNSUPPORTED, hosted },
	{ NULL },
};

static const struct flag trtllm_encoder_flags[] = {
	{ "--host", FLAG_ANY, KNOB_HOST, .verdict = IRRELEVANT },
	{ "--port", FLAG_ANY, KNOB_PORT, .verdict = IRRELEVANT },
	{ "--tensor_parallel_size --tp_size", FLAG_COUNT, KNOB_TP },
	{ "--max_batch_size", FLAG_COUNT, KNOB_SEQUENCES },
	{ "--trust_remote_code", FLAG_SWITCH, .verdict = IRRELEVANT },
	{ NULL },
};

const struct flag launch_common_flags[] = {
	{ "CUDA_VISIBLE_DEVICES", FLAG_ANY, KNOB_GPUS, .verdict = IRRELEVANT },
	{ "--served-model-name --api-key --tokenizer --tokenizer-mode "
	  "--revision "
	  "--download-dir --load-format --model-loader-extra-config* --seed "
	  "--chat-template* --reasoning-parser --tool-call-parser --log-* "
	  "--ssl-* "
	  "--otlp-traces-endpoint HF_* PATH PYTHON* LD_LIBRARY_PATH TMPDIR "
	  "CUDA_HOME CUDA_DEVICE_ORDER NCCL_DEBUG NCCL_SOCKET_IFNAME "
	  "GLOO_SOCKET_IFNAME UCX_* OPENAI_API_KEY",
	  .verdict = IRRELEVANT },
	{ NULL },
};

const struct program launch_servers[] = {
	[BACKEND_VLLM] = { "vllm serve|vllm.entrypoints.openai.api_server",
			   false, PROGRAM_SERVER, BACKEND_VLLM, vllm_flags,
			   .model_first = true, .negates = true },
	[BACKEND_SGLANG] = { "sglang.launch_server|sglang serve", true,
			     PROGRAM_SERVER, BACKEND_SGLANG, sglang_flags },
	[BACKEND_TRTLLM] = { "trtllm-serve|trtllm-serve serve", false,
			     PROGRAM_SERVER, BACKEND_TRTLLM, trtllm_flags,
			     .model_first = true },
};

const struct program trtllm_encoder = { "trtllm-serve mm_embedding_serve",
					false,
					PROGRAM_SERVER,
					BACKEND_TRTLLM,
					trtllm_encoder_flags,
					.model_first = true,
					.encodes = true };
