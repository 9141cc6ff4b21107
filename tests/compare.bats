#!/usr/bin/env bats
# aisim-score compares measured and simulated runs: groups, labels and baselines.

load helpers
load measured

# simulate CLIENTS [KEY=VALUE]...: a run with a TTFT of 10 ms for one client.
simulate() {
	deploy "traffic={source: {input_tokens: 100, output_tokens: 10},
		load: {concurrency: $1}, stop: {requests: 10}}" "${@:2}"
	aisim-trace <spec.json | aisim-replay
}

# sweep TOKENS_A_SECOND: runs with 16 and with 2 clients.
sweep() {
	vllm ".max_concurrency = (16, 2) | .output_throughput = $1"
}

@test "equal loads pair up, against the measured run" {
	{ simulate 1 && simulate 4; } >simulated.jsonl
	vllm '.max_concurrency = 1' >real.json

	same "$(scored \
		'[.group, .source, .baseline, .versus.mean_ttft_ms, .versus.completed_requests]' \
		real.json simulated.jsonl)" \
		"$(jq -c . <<<'[["concurrency=1","simulated",null,-0.8,0.25],
			["concurrency=1","measured",true,null,null],
			["concurrency=4","simulated",null,null,null]]')"
	same "$(scored .label real.json simulated.jsonl)" \
		"[\"$VLM on h200_sxm\",\"real.json\",\"$VLM on h200_sxm\"]"
	same "$(cat simulated.jsonl real.json simulated.jsonl | scored .source | jq length)" 5
	same "$(scored 'has("group")' simulated.jsonl)" '[false,false]'
}

@test "one label names the baseline of every group" {
	sweep 20 >a.jsonl
	sweep 25 >b.jsonl

	same "$(scored '[.group, .label, .baseline, .versus.output_throughput_tok_s]' a.jsonl \
		--label old b.jsonl --baseline old)" \
		"$(jq -c . <<<'[["concurrency=2","b.jsonl",null,0.25],
			["concurrency=2","old",true,null],
			["concurrency=16","b.jsonl",null,0.25],
			["concurrency=16","old",true,null]]')"
	same "$(scored .label a.jsonl b.jsonl --top 1)" '["b.jsonl","b.jsonl"]'
	same "$(scored .label a.jsonl b.jsonl --top 1 --baseline a.jsonl)" \
		'["b.jsonl","a.jsonl","b.jsonl","a.jsonl"]'
	refuses 2 "--baseline: no run is labelled 'new'" aisim-score a.jsonl --label old b.jsonl \
		--baseline new
	said "the labels are 'b.jsonl', 'old'"
}

@test "runs that share a name are told apart" {
	mkdir a b
	vllm | tee a/run.json >b/run.json
	{ vllm && vllm && vllm '.model_id = "n"'; } >runs.jsonl

	same "$(scored .label a/run.json b/run.json)" '["a/run.json","b/run.json"]'
	same "$(scored .label runs.jsonl --label x)" \
		'["x model=m run=1","x model=m run=2","x model=n"]'
}

@test "--group-by takes a key or its end, also for simulated runs alone" {
	for tensor in 1 2; do
		simulate 1 parallelism.tensor=$tensor && simulate 2 parallelism.tensor=$tensor
	done >runs.jsonl

	same "$(scored '[.group, .label, .baseline]' runs.jsonl --group-by tensor \
		--baseline concurrency=1)" \
		"$(jq -c . <<<'[["tensor=1","concurrency=2",null],
			["tensor=1","concurrency=1",true],
			["tensor=2","concurrency=2",null],
			["tensor=2","concurrency=1",true]]')"
	same "$(vllm | scored .group - runs.jsonl --group-by "$WORKER.parallelism.tensor" |
		jq -r 'last')" "$WORKER.parallelism.tensor=unknown"
	same "$(simulate 3 | scored .label runs.jsonl - --group-by concurrency | jq -r last)" \
		tensor=1
	refuses 2 "'type' ends several keys" aisim-score runs.jsonl --group-by type
	refuses 2 "did you mean 'tensor'?" aisim-score runs.jsonl --group-by tensr
}

@test "stored reports merge again with what was said of them" {
	sweep 20 >a.jsonl
	simulate 2 >simulated.jsonl
	echo '{"task": "gsm8k", "accuracy": 0.5}' >gsm8k.jsonl
	aisim-score a.jsonl --label real --gpus 4 --quality gsm8k.jsonl -o a.reports
	aisim-score simulated.jsonl --label model -o simulated.reports
	aisim-score a.jsonl --label real --gpus 4 --quality gsm8k.jsonl simulated.jsonl \
		--label model -o all.reports

	aisim-score simulated.reports a.reports | cmp - all.reports
	aisim-score all.reports | cmp - all.reports
	holds all.reports 'map([.label, .used_gpus, .metrics.gsm8k_accuracy])
		== [["model", 1, null], ["real", 4, 0.5], ["real", 4, 0.5]]'
	same "$(grep simulated all.reports | scored '.group, .versus')" '[null,null]'
}

@test "a measured run that lacks the target's figure ranks last, and says so" {
	vllm >run.json

	same "$(scored '[.label, .score, .status]' run.json --label x run.json --label y --gpus 4 \
		--target pareto)" '[["y",5,"feasible"],["x",null,"feasible"]]'
	lacks="its file lacks the figures to rank it by throughput_per_gpu"
	same "$(scored '.warnings[1]' run.json --target throughput_per_gpu)" \
		"[\"$lacks; --gpus after the file gives its GPUs\"]"
	same "$(scored .score run.json --target throughput_per_user)" '[100]'
	run -1 aisim-score run.json --sla ttft_ms=49
}

@test "--save leaves measured runs out" {
	vllm '.output_throughput = 1e6' >real.json
	{ simulate 1 && simulate 2; } >runs.jsonl

	aisim-score real.json runs.jsonl --save out >/dev/null
	same "$(grep -h ' concurrency: ' out/recommendations/* | xargs)" \
		"concurrency: 2 concurrency: 1"
	simulate 2 | aisim-score real.json - --save one >/dev/null
	same "$(wc -l <one/requests.jsonl)" 10
	refuses 2 "--save: a measured run is no deployment" aisim-score real.json --save none
	[ ! -e none ]
}

@test "an option that describes a file must follow one that it fits" {
	vllm >run.json
	simulate 1 >simulated.jsonl
	: >empty

	refuses 2 "--label: comes before any file" aisim-score --label x run.json
	refuses 2 "--gpus: given twice for one file" aisim-score run.json --gpus 1 --gpus 2
	refuses 2 "--gpus: expected a number from 1, got '0'" aisim-score run.json --gpus 0
	refuses 2 "simulated.jsonl: --gpus: a simulated run knows its GPUs" \
		aisim-score simulated.jsonl --gpus 2
	refuses 2 "empty: --label: this file has no run" aisim-score run.json empty --label x
	head -n 3 simulated.jsonl >cut.jsonl
	refuses 2 "the run is cut short" aisim-score cut.jsonl run.json
}
