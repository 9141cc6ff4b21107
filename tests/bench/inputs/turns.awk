# Conversations of five turns, in the format mooncake, dynamo, agentic_mooncake or
# applied_compute_agentic. One starts each second, and its turns are 10 s apart.

function print_turn(session, turn, ms, tokens, reply, ids,    id) {
	id = "s" session "t"
	if (format == "mooncake")
		printf "{\"timestamp\":%d,\"input_length\":%d,\"output_length\":%d,\"hash_ids\":[%s]}\n",
			ms, tokens, reply, ids
	else if (format == "dynamo")
		printf "{\"schema\":\"dynamo.request.trace.v1\",\"event_type\":\"request_end\"," \
			"\"event_time_unix_ms\":%d,\"agent_context\":{\"session_id\":\"s%d\"}," \
			"\"request\":{\"request_id\":\"%s\",\"output_tokens\":%d,\"total_time_ms\":4000," \
			"\"replay\":{\"trace_block_size\":512,\"input_length\":%d,\"input_sequence_hashes\":[%s]}}}\n",
			ms + 4000, session, id turn, reply, tokens, ids
	else if (format == "agentic_mooncake")
		printf "{\"request_id\":\"%s\",\"play_id\":\"s%d\",\"input_length\":%d,\"output_length\":%d," \
			"\"hash_ids\":[%s],\"not_before_ms\":%d,\"dependencies\":[%s]}\n",
			id turn, session, tokens, reply, ids, 1000 * session,
			turn ? "{\"request_id\":\"" id turn - 1 "\",\"trigger\":\"completion\",\"delay_ms\":6000}" : ""
	else if (turn == 0)
		printf "{\"num_turns\":4,\"input_prompt_length\":%d,\"assistant_response_length\":[%d,90,200,40]," \
			"\"tool_call_output_length\":[500,60,900,300],\"tool_call_latency\":[0.1,2,6,0.5]," \
			"\"final_assistant_response_length\":300}\n", tokens, reply
}

BEGIN {
	srand(1) # mawk would take the time
	# Dynamo's ids are hashes of 64 bits.
	id_format = format == "dynamo" ? "1%019d" : "%d"
	if (format == "agentic_mooncake")
		print "{\"schema\":\"dynamo.agentic_mooncake\",\"version\":2,\"block_size\":512}"
	for (session = 0; session < rows / 5; session++) {
		ids = "0"
		blocks = 1
		for (turn = 0; turn < 5; turn++) {
			for (added = 1 + int(4 * rand()); added > 0; added--) {
				ids = ids "," sprintf(id_format, ++last_id)
				blocks++
			}
			print_turn(session, turn, 1000 * session + 10000 * turn, 512 * blocks, 1 + 400 * rand(), ids)
		}
	}
}
