#!/usr/bin/env bats
# aisim-score on several candidates: targets, limits, ties and saved files.

load helpers
load search

# row NAME GPUS TOKENS_A_SECOND TPOT_MS [FILTER]: a stored report of an hour's run.
row() {
	jq -cn --arg name "$1" \
		"{type: \"report\", format: 1, status: \"feasible\", used_gpus: $2, warnings: [],
		config: {engine: {model: \$name},
			evaluation: {sla: {itl_ms: 50}, cost: {gpu_hour: 1}}},
		metrics: {num_requests: 100, completed_requests: 100, duration_ms: 3.6e6,
			gpu_hours: $2, total_gpus: $2,
			output_throughput_tok_s: $3, mean_tpot_ms: $4,
			mean_output_token_throughput_per_user: (1000 / $4)}} | ${5:-.}"
}

# order [OPTION]...: the names in rows.jsonl that qualify, best first.
order() {
	aisim-score rows.jsonl "$@" | jq -j 'select(.status == "feasible") | .config.engine.model'
}

@test "every target ranks by its own figure" {
	figures() {
		echo ".metrics += {goodput_output_throughput_tok_s: $1, mean_ttft_ms: $2,
			mean_e2e_latency_ms: $3, cost_per_hour: $4}"
	}
	{
		row A 4 1000 40 "$(figures 100 30 500 10)"
		row B 1 600 20 "$(figures 200 10 900 12)"
		row C 2 700 10 "$(figures 300 20 700 5)"
	} >rows.jsonl

	while read -r target names score; do
		same "$target $(order --target "$target")" "$target $names"
		aisim-score rows.jsonl --target "$target" >ranked.jsonl
		holds ranked.jsonl ".[0].score | near($score; 1e-9)"
	done <<-'EOF'
		throughput ACB 1000
		throughput_per_gpu BCA 600
		goodput CBA 300
		goodput_per_gpu BCA 200
		throughput_per_user CBA 100
		ttft BCA -10
		e2e_latency ACB -500
		min_gpus BCA -1
		cost CAB -5
		cost_per_token CAB -5/2.52
	EOF
}

@test "fault 18: a strict limit binds the ranking, and then names the nearest miss" {
	{ row X 1 1000 40 && row Y 1 600 15; } >rows.jsonl

	same "$(order)" XY
	same "$(order --sla itl_ms=20)" Y
	same "$(order --sla itl_ms=15)" Y
	same "$(order --sla itl_ms=20 --sla strict=false)" XY
	run -1 --separate-stderr aisim-score rows.jsonl --sla itl_ms=10
	said "for the nearest miss, mean_tpot_ms is 15, and must be at most 10"
	said "model=Y"
	same "$(jq -cs 'map([.config.engine.model, .status])' <<<"$output")" \
		'[["Y","infeasible"],["X","infeasible"]]'
}

@test "a file's SLA filters only if it is strict, or has an attainment" {
	# 8 requests at once, in passes of 10 ms:
	# with r rows, r have their token at 10 ms, r at 20, ...
	winners() {
		search 'timing={type: fixed, prefill_ms: 10, decode_ms: 2}' \
			'scheduler.max_sequences={choices: [2, 4, 8]}' \
			traffic.source.output_tokens=1 traffic.load.concurrency=8 \
			evaluation.sla.ttft_ms=15 "$@" | rank |
			jq -cs 'map(select(.status == "feasible") | .label | split(", ")[-1])'
	}

	same "$(winners | jq length)" 3
	same "$(winners optimization.strict_sla=true evaluation.sla.ttft_ms=22)" \
		'["max_sequences 8","max_sequences 4"]'
	same "$(winners evaluation.sla.attainment=0.6)" '["max_sequences 8"]'
}

@test "a candidate cannot win by turning the long requests away" {
	search 'engine.context_length={choices: [max, 1100]}' \
		'traffic.source.input_tokens={uniform: [10, 2000]}' \
		traffic.stop.requests=50 optimization.target=ttft | rank >ranked.jsonl

	holds ranked.jsonl '.[1].score > .[0].score and .[1].status == "infeasible"
		and .[1].misses[0].metric == "share_served_whole"'
}

@test "min_gpus takes the fewest that serve enough" {
	# A worker serves 10 a second, so 25 need three.
	search 'timing={type: fixed, prefill_ms: 100, decode_ms: 1}' scheduler.max_sequences=1 \
		parallelism.replicas=null router.policy=round_robin \
		'traffic={source: {input_tokens: 8, output_tokens: 1},
			load: {type: constant_rate, requests_per_second: 25},
			stop: {requests: 100}}' \
		evaluation.sla.ttft_ms=150 \
		'optimization={target: min_gpus,
			constraints: {max_candidate_gpus: 5, min_goodput_rps: 20}}' |
		rank >ranked.jsonl

	holds ranked.jsonl 'map(select(.status == "feasible") | .score) == [-3, -4, -5]'
}

@test "prices may differ by hardware and role" {
	deploy_split decode.hardware=l40s decode.parallelism.tensor=2 \
		'evaluation.cost.gpu_hour={h200_sxm: 4, l40s: 1.5}'
	rank <spec.json >report.json

	holds report.json '.[0].metrics | .cost_per_hour == 7 and
		(.cost_per_million_output_tokens * .output_throughput_tok_s * 3600 / 1e6
		| near(7; 1e-6))'
	refuses 2 l40s deploy engine.hardware=l40s 'evaluation.cost.gpu_hour={h200_sxm: 4}'
}

@test "the Pareto front keeps equal points, and goes from slow users to fast" {
	{ row D 1 500 20 && row A 1 900 40 && row E 1 100 10 && row C 2 1000 20 && row x 1 400 20 &&
		row y 1 500 25; } >rows.jsonl
	aisim-score rows.jsonl --target pareto >ranked.jsonl

	holds ranked.jsonl 'map(select(.pareto) | .config.engine.model) == ["A", "D", "C", "E"]
		and length == 6'
}

@test "ties go to fewer GPUs, and then by the configuration, whatever the input's order" {
	{ row B 2 500 20 && row C 1 500 20 && row A 2 500 20; } >rows.jsonl

	same "$(order)" CAB
	cmp <(aisim-score rows.jsonl) <(tac rows.jsonl | aisim-score)
}

@test "labels ignore key order and the spelling of numbers" {
	row A 1 2 3 '.config.router = {temperature: 1, policy: "kv_router"}' >rows.jsonl
	row B 1 1 3 '.config.router = {policy: "kv_router", temperature: "ONE"}' |
		sed 's/"ONE"/1.0/' >>rows.jsonl

	same "$(aisim-score rows.jsonl | jq -r .label | paste -s)" $'model=A\tmodel=B'
}

@test "a merge refuses mixed targets, and goodput under another SLA" {
	{ row A 1 2 3 '.search.target = "ttft"' &&
		row B 1 5 3 '.search.target = "throughput"'; } >rows.jsonl

	refuses 2 "mixed targets" aisim-score rows.jsonl
	same "$(order --target throughput)" BA
	refuses 2 "counted under its own SLA" aisim-score rows.jsonl --target goodput --sla itl_ms=5
	refuses 2 "did you mean 'ttft_ms'" aisim-score rows.jsonl --target throughput --sla ttft=5
}

@test "the best candidate warns when the GPU budget binds" {
	warned() {
		search 'parallelism.replicas={choices: [1, 2]}' router.policy=round_robin \
			optimization.constraints.max_candidate_gpus="$1" | rank |
			jq -cs 'map(.warnings | any(test("budget binds")))'
	}

	same "$(warned 2)" '[true,false]'
	same "$(warned 3)" '[false,false]'
}

@test "each saved candidate gives its metrics again, without the host table" {
	collect --image 256x256 >/dev/null 2>&1
	front='{host_profile: {path: host.json}, parallelism: {tensor: 1, replicas: 1},
		scheduler: {max_batched_tokens: 8192, max_sequences: 8}}'
	search "engine.workers={aggregated: $front, prefill: $front, decode: $PINNED,
			encoder: {mode: native, replicas: {choices: [0, 1]},
				transfer: {bandwidth_gb_per_second: 10}}}" \
		'traffic.source={input_tokens: {uniform: [10, 90]}, output_tokens: 8,
			images: {width: 256, height: 256}}' \
		'traffic.load={type: poisson, requests_per_second: 20}' evaluation.cost.gpu_hour=2 |
		rank --save out >ranked.jsonl
	rm host.json

	same "$(jq -r .label ranked.jsonl | LC_ALL=C sort)" \
		"SGLang, 1 x TP1 encoder + 1 x TP1 aggregated on H200
SGLang, 1 x TP1 encoder + 1 x TP1 prefill + 1 x TP1 decode on H200
SGLang, 1 x TP1 on H200
SGLang, 1 x TP1 prefill + 1 x TP1 decode on H200"
	for i in 0 1 2 3; do
		aisim-compile "out/$(jq -r ".candidates[$i].config_path" out/recommendation.json)" |
			rank | jq -S .metrics >again.json
		jq -S ".candidates[$i].metrics" out/recommendation.json | diff - again.json
		holds again.json '.[0].mean_frontend_ms + .[0].encoder_latency_ms > 1'
	done
}

@test "--save keeps users' text as text, and leaves no candidate of an earlier answer" {
	{ row '=1+1,"x"' 1 900 10 && row B 1 500 10 && row C 1 100 90; } >rows.jsonl
	aisim-score rows.jsonl --target throughput --save out >/dev/null
	same "$(cd out/recommendations && echo *)" "0001.yaml 0002.yaml 0003.yaml"

	aisim-score rows.jsonl --sla itl_ms=20 --save out >/dev/null
	same "$(cd out/recommendations && echo *)" "0001.yaml 0002.yaml"
	holds out/recommendation.json '.[0].counts | .feasible == 2 and .infeasible == 1'
	same "$(python3 -c 'import csv; print([(r["label"], r["status"])
		for r in csv.DictReader(open("out/recommendation.csv"))][::2])')" \
		"[('model==1+1,\"x\"', 'feasible'), ('model=C', 'infeasible')]"
}

@test "labels leave out the defaults that follow from the backend, but not what was chosen" {
	local short='traffic={source: {input_tokens: 8, output_tokens: 2}, stop: {requests: 2},
		load: {type: concurrency, concurrency: 1}}'
	local limits="$WORKER.scheduler={max_batched_tokens: 8192, max_sequences: 64}"

	labels() {
		compile --set "$short" --set "$limits" --set optimizer.algorithm=exhaustive \
			--set "$WORKER.parallelism={tensor: 1, replicas: 1}" \
			--set 'optimization={target: throughput}' "$@" |
			rank | jq -cs 'map(.label | values) | sort'
	}
	same "$(labels --set 'engine.backend={choices: [sglang, vllm]}')" \
		'["SGLang, 1 x TP1 on H200","vLLM, 1 x TP1 on H200"]'
	same "$(labels --set 'router.rank_policy={choices: [round_robin, least_loaded]}' |
		jq -c 'map(ltrimstr("SGLang, 1 x TP1 on H200, "))')" \
		'["rank_policy least_loaded","rank_policy round_robin"]'
}
