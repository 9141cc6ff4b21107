# The rows whose targets are absolute, and so depend on the machine.
# shellcheck shell=bash disable=SC2154 # run sources the files that set them

rate_rows() {
	local examples=$bench/../../share/examples

	"$1" rate-demo demo_time "$examples/qwen3-vl.yaml"
	"$1" rate-requests request_rate closed-loop.yaml --set traffic.stop.requests=1000000
	"$1" rate-candidates candidate_rate "$examples/search/chat.yaml" \
		--set 'optimizer={algorithm: random, max_trials: 2000}' --set 'traffic.stop={requests: 100}'
}

# rate_line VALUE UNIT COMPARISON TARGET
rate_line() {
	judge "$1 $3 $4"
	line '%-24s %8s %-25s %9s  %s' 'On this machine|||target|' \
		"$row" "$(rounded "$1")" "$2" "$3 $4" "$verdict"
}

demo_time() {
	rate_line "$(repeat 21 wall_ms pipeline "$@" | median)" "ms of wall time" '<' 30
}

request_rate() {
	local ms

	ms=$(repeat 3 pipeline_ms "$@" | median)
	rate_line "1000 * $(jq .metrics.completed_requests reports.jsonl) / $ms" \
		"requests a CPU second" '>=' 200000
}

candidate_rate() {
	local ms

	ms=$(repeat 3 pipeline_ms "$@" | median)
	rate_line "1000 * $(grep -c '^{"type":"report"' reports.jsonl) / $ms" \
		"candidates a CPU second" '>=' 500
}
