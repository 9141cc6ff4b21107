#!/usr/bin/env bats
# What a search shows: one row for each fleet, why each lost, and what --top keeps.
# shellcheck disable=SC2016 # jq's variables, not the shell's

load helpers
load search

# candidate(REPLICAS; LIMIT; TOKENS): an hour's run of one-GPU workers at 2 an hour each.
CANDIDATE='def candidate($replicas; $limit; $tokens):
	{type: "report", format: 1, id: "\($replicas)/\($limit)", status: "feasible",
	 used_gpus: $replicas, warnings: [], margin: 0.1,
	 search: {id: "s", target: "throughput", constraints: {max_candidate_gpus: 64}},
	 config: {engine: {model: "m", backend: "vllm", hardware: "h200_sxm", workers: {aggregated:
			{parallelism: {replicas: $replicas, tensor: 1},
			 scheduler: {max_sequences: $limit}}}},
		evaluation: {sla: {itl_ms: 50}, cost: {gpu_hour: 2}}},
	 metrics: {num_requests: 100, completed_requests: 100, rejected_requests: 0,
		shortened_requests: 0, duration_ms: 3.6e6, gpu_hours: $replicas,
		total_gpus: $replicas, cost_per_hour: (2 * $replicas), mean_tpot_ms: 20,
		output_throughput_tok_s: $tokens, goodput_output_throughput_tok_s: $tokens}};'

# candidates FILTER: writes rows.jsonl.
candidates() {
	jq -cn "$CANDIDATE $1" >rows.jsonl
}

# ids [ARGUMENT]...: those of the reports that aisim-score writes.
ids() {
	aisim-score "$@" | jq -r 'select(.type == "report") | .id' | paste -sd ' '
}

# rows [OPTION]...: the numbered lines of the table of rows.jsonl.
rows() {
	aisim-score rows.jsonl --format table "$@" | grep -E '^[0-9]+ +[^ ]+.* x TP'
}

three_fleets() {
	candidates 'candidate(4; 8; 1000), candidate(4; 16; 990), candidate(3; 8; 700),
		candidate(3; 16; 950), candidate(2; 8; 500), candidate(2; 16; 400)'
}

@test "pages, --top and --save take each fleet's best, and JSON has every candidate" {
	three_fleets

	same "$(rows)" "1  (tied) vLLM, 4 x TP1 on H200
2  (tied) vLLM, 3 x TP1 on H200: 5.0% less throughput
3  vLLM, 2 x TP1 on H200: 50.0% less throughput"
	same "$(ids rows.jsonl --top 2)" "4/8 3/16"
	same "$(ids rows.jsonl --top 2 --all)" "4/8 4/16"
	aisim-score rows.jsonl --save out >all.jsonl
	holds all.jsonl 'map([.rank, .fleet_rank, .too_close_to_call]) == [[1, 1, true],
		[2, null, null], [3, 2, true], [4, null, null], [5, 3, null], [6, null, null]]
		and .[1].label == "vLLM, 4 x TP1 on H200, max_sequences 16"'
	same "$(grep -h -o 'replicas: .' out/recommendations/* | paste -sd ,)" \
		"replicas: 4,replicas: 3,replicas: 2"
	holds out/recommendation.json '.[0] | .counts.feasible == 6 and (.candidates | length) == 3'
}

@test "a search of one fleet shows its settings, and none of them is tied" {
	candidates 'candidate(4; 8; 1000), candidate(4; 16; 990)'

	same "$(rows)" "1  vLLM, 4 x TP1 on H200, max_sequences 8
2  vLLM, 4 x TP1 on H200, max_sequences 16: 1.0% less throughput"
}

@test "a label names each role's layout and GPU, and the load where it differs" {
	candidates '(candidate(1; 8; 900) | .config.traffic.load.concurrency = 64 |
		.config.engine += {backend: "sglang", workers: {
			decode: {parallelism: {replicas: 1, attention_data: 8, moe_expert: 8}},
			prefill: {hardware: "l40s", parallelism: {replicas: 2, tensor: 4}}}}),
		(candidate(2; 8; 500) | .config.traffic.load.concurrency = 1)'

	same "$(aisim-score rows.jsonl | jq -r .label)" \
		"SGLang, 2 x TP4 prefill on L40S + 1 x TP1 DP8 EP8 decode on H200, 64 clients
vLLM, 2 x TP1 on H200, 1 client"
}

@test "the table says why each row lost" {
	candidates 'candidate(4; 8; 900), candidate(5; 8; 900),
		(candidate(3; 8; 900) | .metrics.mean_tpot_ms = 62.5)'

	same "$(rows --target cost)" "1  vLLM, 4 x TP1 on H200
2  vLLM, 5 x TP1 on H200: costs 25.0% more
3  (misses) vLLM, 3 x TP1 on H200: mean TPOT 62.5 ms, limit 50.0"
	rows --target min_gpus | grep -F '5 x TP1 on H200: needs 1 more GPU'
}

@test "a Pareto front keeps each of a fleet's trade-offs, but no copy of one" {
	candidates '[2, 1, 900, 10], [2, 2, 900, 10], [2, 3, 400, 50], [2, 4, 300, 40],
		[3, 1, 90, 9] | .[3] as $speed | candidate(.[0]; .[1]; .[2]) |
		.metrics.mean_output_token_throughput_per_user = $speed'

	same "$(ids rows.jsonl --target pareto --top 9)" "2/1 2/3 3/1"
}

@test "a compared fleet is always shown, as text, and cannot win from over the budget" {
	three_fleets
	jq -cn "$CANDIDATE"'candidate(70; 8; 5000) | .search.compared = "<b>a|b"' >>rows.jsonl

	same "$(ids rows.jsonl --top 1)" "4/8 70/8"
	same "$(rows --top 1 | tail -n 1)" \
		"2  (misses) <b>a|b: vLLM, 70 x TP1 on H200: 70 GPUs, budget 64"
	aisim-score rows.jsonl --top 1 --format markdown >page.md
	grep -qE '^\| Proposed \| [^|]* \| 4 \| 8.00 \|' page.md
	grep -qF '| &lt;b&gt;a\|b | vLLM, 70 x TP1 on H200 | 70 | 140 |' page.md
}

@test "the page sums what each shard replayed and ruled out, and stored reports keep it" {
	three_fleets
	closing() {
		jq -cn "{type: \"shard\", search: \"s\", replayed: 100, ruled_out: 700} + $1"
	}
	notes() {
		aisim-score "$@" --format markdown | grep '^Candidates'
	}
	closing '{index: 0, count: 1}' | aisim-score rows.jsonl - >stored.jsonl
	closing '({index: 0}, {index: 1, timed_out: true}) + {count: 2}' >shards.jsonl
	echo '{"type": "skipped", "reason": "does_not_fit", "count": 5}' >>shards.jsonl

	[[ $(notes stored.jsonl) == *"100 replayed, 700 ruled out"*", 0 skipped. Each fleet"* ]]
	[[ $(notes rows.jsonl shards.jsonl) == \
		*"200 replayed, 1,400 ruled out or not reached, 5 skipped."*"cut the search short"* ]]
}

# many: 1,200 candidates of 40 fleets. The late ones serve more requests whole, which
# disqualifies the early ones only after --top has begun to drop candidates.
many() {
	candidates 'range(1200) as $i | def draw($n): ($i + 1) * $n % 1009;
		candidate(draw(37) % 40 + 1; $i; draw(211)) | .metrics += {
		mean_tpot_ms: (draw(71) % 90), mean_ttft_ms: (draw(401) % 50),
		mean_output_token_throughput_per_user: (draw(613) % 99),
		rejected_requests: (if $i < 1100 then 3 + $i % 3 else $i % 3 end)}'
}

@test "--top drops candidates as it reads, and has the winners and counts of the whole" {
	many
	for shard in 0 1; do
		awk "NR % 2 == $shard" rows.jsonl >"part$shard"
		jq -cn "{type: \"shard\", search: \"s\", index: $shard, count: 2}" >>"part$shard"
	done

	for target in pareto cost ttft; do
		aisim-score rows.jsonl --target $target >all.jsonl
		winners=$(grep -m 12 fleet_rank all.jsonl | jq -r .id | paste -sd ' ')
		same "$(ids rows.jsonl --target $target --top 12)" "$winners"

		aisim-score part0 --target $target --top 12 >shards.jsonl
		aisim-score part1 --target $target --top 12 >>shards.jsonl
		(($(wc -l <shards.jsonl) < 600))
		same "$(ids shards.jsonl --top 12)" "$winners"
		aisim-score shards.jsonl --top 12 --format table |
			grep -qF "$(grep -c '"status":"feasible"' all.jsonl) of 1200 qualify"
	done
}

@test "a measured run cannot join candidates that --top has dropped" {
	many
	jq -cn "$CANDIDATE"'candidate(1; 1; 1) | del(.search) +
		{source: "measured", file: "real.json", run: 1}' >real.jsonl

	refuses 2 "name the measured files first" aisim-score rows.jsonl real.jsonl --top 3
	aisim-score real.jsonl rows.jsonl --top 3 >/dev/null
}

@test "billed nodes take the place of the GPUs that work" {
	for whole in false true; do
		search parallelism.replicas=2 router.policy=round_robin evaluation.cost.gpu_hour=3 \
			optimization.constraints.whole_nodes=$whole | rank
	done >both.json

	holds both.json 'map([.used_gpus, .metrics.total_gpus, .metrics.cost_per_hour]) ==
		[[2, 2, 6], [8, 2, 24]] and (map(.metrics) |
		(.[1].gpu_hours / .[0].gpu_hours | near(4; 1e-9)) and
		(map(.cost_per_million_output_tokens) | .[1] / .[0] | near(4; 1e-9)))'
}

@test "whole nodes are counted apart for each type of GPU, and shared by its roles" {
	bills() {
		search "engine.workers={prefill: $PINNED, decode: $PINNED}" \
			'engine.workers.decode.hardware={choices: [h200_sxm, h100_sxm]}' \
			'evaluation.cost.gpu_hour={h200_sxm: 3, h100_sxm: 2}' \
			optimization.constraints.whole_nodes=true | rank |
			jq -cs 'map([.used_gpus, .metrics.cost_per_hour]) | sort'
	}

	same "$(bills)" '[[8,24],[16,40]]'
}
