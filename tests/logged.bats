#!/usr/bin/env bats
# aisim-trace --measured makes a log's latencies a measured run, which aisim-score pairs with
# predictions of the same rows.

load helpers
load measured

# Three replies of model a, whose TPOTs are 10, 20 and 30 ms; a failure; and another model.
gateway() {
	cat <<-'END'
		arrival_ms,model,status,input_tokens,output_tokens,ttft_ms,e2e_latency_ms
		0,a,200,100,11,100,200
		1000,a,200,200,21,200,600
		1500,b,200,900,91,900,9000
		2000,a,503,0,0,,5
		3000,a,200,300,11,700,1000
	END
}

# logged [OPTION]...: scores model a's rows of log.csv into report.json.
logged() {
	aisim-trace --import log.csv --where model=a --measured "$@" >logged.jsonl
	aisim-score logged.jsonl >report.json
}

# predicted SOURCE_KEYS [OPTION]...: replays rows of log.csv.
predicted() {
	aisim-compile --model Qwen/Qwen3-8B --hardware h100_sxm --set "traffic={
		source: {type: trace, paths: [./log.csv], $1}, load: {type: trace_timestamps}}" \
		"${@:2}" | aisim-trace | aisim-replay
}

@test "a log's chosen rows become one measured run" {
	gateway >log.csv
	logged

	shows 'num_requests=4 completed_requests=3 failed_requests=1 total_input_tokens=600
		total_output_tokens=43 duration_ms=4000 median_ttft_ms=200 p99_ttft_ms=700
		min_tpot_ms=10 median_tpot_ms=20 p99_tpot_ms=30 mean_e2e_latency_ms=600'
	holds report.json '.[0] | .source == "measured" and .client == "log"'
	logged --window 0.5:1.2
	shows 'num_requests=1 failed_requests=0 mean_ttft_ms=200 duration_ms=600'
}

@test "what a log lacks is null, or is left out and counted" {
	gateway | cut -d, -f1-5,7 >log.csv
	logged
	shows 'median_ttft_ms=null median_tpot_ms=null median_e2e_latency_ms=600'
	holds report.json '.[0].warnings | any(test("the log has no TTFT"))'

	gateway | sed '2s/,100,200$/,,200/; 3s/,200,600$/,600,600/' >log.csv
	logged
	shows 'completed_requests=3 num_ttft_samples=1 mean_ttft_ms=700 mean_tpot_ms=30
		mean_e2e_latency_ms=600'
	holds report.json '.[0].warnings | any(test("2 of the log.s 3 requests have no TTFT")) and
		any(test("not streamed"))'

	gateway | cut -d, -f1-5 >log.csv
	refuses 2 "log.csv: no row has a TTFT or an end-to-end latency" \
		aisim-trace --import log.csv --where model=a --measured
}

@test "a measured log that lost lines is refused, and whole ones may be joined" {
	gateway >log.csv
	logged
	sed '$d' logged.jsonl >cut.jsonl
	refuses 2 "stops after 2 of its 3 requests" aisim-score cut.jsonl
	cat cut.jsonl logged.jsonl >joined.jsonl
	refuses 2 "joined.jsonl:4: the measured log stops after 2" aisim-score joined.jsonl
	same "$(cat logged.jsonl logged.jsonl | scored .metrics.completed_requests)" '[3,3]'
}

@test "a log is the baseline of predictions of the same rows, and of no others" {
	gateway >log.csv
	logged --window 0:1.2
	mv logged.jsonl early.jsonl
	logged
	predicted 'where: [model=a]' >same.jsonl
	predicted 'where: [model=a], window: [0, 1.2]' >window.jsonl
	predicted 'where: [model=b]' >other.jsonl
	predicted 'where: [model=a]' --set traffic.load.speedup=2 >faster.jsonl
	predicted 'where: [model=a]' --set traffic.scale.input_tokens=2 >longer.jsonl
	aisim-score same.jsonl --label same window.jsonl --label window other.jsonl faster.jsonl \
		longer.jsonl logged.jsonl early.jsonl >all.jsonl

	holds all.jsonl 'map(select(.versus).label) | sort == ["same", "window"]'
	holds all.jsonl '.[] | select(.label == "same") | . as $run |
		{median_ttft_ms: 200, p99_ttft_ms: 700, median_tpot_ms: 20, p99_tpot_ms: 30,
			median_e2e_latency_ms: 600, p99_e2e_latency_ms: 1000} | to_entries |
		all($run.versus[.key] - ($run.metrics[.key] / .value - 1) | fabs < 1e-9)'

	change=$(jq -r 'select(.label == "same").versus.p99_ttft_ms * -1000 | round / 10' all.jsonl)
	for format in table markdown html; do
		aisim-score same.jsonl logged.jsonl --format $format >page
		grep -qF -- "-$change" page
	done
	aisim-score same.jsonl logged.jsonl --format csv >page
	grep -q versus_p99_ttft_ms page
}
