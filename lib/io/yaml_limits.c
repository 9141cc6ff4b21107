#include "io/yaml_limits.h"

#include <yaml.h>

#include "base/alloc.h"
#include "base/number.h"

enum {
	HARMLESS_BYTES = 8192 /* too short to be costly, whatever it holds */
};

struct tally {
	int depth, nodes, anchors;
};

static void count_event(struct tally *tally, const yaml_event_t *event)
{
	const yaml_char_t *anchor = NULL;

	switch (event->type) {
	case YAML_SEQUENCE_END_EVENT:
	case YAML_MAPPING_END_EVENT:
		tally->depth--;
		return;
	case YAML_SEQUENCE_START_EVENT:
		anchor = event->data.sequence_start.anchor;
		tally->depth++;
		break;
	case YAML_MAPPING_START_EVENT:
		anchor = event->data.mapping_start.anchor;
		tally->depth++;
		break;
	case YAML_SCALAR_EVENT:
		anchor = event->data.scalar.anchor;
		break;
	case YAML_ALIAS_EVENT:
		break;
	default:
		return;
	}
	tally->nodes++;
	if (anchor)
		tally->anchors++;
}

static bool check_tally(const struct tally *tally, struct error *error)
{
	if (tally->depth > YAML_DEPTH_MAX) {
		error_limit(error, "nested over %d deep", YAML_DEPTH_MAX);
		return error_hint(error, "look for brackets that do not close");
	}
	if (tally->nodes > 2 * YAML_VALUES_MAX) { /* each may have a key */
		error_limit(error, "over %d values", YAML_VALUES_MAX);
		return error_hint(error, "give a range in place of a long "
					 "list, and requests as a trace");
	}
	if (tally->anchors > YAML_ANCHORS_MAX) {
		error_limit(error, "over %d anchors", YAML_ANCHORS_MAX);
		return error_hint(error, "write the values out");
	}
	return true;
}

static bool check_events(yaml_parser_t *parser, struct error *error)
{
	struct tally tally = { 0 };
	yaml_event_t event;

	while (yaml_parser_parse(parser, &event) &&
	       event.type != YAML_STREAM_END_EVENT) {
		size_t line = event.start_mark.line + 1;

		count_event(&tally, &event);
		yaml_event_delete(&event);
		if (!check_tally(&tally, error)) {
			error->line = line;
			return false;
		}
	}
	return true;
}

bool yaml_check_size(const char *text, size_t length, struct error *error)
{
	yaml_parser_t parser;

	if (length <= HARMLESS_BYTES)
		return true;
	if (length > YAML_TEXT_MAX_MIB * MIB) {
		error_limit(error, "over %d MiB of YAML", YAML_TEXT_MAX_MIB);
		return error_hint(error, "if this is a trace, name it in "
					 "traffic.source.paths");
	}
	if (!yaml_parser_initialize(&parser))
		return alloc_checked(NULL);
	yaml_parser_set_input_string(&parser, (const unsigned char *)text,
				     length);

	bool ok = check_events(&parser, error);

	yaml_parser_delete(&parser);
	return ok;
}
