#include "compile/compilation.h"

void compilation_warn(struct compilation *compilation, const char *text)
{
	json_append_printf(compilation->emitter.notes, "%s", text);
	json_append_printf(compilation->emitter.warnings, "%s", text);
}

static bool writes_json_lines(const struct emitter *emitter)
{
	if (emitter->emit == EMIT_SPEC)
		return true;
	return emitter->emit != EMIT_CONFIG &&
	       !output_is_terminal(emitter->output);
}

static json_t *shard_line(struct shard shard, const char *id)
{
	return json_pack("{s:s, s:s, s:I, s:I}", "type", "shard", "search", id,
			 "index", (json_int_t)shard.index, "count",
			 (json_int_t)shard.count);
}

void compilation_close(struct compilation *compilation, const char *id,
		       const struct search_tally *tally)
{
	struct buffer *out = output_buffer(compilation->emitter.output);
	struct shard shard = compilation->shard;

	if (!writes_json_lines(&compilation->emitter))
		return;

	/* Every shard skips the same candidates, so only the first says so. */
	for (size_t i = 0; !shard.index && i < json_array_size(tally->skipped);
	     i++)
		json_write_line(out, json_array_get(tally->skipped, i));
	if (shard.count == 1 && compilation->emitter.emit != EMIT_SPEC)
		return;

	json_t *line = shard_line(shard, id);

	json_put(line, "candidates",
		 json_integer((json_int_t)compilation->emitter.count));
	if (tally->replayed != UNSET) {
		json_put(line, "replayed", json_integer(tally->replayed));
		json_put(line, "ruled_out", json_integer(tally->ruled_out));
	}
	if (tally->timed_out)
		json_put(line, "timed_out", json_true());
	json_write_line(out, line);
	json_decref(line);
}

void compilation_abort(struct compilation *compilation, const char *id)
{
	struct emitter *emitter = &compilation->emitter;

	if (!compilation->has_sent || emitter->emit != EMIT_SPEC)
		return;

	json_t *line = shard_line(compilation->shard, id);

	json_put(line, "failed", json_true());
	emitter_take_back(emitter);
	json_write_line(output_buffer(emitter->output), line);
	output_flush_locked(emitter->output);
	json_decref(line);
}
