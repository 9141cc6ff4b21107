# Weka's format: tasks of coding agents, of 20 requests each. A task's prompt grows over 16
# turns, and twice it waits for a subagent of two. Blocks have 64 tokens. The spaces are Python's.

# Returns the request at the time `now`, and moves that past its reply and a tool's run.
function request(first_id, blocks,    ids, i, seconds, text) {
	ids = first_id
	for (i = 1; i < blocks; i++)
		ids = ids ", " first_id + i
	seconds = 0.5 + int(30 * rand()) / 10
	text = sprintf("{\"t\": %.1f, \"type\": \"n\", \"model\": \"m\", \"in\": %d, \"out\": %d, \"api_time\": %.1f, ",
		now, 64 * blocks, 20 + 400 * rand(), seconds) "\"hash_ids\": [" ids "]}"
	now += seconds + 0.1 + int(40 * rand()) / 10
	return text
}

function subagent(turn,    start, requests) {
	start = now
	requests = request(1000 * turn, 16)
	requests = requests ", " request(1000 * turn, 32)
	return sprintf("{\"t\": %.1f, \"type\": \"subagent\", \"agent_id\": \"a%d\", \"subagent_type\": \"x\", " \
		"\"status\": \"completed\", \"duration_ms\": %d, \"models\": [\"m\"], ",
		start, turn, 1000 * (now - start) - 50) "\"requests\": [" requests "]}"
}

BEGIN {
	srand(1) # mawk would take the time
	for (task = 0; task < rows / 20; task++) {
		now = 0
		blocks = 30 + int(30 * rand())
		printf "{\"id\": \"t%d\", \"models\": [\"m\"], \"block_size\": 64, \"hash_id_scope\": \"local\", \"requests\": [", task
		for (turn = 0; turn < 16; turn++) {
			printf "%s%s", turn ? ", " : "", request(1, blocks)
			if (turn % 8 == 3)
				printf ", %s", subagent(turn)
			blocks += 1 + int(16 * rand())
		}
		print "]}"
	}
}
