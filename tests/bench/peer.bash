# The rows against AISimulate. Without PEER they show our side alone.
# shellcheck shell=bash disable=SC2154 # run sources the files that set them

peer_rows() {
	local backend

	for backend in sglang vllm trtllm; do
		"$1" "replay-$backend" against_core closed-loop.yaml --set engine.backend=$backend
	done
	"$1" replay-mooncake-sglang against_core mooncake.yaml
	"$1" replay-mooncake-vllm against_core mooncake.yaml "${vllm_blocks_of_16[@]}"
	"$1" replay-disaggregated against_core disaggregated.yaml
	"$1" command-predict against_predict closed-loop.yaml --set traffic.stop.requests=100
	"$1" command-search against_recommend search.yaml
}

find_peer() {
	peer=
	[ -n "${PEER:-}" ] || return 0
	peer=$(command -v "$PEER") || die "PEER: $PEER is not a program"
	peer=$(realpath "$peer")
}

# The command has no option for it, so this asks the Python that it names.
peer_version() {
	if [ -z "$peer" ]; then
		echo "no peer: set PEER=path/to/aisimulate"
	else
		echo "AISimulate $("$(sed -n '1s/^#!//p' "$peer")" -c \
			'from importlib.metadata import version; print(version("aisimulate"))' 2>/dev/null ||
			echo "of an unknown version")"
	fi
}

# run_peer SUBCOMMAND WORKLOAD... leaves peer/.
run_peer() {
	"$peer" "$1" --output-dir peer --overwrite -c "${@:2}" >peer.log 2>&1 ||
		die "$row: the peer failed:" "$(tail peer.log)"
}

# peer_defaults WORKLOAD... sets `same_server` to the options that give aisim the
# peer's defaults, which docs/guides/aisimulate.md lists. The peer lacks some of the keys.
peer_defaults() {
	local config backend role key keys

	config=$(aisim-compile "$@" 2>errors | jq -c .config.engine) || die "$row:" "$(<errors)"
	backend=$(jq -r .backend <<<"$config")
	same_server=(--set engine.enable_chunked_prefill=true --set router.rank_policy=round_robin)
	for role in $(jq -r '.workers | keys[]' <<<"$config"); do
		keys=(scheduler.max_batched_tokens=8192 scheduler.max_sequences=256)
		case $backend in
		sglang) keys+=(host_loop=false scheduler.policy=fcfs scheduler.skip_finishing_rows=false) ;;
		vllm) keys+=(scheduler.async_scheduling=false kv_cache.block_size=64) ;;
		trtllm) keys+=(host_loop=false scheduler.policy=guaranteed_no_evict) ;;
		esac
		if [ "$role" = prefill ]; then
			keys+=(scheduler.max_sequences=1)
			same_server+=(--set engine.kv_transfer.first_token=decode)
		fi
		for key in "${keys[@]}"; do
			same_server+=(--set "engine.workers.$role.$key")
		done
	done
}

peer_core_ms() {
	run_peer predict "$@"
	jq .wall_time_ms peer/prediction.json
}

# The median of three runs, but none starts after the first 20 seconds.
peer_median() {
	local end=$((SECONDS + 20))

	for _ in 1 2 3; do
		((SECONDS >= end)) || "$@"
	done | median
}

check_same_work() {
	local counts='[.completed_requests, .total_input_tokens, .total_output_tokens]' ours theirs

	ours=$(jq -c ".metrics | $counts" reports.jsonl)
	theirs=$(jq -c "$counts" peer/prediction.json)
	[ "$ours" = "$theirs" ] ||
		die "$row: requests, input and output tokens are $ours here, but $theirs in the peer"
}

floor_ms() {
	aisim-compile "$@" | aisim-trace | tee requests.jsonl | aisim-replay >results.jsonl
	repeat 5 "$AISIM_BUILD/tests/tools/floor" requests.jsonl results.jsonl | median
}

replay_line() {
	line '%-24s %8s %8s %7s %9s %7s  %s' \
		'20 times the core|CPU ms|floor ms|/ floor|peer ms|ratio|' "$row" "$@"
}

against_core() {
	local ours floor theirs figures

	if [[ $1 == mooncake.yaml && ! -f mooncake.jsonl ]]; then
		replay_line - - - - - "skipped: set DATA to the folder that holds traces/"
		return
	fi
	peer_defaults "$@"
	ours=$(repeat 5 pipeline_ms "${same_server[@]}" "$@" | median)
	floor=$(floor_ms "${same_server[@]}" "$@")
	figures=("$(rounded "$ours")" "$(rounded "$floor")" "$(rounded "$ours / $floor")")
	if [ -z "$peer" ]; then
		replay_line "${figures[@]}" - -
		return
	fi
	theirs=$(peer_median peer_core_ms "$@")
	check_same_work
	judge "$theirs >= 20 * $ours || $ours <= 2 * $floor"
	[ "$verdict" != ok ] || holds "$theirs >= 20 * $ours" || verdict="ok, by the floor"
	replay_line "${figures[@]}" "$(rounded "$theirs")" "$(rounded "$theirs / $ours")" "$verdict"
}

command_line() {
	line '%-24s %8s %26s %7s  %s' '100 times the command|CPU ms|peer ms|ratio|' "$row" "$@"
}

# judge_command OURS THEIRS [MARK]
judge_command() {
	judge "$2 >= 100 * $1"
	command_line "$(rounded "$1")" "${3:-}$(rounded "$2")" "${3:-}$(rounded "$2 / $1")" "$verdict"
}

# One run is too short for the shell's clock, so a sample is 20.
against_predict() {
	local ours theirs

	peer_defaults "$@"
	ours=$(repeat 5 cpu_ms repeat 20 pipeline "${same_server[@]}" "$@" | median)
	ours=$(calculate "$ours / 20")
	check_all_served
	if [ -z "$peer" ]; then
		command_line "$(rounded "$ours")" - -
		return
	fi
	theirs=$(peer_median wall_ms run_peer predict "$@")
	check_same_work
	judge_command "$ours" "$theirs"
}

# A saved winner keeps its SLA, but not the search's goal. Missing the SLA scores 0.
score_winner() {
	aisim-compile "$1/recommendations/0001.yaml" 2>errors | aisim-trace | aisim-replay >winner.jsonl ||
		die "$row: the winner in $1 does not replay:" "$(<errors)"
	{ aisim-score winner.jsonl --target throughput_per_gpu --sla strict=true 2>errors || (($? == 1)); } |
		jq -e 'if .status == "feasible" then .score else 0 end'
}

# judge_winners RIVAL FOLDER
judge_winners() {
	local ours theirs

	ours=$(score_winner ours)
	theirs=$(score_winner "$2")
	judge "$ours >= $theirs"
	echo "  our winner scores $(rounded "$ours"), and $1 $(rounded "$theirs"): $verdict"
}

# The peer's search takes far longer than all other rows, so it is interrupted
# at 150 times our own time, or after PEER_SECONDS. Its time is then a lower bound,
# and its winner is unknown: the best of all candidates, which no search can beat,
# stands in for that.
against_recommend() {
	local seconds ours start theirs status=0

	ours=$(repeat 5 pipeline_ms "$@" | median)
	if [ -z "$peer" ]; then
		command_line "$(rounded "$ours")" - -
		return
	fi
	aisim-score reports.jsonl --save ours >/dev/null

	seconds=${PEER_SECONDS:-$(calculate "150 * $ours / 1000")}
	start=$EPOCHREALTIME
	timeout --foreground --signal INT "$seconds" \
		"$peer" recommend --output-dir peer-search -c "$@" >peer.log 2>&1 || status=$?
	theirs=$(calculate "1000 * ($EPOCHREALTIME - $start)")
	case $status in
	0)
		judge_command "$ours" "$theirs"
		judge_winners "the peer's" peer-search
		;;
	124)
		judge_command "$ours" "1000 * $seconds" '>'
		pipeline "$@" --set optimizer.algorithm=exhaustive
		aisim-score reports.jsonl --top 1 --save exhaustive >/dev/null
		judge_winners "the best of all $(grep -c '^{"type":"report"' reports.jsonl) candidates" exhaustive
		;;
	*) die "$row: the peer failed:" "$(tail peer.log)" ;;
	esac
}
