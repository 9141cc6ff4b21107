#include "compile/role/lower_host.h"

#include "compile/forward/fit_quirks.h"
#include "compile/role/lower_frontend.h"

static double us_as_ms(const struct role *role, enum constant_name name)
{
	return role->calibrated.values[name] / 1000;
}

static bool has_own_frontend(const struct role *role)
{
	return role->worker->frontend || role->config->engine.tokenization;
}

/*
 * Returns a constant that is paid for each image patch, or 0 if the role has no
 * tower or its frontend prices images. Tokenizers do not price images.
 */
static double patch_ms(const struct role *role, enum constant_name name)
{
	if (!role->model.tower || role->worker->frontend)
		return 0;
	return us_as_ms(role, name);
}

bool role_calibrates_images(const struct role *role)
{
	return patch_ms(role, CONSTANT_PREPROCESS_US) > 0;
}

/*
 * Returns the time for one patch to reach the GPUs. Without CUDA IPC, a
 * worker's first process must also broadcast the pixels to the others.
 */
static double transport_ms(const struct role *role)
{
	if (role->worker->vision.cuda_ipc)
		return patch_ms(role, CONSTANT_IPC_FEATURE_US);

	double ms = patch_ms(role, CONSTANT_FEATURE_US);

	if (role->layout.tensor > 1)
		ms += patch_ms(role, CONSTANT_BROADCAST_US);
	return ms;
}

/*
 * glibc reuses freed blocks of up to 32 MiB. It maps a larger one afresh, and a
 * copy into that faults on every page. Timed on either side of the limit, a
 * copy and its hash take 3.4 and 5.9 us a patch.
 */
static const int64_t reused_block_bytes = 32 * MIB;
static const double page_fault_share = 0.42;

static void lower_receipt(struct overhead *overhead, const struct role *role)
{
	int64_t patch_bytes = role->patch_values *
			      role->backend->frontend.feature_value_bytes;

	overhead->receive_patch_ms = transport_ms(role);
	if (!role->defaults.clones_images || role->worker->vision.cuda_ipc ||
	    !patch_bytes)
		return;
	overhead->small_image_patches = reused_block_bytes / patch_bytes;
	overhead->small_patch_ms =
		overhead->receive_patch_ms -
		page_fault_share * patch_ms(role, CONSTANT_FEATURE_US);
}

static bool is_chunked_recurrence(const struct op *op)
{
	return op->kind == KERNEL_DELTA_PREFILL ||
	       op->kind == KERNEL_KDA_PREFILL ||
	       op->kind == KERNEL_MAMBA_PREFILL;
}

/*
 * Returns the kernel launches in one call of an op. Experts are routed, sorted,
 * quantized, multiplied twice and summed. In Triton, Python also allocates each
 * of those steps' buffers and looks up its kernel. A recurrence has about ten
 * Triton kernels over its chunks, and as many copies of its inputs and states.
 * Latent attention over a prompt first assembles whole keys and values from
 * their parts. A matrix product that does not compute in bf16 first quantizes
 * its input.
 */
static int64_t launches_of(const struct op *op)
{
	/* One op stands for a sparse attention and all its projections. */
	if (kernel_is_module(op->kind))
		return op->shape.index_heads > 0 ? 20 : 12;
	if (is_chunked_recurrence(op) || fit_is_triton_experts(&op->kernel))
		return 20;
	if (op->kind == KERNEL_EXPERTS || op->kind == KERNEL_LATENT_PREFILL)
		return 8;
	if (op->kind == KERNEL_GEMM &&
	    dtype_traits[op->dtype].arithmetic != ARITHMETIC_BF16)
		return 2;
	return 1;
}

static double launches_in(const struct forward *forward, enum list list)
{
	const struct ops *ops = &forward->lists[list];
	int64_t launches = 0;

	for (size_t i = 0; i < ops->count; i++)
		launches += ops->items[i].calls * launches_of(&ops->items[i]);
	return (double)launches;
}

/* `attention` is LIST_PREFILL or LIST_DECODE. */
static double launch_ms(const struct role *role, const struct forward *forward,
			enum list attention)
{
	return us_as_ms(role, CONSTANT_LAUNCH_US) *
	       (launches_in(forward, LIST_TOKENS) +
		launches_in(forward, LIST_SHARED) +
		launches_in(forward, attention));
}

/*
 * Returns the launches of one of a prompt's attention ops in a piecewise graph,
 * which breaks at each layer's attention. The host launches the piece before
 * it, the write to the cache, and the attention's own kernels.
 */
static int64_t piecewise_launches_of(const struct op *op)
{
	if (is_chunked_recurrence(op) || op->kind == KERNEL_LATENT_PREFILL)
		return 2 + launches_of(op);
	if (op->kind == KERNEL_GEMM)
		return launches_of(op);
	return 3;
}

static double piecewise_launch_ms(const struct role *role,
				  const struct forward *forward)
{
	const struct ops *ops = &forward->lists[LIST_PREFILL];
	int64_t launches = 0;

	for (size_t i = 0; i < ops->count; i++)
		launches += ops->items[i].calls *
			    piecewise_launches_of(&ops->items[i]);
	return us_as_ms(role, CONSTANT_LAUNCH_US) * (double)launches;
}

static double tower_launch_ms(const struct role *role)
{
	return us_as_ms(role, CONSTANT_TOWER_LAUNCH_US) *
	       (launches_in(&role->forward, LIST_PATCHES) +
		launches_in(&role->forward, LIST_PATCH_ATTENTION));
}

/* Copies the spans that reach the size `most` into the role's arena. */
static struct graph_spans spans_to(const struct role *role,
				   const struct graph_span *spans, int64_t most)
{
	size_t count = 1;

	while (spans[count - 1].up_to < most)
		count++;
	return (struct graph_spans){
		.items = arena_copy(role->arena, spans, count * sizeof(*spans)),
		.count = count,
	};
}

static void lower_graphs(struct overhead *overhead, const struct role *role)
{
	static const struct graph_span every_size = { .up_to = INT32_MAX,
						      .stride = 1 };
	struct graphs graphs = role_graphs(role);
	const struct graph_span *spans =
		graphs.pads ? graphs.spans : graphs.unpadded_spans;

	if (!spans)
		spans = &every_size;
	overhead->graph_tokens = graphs.prefill_tokens;
	overhead->graph_rows = graphs.decode_rows;
	overhead->graph_padding = graphs.pads;
	overhead->graph_spans = spans_to(role, spans, graphs.decode_rows);
	if (graphs.prefill_spans && graphs.prefill_tokens)
		overhead->graph_token_spans = spans_to(
			role, graphs.prefill_spans, graphs.prefill_tokens);
}

/* Without overlap, the GPU idles while the scheduler works. */
static void lower_scheduling(struct overhead *overhead, const struct role *role)
{
	overhead->schedule_ms = role->calibrated.values[CONSTANT_SCHEDULE_MS];
	overhead->schedule_row_ms = us_as_ms(role, CONSTANT_SCHEDULE_ROW_US);
	if (role_overlaps(role))
		return;
	overhead->pass_ms += overhead->schedule_ms;
	overhead->row_ms += overhead->schedule_row_ms;
}

/* Returns what each pass of a role that speculates waits for its plan. */
static double plan_ms(const struct role *role)
{
	return role->kv_dtype == KV_FP8 ? role->defaults.drafts.fp8_plan_ms : 0;
}

struct overhead lower_overhead(const struct role *role)
{
	if (!role_uses_fits(role))
		return (struct overhead){ 0 };
	/* An encoder server preprocesses in the loop that runs its tower. */
	if (role->kind == ROLE_ENCODER)
		return (struct overhead){
			.patch_ms = patch_ms(role, CONSTANT_PREPROCESS_US)
		};

	const double *values = role->calibrated.values;
	struct overhead overhead = {
		.pass_ms = values[CONSTANT_PASS_MS] + plan_ms(role),
		.row_ms = us_as_ms(role, CONSTANT_ROW_US),
		.image_ms = role->model.tower ? values[CONSTANT_IMAGE_MS] : 0,
		.launch_ms = launch_ms(role, &role->forward, LIST_PREFILL),
		.decode_launch_ms =
			launch_ms(role, &role->forward, LIST_DECODE),
		.piecewise_launch_ms =
			piecewise_launch_ms(role, &role->forward),
		.tower_launch_ms = tower_launch_ms(role),
		.tower_per_request = role->defaults.tower_per_request,
	};

	if (role->backend->scheduling.unpacks_images_on_receipt)
		lower_receipt(&overhead, role);
	else
		overhead.patch_ms = transport_ms(role);
	lower_scheduling(&overhead, role);
	lower_graphs(&overhead, role);
	return overhead;
}

struct overhead lower_drafter_overhead(const struct role *role)
{
	if (!role_uses_fits(role))
		return (struct overhead){ 0 };

	const struct forward *forward = &role->draft->forward;
	struct overhead overhead = {
		.pass_ms = role->calibrated.values[CONSTANT_PASS_MS] +
			   plan_ms(role),
		.launch_ms = launch_ms(role, forward, LIST_PREFILL),
		.decode_launch_ms = launch_ms(role, forward, LIST_DECODE),
		.piecewise_launch_ms = piecewise_launch_ms(role, forward),
	};

	lower_graphs(&overhead, role);
	return overhead;
}

double lower_verify_ms(const struct role *role)
{
	if (!role_uses_fits(role) || role_overlaps(role))
		return 0;
	return role->defaults.drafts.serial_accept_ms;
}

double role_template_ms(const struct role *role)
{
	if (role->config->traffic.endpoint == ENDPOINT_COMPLETIONS)
		return 0;
	return role->defaults.template_ms;
}

struct intake *lower_intake(const struct role *role)
{
	const double *values = role->calibrated.values;
	int64_t servers = role_api_servers(role);
	struct intake intake = {
		.workers = role->backend->frontend.intake_workers * servers,
		.api_servers = servers,
	};

	if (role->kind == ROLE_DECODE) {
		intake.delay_ms = values[CONSTANT_HANDOFF_MS];
	} else {
		intake.patch_ms = patch_ms(role, CONSTANT_PREPROCESS_US);
		if (!has_own_frontend(role)) {
			intake.token_ms = us_as_ms(role, CONSTANT_TOKEN_US);
			intake.accept_ms = values[CONSTANT_ACCEPT_MS] +
					   role_template_ms(role);
			intake.delay_ms = values[CONSTANT_REQUEST_MS];
			intake.holds_bursts =
				role->backend->frontend.holds_bursts &&
				intake.accept_ms > 0;
		}
	}
	if (role->kind == ROLE_AGGREGATED)
		intake.stream_ms =
			us_as_ms(role, CONSTANT_CHUNK_US) /
			(double)max64(role->worker->stream_interval, 1);
	if (intake.token_ms + intake.patch_ms + intake.delay_ms +
		    intake.accept_ms + intake.stream_ms ==
	    0)
		return NULL;
	return arena_copy(role->arena, &intake, sizeof(intake));
}
