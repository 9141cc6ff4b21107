#!/usr/bin/env bats
# aisim-score's tables, CSV and Markdown.
# shellcheck disable=SC2016 # backticks and dollars are meant literally

load helpers
load pages

# has FILE LINE: but for the number of spaces.
has() {
	tr -s ' ' <"$1" | grep -qFx -- "$2" || {
		printf 'no line: %s\n' "$2" >&2
		cat "$1" >&2
		return 1
	}
}

# cells KEY...: those columns of the CSV on standard input, as JSON.
cells() {
	python3 -c 'import csv, json, sys
rows = csv.DictReader(sys.stdin, strict=True)
print(json.dumps([[row[key] for key in sys.argv[1:]] for row in rows]))' "$@" | jq -c .
}

# rerun PAGE: runs the page's block of code.
rerun() {
	sed -n '/^````*sh$/,$p' "$1" | sed '1d;$d' | sh
}

@test "a comparison's table has each figure, its source and its difference" {
	comparison | show table >table.txt

	has table.txt 'concurrency=8'
	has table.txt ' 1 real (baseline) measured 9 90.0% - 800 400 100 87.5%'
	has table.txt ' 2 model simulated 10 100% - 600 300 80.0 -'
	has table.txt ' against the baseline -25.0% -25.0% -20.0%'
	has table.txt ' 2 model simulated 90.0 80.0 180'
	has table.txt ' 80% of real runs 80.0 to 120'
	has table.txt ' 3 real (baseline) measured 10 100% - 1,600 - 50.0 -'
}

@test "a failed run has no latency in any format, whatever its client wrote" {
	comparison | show table >table.txt
	comparison | show markdown >page.md

	has table.txt ' 4 (failed) broken measured - - -'
	has page.md '| concurrency=32 | 4 | (failed) broken | measured | - | - | - |'
	same "$(comparison | tail -n 1 | show csv | cells status completed_requests mean_ttft_ms)" \
		'[["failed","0",""]]'
	comparison | tail -n 1 | show table |
		grep -Fx 'Measured by vllm: failed, as 0 of 10 requests completed'
}

@test "Markdown and CSV carry differences and ranges" {
	comparison | show markdown >page.md

	local ttft='90.0 (-10.0%) [80.0 to 120]'
	has page.md "| concurrency=8 | 2 | model | simulated | $ttft | 80.0 | 180 |"
	same "$(comparison | sed -n 1,2p | show csv |
		cells group baseline output_tok_s_per_user versus_mean_tpot_ms high_mean_ttft_ms)" \
		'[["concurrency=8","true","100","",""],["concurrency=8","","80","0.25","120"]]'
}

@test "leaders that are too close to call are marked" {
	sweep | jq -c '.too_close_to_call = (.rank <= 2)' >reports.jsonl

	for format in table markdown; do
		show $format <reports.jsonl >page
		same "$(grep -c '(tied) tensor=' page)" 2
		grep -F 'This is too close to call: the 2 marked (tied)' page
	done
}

@test "an awkward label stays text" {
	{ comparison && row "$AWKWARD" measured 32 1 1 1 '.rank = 5'; } >reports.jsonl

	same "$(show csv <reports.jsonl | cells label | jq -r '.[4][0]')" "'$AWKWARD"
	show table <reports.jsonl | grep -F "${AWKWARD/$'\n'/ }  measured"
	local escaped='=1+1 &lt;/script&gt;&lt;b&gt;a\|b&lt;/b&gt; \`id\` \$(id) "q" \*x\* END'
	show markdown <reports.jsonl | grep -F "| 5 | $escaped | measured |"
}

@test "a long label is not cut" {
	label=$(printf 'x%.0s' {1..5000})
	{ comparison && row "$label" measured 32 1 1 1; } | show table >table.txt

	grep -qF "$label" table.txt
}

@test "a search's page has its parts, and says what it leaves out" {
	sweep --target throughput_per_gpu --top 3 --format markdown >page.md

	same "$(grep '^## ' page.md | cut -c 4- | paste -sd ,)" \
		'The choice,Runners-up,What limits it,Warnings,Assumptions,To rerun it'
	local ranges='A range in brackets holds 80% of real runs.'
	has page.md "These are the first 3 of 4; --top shows more. $ranges"
	same "$(sweep --target throughput_per_gpu --format csv | cells rank)" \
		'[["1"],["2"],["3"],["4"]]'
}

@test "the page's command gives the best candidate's figures again" {
	sweep --target ttft --sla ttft_ms=500 -o reports.jsonl
	aisim-score reports.jsonl --format markdown >page.md

	same "$(rerun page.md | jq -c '[.id, .metrics]')" \
		"$(head -n 1 reports.jsonl | jq -c '[.id, .metrics]')"
}

@test "the command takes nothing in a configuration for code" {
	version=$AWKWARD$'\n```\n$(touch ran)\t\e\'\n'
	predict --set "engine.backend_version=$(jq -n --arg text "$version" '$text')"
	aisim-score report.json --format markdown >page.md

	grep -x '````sh' page.md
	same "$(rerun page.md | jq -c .config)" "$(jq -c .config report.json)"
	[ ! -e ran ]
}

@test "the page says when its command cannot bring the requests along" {
	deploy
	request 4 2 >requests.jsonl
	serve

	aisim-score run.jsonl --format markdown | grep -F 'it plans 100 requests, but 1 arrived'
}

@test "a report of an earlier release, and one with no figures, show in every format" {
	for format in table csv markdown html; do
		aisim-score "$ROOT/tests/stored/report.jsonl" --format $format \
			>"page.$format"
		grep -q 'Qwen3-VL-8B' "page.$format"
		echo '{"source":"measured","metrics":{}}' | show $format >/dev/null
		show $format </dev/null >/dev/null
	done
	same "$(rerun page.markdown | jq .metrics.mean_e2e_latency_ms)" 14
}

@test "what a launch command's reader left out is a warning in every format" {
	local launch=(--hardware h200_sxm --from-launch
		'vllm serve Qwen/Qwen3-8B --enable-lora --frobnicate 3')
	local left_out='leaves out: --enable-lora, --frobnicate'

	aisim-compile "${launch[@]}" | aisim-trace | aisim-replay -o run.jsonl
	for format in table json csv markdown html; do
		aisim-score run.jsonl --format $format | tr -d '\134' | tr -s ' \n' ' ' >page
		grep -qF -e "$left_out" page
	done

	aisim-compile "${launch[@]}" --set "$WORKER.parallelism.replicas={choices: [1, 2]}" \
		--set 'optimization={target: throughput}' -o specs.jsonl
	holds specs.jsonl "map(select(.type == \"spec\") | any(.warnings[]; endswith(\"$left_out\"))) |
		length > 0 and all"
}

@test "a terminal and Markdown draw a run over time in text" {
	# Of the eight bars, half of the highest value gets the fifth, and a seventh the second.
	drawn='requests/s    ▅█▁▂ up to 14
replicas      █▅██ up to 2
p99 TTFT, ms  ▂█ ▄ up to 700
worker lost   ·x··
outside SLA   ·x··
time          0 to 240 s'

	same "$(outage | show table | sed -n '/^requests.s /,/^time /p')" "$drawn"
	same "$(outage | show markdown | sed -n '/^requests.s /,/^time /p')" "$drawn"
	outage | show table | grep -qx 'Lost          3 of 10 requests'
	outage '.metrics.time_to_recover_seconds = null' | show table |
		grep -qx 'Recovered     not within the run'
}

@test "an autoscaled run stands beside its fixed fleet" {
	outage '.metrics += {total_gpus: 6, mean_gpus: 2, gpu_hours: 30, fixed_fleet:
		{replicas: {prefill: 1, decode: 3}, total_gpus: 4, gpu_hours: 120,
		 minutes_outside_sla: 0}}' | show markdown >page.md

	grep -q 'uses 75% fewer GPU hours .* spends 1 min outside the SLA, where' page.md
	grep -qF '| Fixed, 1 prefill + 3 decode replicas | 4 | 4.00 | 120 | 0 |' page.md
	grep -qF '400 for each GPU' page.md
}
