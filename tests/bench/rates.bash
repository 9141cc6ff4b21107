# The rows whose targets are absolute, and so depend on the machine.
# shellcheck shell=bash disable=SC2154 # run sources the files that set them

rate_rows() {
	local examples=$bench/../../share/examples

	"$1" rate-demo demo_time "$examples/qwen3-vl.yaml"
	"$1" rate-requests request_rate closed-loop.yaml --set traffic.stop.requests=1000000
	"$1" rate-candidates candidate_rate "$examples/search/chat.yaml" \
		--set 'optimizer={algorithm: random, max_trials: 2000}' --set 'traffic.stop={requests: 100}'
	"$1" rate-import-csv import_rate csv
	"$1" rate-import-jsonl import_rate jsonl
	"$1" rate-peak-memory peak_memory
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

log_rows=10000000

# gateway_log csv|jsonl: a day, out of order by a few seconds, in which 1% of the requests fail.
gateway_log() {
	awk -v rows=$log_rows -v format="$1" 'BEGIN {
		time = "2026-03-02T%02d:%02d:%06.3fZ"
		row = time ",chat,%d,%d,%d,%d,%.1f\n"
		if (format == "csv")
			print "ts,model,status,prompt_tokens,completion_tokens,cached_tokens,ttft_ms"
		else
			row = "{\"ts\":\"" time "\",\"model\":\"chat\",\"status\":%d," \
				"\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d," \
				"\"prompt_tokens_details\":{\"cached_tokens\":%d}},\"ttft_ms\":%.1f}\n"
		for (i = 0; i < rows; i++) {
			ms = int(86000000 * i / rows + 5000 * rand())
			prompt = 100 + int(3000 * rand())
			printf row, ms / 3600000, ms / 60000 % 60, ms % 60000 / 1000,
				i % 100 ? 200 : 429, prompt, 1 + 500 * rand(), prompt / 2, prompt / 9
		} }'
}

import_rate() {
	gateway_log "$1" >gateway.log
	rate_line "1000 * $log_rows / $(cpu_ms aisim-trace --import gateway.log -o /dev/null)" \
		"rows a CPU second" '>=' 1000000
	rm gateway.log
}

peak_memory() {
	gateway_log csv | /usr/bin/time -f %M -o peak.kib \
		aisim-trace --import - --peak 900 >/dev/null 2>errors || die "$row:" "$(<errors)"
	rate_line "$(<peak.kib) / 1024" MiB '<' 200
}
