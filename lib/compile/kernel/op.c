#include "compile/kernel/op.h"

#include "base/logarithm.h"
#include "compile/kernel/reach.h"

/* The batch at which the surcharge of struct factors has faded away. */
static const double full_tokens = 16;

/* It is paid on no more of a call than this, as a GPU's cache holds little. */
static const double most_surcharged_ms = 0.06;

/* Completes an op's shape with the sizes of a batch. */
static struct shape shape_of(const struct op *op, const struct gpu *gpu,
			     struct batch batch)
{
	const struct form *form =
		op->kind >= KERNEL_KINDS ? NULL : kernel_forms[op->kind];
	double rows = batch.sequences *
		      (batch.tokens + (op->on_prefix ? batch.prefix : 0)) /
		      fmax(op->tokens_per_row, 1);
	struct shape shape = op->shape;

	if (form == &encoder_form && shape.window > 0 &&
	    batch.tokens > shape.window)
		batch = (struct batch){ rows / shape.window, shape.window };
	if (form && form->by_sequence) {
		shape.sequences = batch.sequences;
		shape.tokens = batch.tokens;
		shape.prefix = batch.prefix;
	} else {
		shape.tokens = fmax(rows, 1);
		shape.bytes = shape.tokens * shape.width * ACTIVATION_BYTES;
	}
	if (op->empty_rows > 0)
		shape.tokens += op->empty_rows * shape.experts / shape.top_k;
	if (shape.weights > 0) {
		shape.weight_bytes = dtype_traits[op->projection_dtype].bytes;
		shape.weight_cost = gpu->tflops.bf16 /
				    gpu_tflops(gpu, op->projection_dtype);
	}
	return shape;
}

/*
 * Mamba's update and the delta rule's both read and write a state once, so one
 * is priced as the other, with as much state in heads of 128 by 128.
 */
static struct shape as_delta(struct shape shape)
{
	shape.heads *= shape.head_size * shape.state_size / (128 * 128);
	shape.kv_heads *= shape.state_size / 128;
	shape.head_size = 128;
	return shape;
}

static double fitted_ms(const struct op *op, const struct fit *fit,
			const struct shape *shape)
{
	const struct kernel *kernel = &op->kernel;
	struct shape measured;

	/* DeepEP was measured on one node; a slower link is in the scales. */
	if (op->kind == KERNEL_DEEPEP_PREFILL ||
	    op->kind == KERNEL_DEEPEP_DECODE) {
		measured = *shape;
		measured.gpus = DEEPEP_NODE_GPUS;
		shape = &measured;
	} else if (op->kind == KERNEL_MAMBA_DECODE) {
		measured = as_delta(*shape);
		shape = &measured;
	} else if (op->exchanged) {
		/*
		 * Spread experts were timed sorting the tokens of all the GPUs,
		 * under a skew that gives one expert nearly every token.
		 */
		measured = form_busiest_experts(shape);
		shape = &measured;
	}
	return form_ms(kernel_forms[op->kind], fit->coefficients.items, shape,
		       kernel->multiprocessors, kernel->scales);
}

static double best_fitted_ms(const struct op *op, const struct shape *shape)
{
	double ms = fitted_ms(op, op->kernel.fit, shape);

	if (op->kernel.rival)
		return fmin(ms, fitted_ms(op, op->kernel.rival, shape));
	return ms;
}

/*
 * Prices the op as its lender ran it, and takes the borrower to be as far from
 * a well-written kernel as the lender was. `shape` is the borrower's.
 */
static double carried_ms(const struct op *op, const struct gpu *gpu,
			 struct batch batch, const struct shape *shape)
{
	const struct gpu *lender = op->kernel.lender;
	const struct fit *fit = op->kernel.fit;
	struct shape lent = shape_of(op, lender, batch);

	if (op->kind == KERNEL_ENCODER && fit->size != UNSET)
		lent.head_size = (double)fit->size;

	double scale =
		reach_ms(gpu, op->kind, op->dtype, shape) /
		reach_ms(lender, op->kind, (enum dtype)fit->dtype, &lent);

	/*
	 * Triton's latent decode walks each context in a few serial pieces, so
	 * faster memory does not shorten it.
	 */
	if (op->triton && op->kind == KERNEL_LATENT_DECODE)
		scale = fmax(scale, 1);
	return best_fitted_ms(op, &lent) * scale;
}

/*
 * Returns the time below which the datasheet rules a call out. Many tokens may
 * all choose the same experts, so only one token's must be read.
 */
static double least_ms(const struct op *op, const struct gpu *gpu,
		       struct shape shape, struct roofline roof)
{
	if (op->kind == KERNEL_EXPERTS) {
		shape.tokens = 1;
		roof.transfer_ms = roofline_of(gpu, op->kind, op->dtype, &shape)
					   .transfer_ms;
	}
	return fmax(roof.arithmetic_ms, roof.transfer_ms);
}

/* Applies the factors to the time that a call takes alone. */
static double in_server_ms(const struct factors *factors, struct roofline roof,
			   double ms)
{
	double ideal_ms = fmax(roof.arithmetic_ms, roof.transfer_ms);
	double sustained_ms = fmax(factors->arithmetic * roof.arithmetic_ms,
				   roof.transfer_ms);

	/* A fit may beat the datasheet, and then has no excess over it. */
	if (ms < ideal_ms) {
		sustained_ms *= ms / ideal_ms;
		ideal_ms = ms;
	}
	return factors->ideal * sustained_ms +
	       factors->excess * (ms - ideal_ms);
}

static double with_surcharge(const struct factors *factors, double tokens,
			     double ms)
{
	if (factors->surcharge == 0 || tokens >= full_tokens)
		return ms;

	double left = 1 - portable_log2(tokens) / portable_log2(full_tokens);

	return ms + left * factors->surcharge * fmin(ms, most_surcharged_ms);
}

static double borrowed_ms(const struct op *op, const struct gpu *gpu,
			  struct batch batch, struct shape shape,
			  struct roofline roof)
{
	double ms;

	if (op->kind >= KERNEL_ALL_REDUCE)
		ms = in_server_ms(&op->factors, roof,
				  best_fitted_ms(op, &shape));
	else
		ms = in_server_ms(&op->factors, reach_roofline(gpu, roof),
				  carried_ms(op, gpu, batch, &shape));
	ms = with_surcharge(&op->factors, shape.tokens, ms);
	if (op->kernel.loan == LOAN_VENDOR)
		ms += reach_delay_ms(gpu, op->kind, op->dtype);
	return fmax(ms, least_ms(op, gpu, shape, roof));
}

static double op_ms(const struct op *op, const struct gpu *gpu,
		    struct batch batch)
{
	struct shape shape = shape_of(op, gpu, batch);
	struct roofline roof = roofline_of(gpu, op->kind, op->dtype, &shape);

	if (!op->kernel.fit)
		return in_server_ms(&op->factors, roof,
				    fmax(roof.arithmetic_ms, roof.transfer_ms));
	if (op->kernel.loan == LOAN_NONE)
		return with_surcharge(&op->factors, shape.tokens,
				      in_server_ms(&op->factors, roof,
						   best_fitted_ms(op, &shape)));
	return borrowed_ms(op, gpu, batch, shape, roof);
}

/*
 * Returns one GPU's part of a batch. New tokens are dealt so that each GPU's
 * attend to as many keys, on average, as all of them do.
 */
static struct batch part_of(struct batch batch, struct batch split)
{
	if (split.sequences > 1)
		batch.sequences = ceil(batch.sequences / split.sequences);
	if (split.prefix > 1)
		batch.prefix /= split.prefix;
	if (split.tokens > 1) {
		double own = ceil(batch.tokens / split.tokens);

		batch.prefix += (batch.tokens - own) / 2;
		batch.tokens = own;
	}
	return batch;
}

double ops_ms(const struct ops *ops, const struct gpu *gpu, struct batch batch)
{
	double ms = 0;

	for (size_t i = 0; i < ops->count; i++) {
		const struct op *op = &ops->items[i];

		if (!op->needs_prefix || batch.prefix > 0)
			ms += (double)op->calls *
			      op_ms(op, gpu, part_of(batch, op->split));
	}
	return ms;
}

struct op_load op_load_of(const struct op *op, const struct gpu *gpu,
			  struct batch batch)
{
	struct ops alone = { .items = (struct op *)op, .count = 1 };
	struct shape shape = shape_of(op, gpu, part_of(batch, op->split));
	struct roofline roof = { 0 };
	double ms = ops_ms(&alone, gpu, batch);

	if (op->kind == OP_MEMORY)
		roof.transfer_ms =
			shape.bytes / (gpu->memory_gb_per_second * 1e6);
	else if (op->kind < KERNEL_ALL_REDUCE)
		roof = roofline_of(gpu, op->kind, op->dtype, &shape);
	return (struct op_load){
		.ms = ms,
		.arithmetic_ms =
			fmin(ms, (double)op->calls * roof.arithmetic_ms),
		.memory_ms = fmin(ms, (double)op->calls * roof.transfer_ms),
	};
}
