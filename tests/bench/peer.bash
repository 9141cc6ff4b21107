# Times the rows against AISimulate. Without PEER they show our side alone.
# shellcheck shell=bash disable=SC2154 # run sources the files that set them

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
	rm -rf peer
	"$peer" "$1" --output-dir peer -c "${@:2}" >peer.log 2>&1 ||
		die "$name: the peer failed:" "$(tail peer.log)"
}

# peer_defaults WORKLOAD... sets `same_server` to the options that give aisim the
# peer's defaults, which docs/guides/aisimulate.md lists. The peer lacks some of the keys.
peer_defaults() {
	local config backend role key keys

	config=$(aisim-compile "$@" 2>errors | jq -c .config.engine) || die "$name:" "$(<errors)"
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

# The median of three runs, but none starts after the first 6 seconds.
peer_median() {
	local end=$((SECONDS + 6))

	for _ in 1 2 3; do
		((SECONDS >= end)) || "$@"
	done | median
}

check_same_work() {
	local counts='[.completed_requests, .total_input_tokens, .total_output_tokens]' ours theirs

	ours=$(jq -c ".metrics | $counts" reports.jsonl)
	theirs=$(jq -c "$counts" peer/prediction.json)
	[ "$ours" = "$theirs" ] ||
		die "$name: requests, input and output tokens are $ours here, but $theirs in the peer"
}

floor_ms() {
	aisim-compile "$@" | aisim-trace | tee requests.jsonl | aisim-replay >results.jsonl
	repeat 5 "$AISIM_BUILD/tests/tools/floor" requests.jsonl results.jsonl | median
}

replay_line() {
	line '%-28s %8s %8s %7s %9s %7s  %s' \
		'100 times the core|CPU ms|floor ms|/ floor|peer ms|ratio|' "$name" "$@"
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
	judge "$theirs >= 100 * $ours || $ours <= 1.5 * $floor"
	[ "$verdict" != ok ] || is_true "$theirs >= 100 * $ours" || verdict="ok, by the floor"
	replay_line "${figures[@]}" "$(rounded "$theirs")" "$(rounded "$theirs / $ours")" "$verdict"
}

command_line() {
	line '%-28s %8s %9s %7s %8s  %s' 'Against the command|CPU ms|peer ms|ratio|at least|' "$name" "$@"
}

# judge_command OURS THEIRS LEAST
judge_command() {
	judge "$2 >= $3 * $1"
	command_line "$(rounded "$1")" "$(rounded "$2")" "$(rounded "$2 / $1")" "$3" "$verdict"
}

# A function in a pipeline has a shell of its own, which would fork again for the program.
become() {
	exec "aisim-$1" "${@:2}"
}

# One run is too short for the shell's clock, so a sample is 20.
# shellcheck disable=SC2034 # launcher is for aisim()
against_predict() {
	local ours theirs launcher=become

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
	judge_command "$ours" "$theirs" 400
}

# A saved winner keeps its SLA, but not the search's goal. Missing the SLA scores 0.
score_winner() {
	aisim-compile "$1/recommendations/0001.yaml" 2>errors | aisim-trace | aisim-replay >winner.jsonl ||
		die "$name: the winner in $1 does not replay:" "$(<errors)"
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

against_recommend() {
	local ours theirs

	ours=$(repeat 5 pipeline_ms "$@" | median)
	if [ -z "$peer" ]; then
		command_line "$(rounded "$ours")" - -
		return
	fi
	aisim-score reports.jsonl --save ours >/dev/null
	theirs=$(wall_ms run_peer recommend "$@")
	judge_command "$ours" "$theirs" 500
	judge_winners "the peer's" peer

	pipeline "$@" --set optimizer.algorithm=exhaustive
	aisim-score reports.jsonl --top 1 --save exhaustive >/dev/null
	judge_winners "the best of all $(grep -c '^{"type":"report"' reports.jsonl) candidates" exhaustive
}
