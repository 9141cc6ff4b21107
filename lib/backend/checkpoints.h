/*
 * This header names the ways in which engines cache hybrid models. A prefix of
 * a model with sliding windows or recurrent state can be reused only where the
 * cache has a checkpoint: the window's KV before that position, and the state
 * at it. These are the places where an engine keeps one. A junction is where a
 * prompt leaves the cached tokens of other prompts.
 */
#ifndef BACKEND_CHECKPOINTS_H
#define BACKEND_CHECKPOINTS_H

enum checkpoint_rule {
	/* Every cached prefix can be reused, and that takes no memory. */
	CHECKPOINTS_FREE,
	/* At every multiple of checkpoint_tokens, as TensorRT-LLM keeps
	 * windows. */
	CHECKPOINTS_EVERYWHERE,
	/*
	 * Where a pass happens to end on a multiple of checkpoint_tokens, as
	 * with SGLang's no_buffer strategy.
	 */
	CHECKPOINTS_PASS_ENDS,
	/*
	 * At each chunk's last multiple of checkpoint_tokens, as SGLang 0.5
	 * keeps windows.
	 */
	CHECKPOINTS_CHUNK_ENDS,
	/*
	 * The same, but at the junction instead if the chunk crosses it. So
	 * SGLang 1.0 keeps windows, and 0.5 states under its extra_buffer
	 * strategy.
	 */
	CHECKPOINTS_EACH_CHUNK,
	/*
	 * The same, but a prompt's last chunk stops at the junction, so that
	 * its end gets one too. So SGLang 1.0 keeps states.
	 */
	CHECKPOINTS_CUT_AT_JUNCTION,
	/*
	 * At the junction and at the prompt's last multiple of
	 * checkpoint_tokens, as in vLLM. With recurrent state, a chunk stops at
	 * the junction, and any that leaves some of its prompt ends on a
	 * multiple.
	 */
	CHECKPOINTS_INSIDE_PASS,
	/* The same, but with state a chunk stops at that last multiple too. */
	CHECKPOINTS_BOUNDARIES,
	/* The same without the junction, as AISimulate's prefix_match_unit. */
	CHECKPOINTS_PROMPT_END,
};

#endif
