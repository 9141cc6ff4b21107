#!/usr/bin/env bats
# Closed pipes, full disks, damaged files, signals, and foreign surroundings.

load helpers
load measured

# Input for each program, of which each of WRITERS makes over 1 KiB.
inputs() {
	echo "engine: {model: $VLM, hardware: h200_sxm}" >run.yaml
	aisim-compile run.yaml -o spec.json
	aisim-trace spec.json -o requests.jsonl
	aisim-replay requests.jsonl -o run.jsonl
	for backend in SGLang vLLM TRTLLM; do
		sed "s/^SGLang/$backend/" "$ROOT/tests/stored/gemm.csv"
	done >gemm.csv
}

WRITERS=('aisim-compile run.yaml' 'aisim-trace spec.json' 'aisim-replay requests.jsonl'
	'aisim-score run.jsonl' 'aisim-collect kernels gemm.csv')

# earlier FILE...: makes kept/ with these files, and a copy to compare it with.
earlier() {
	mkdir kept
	for file; do echo earlier >"kept/$file"; done
	cp -R kept before
}

# start COMMAND...: in the background, as $started. It reads what descriptor 8
# gets, and has made a draft in kept/.
start() {
	rm -f pipe && mkfifo pipe
	env --default-signal "$@" <pipe >/dev/null 3>&- &
	started=$!
	exec 8>pipe
	until [ -n "$(find kept -name '*.tmp-*' -o -name new)" ]; do
		kill -0 $started
		sleep 0.01
	done
}

# stop SIGNAL: what was started dies of it.
stop() {
	local status=0

	kill -"$1" $started
	wait $started || status=$?
	exec 8>&-
	same $status $((128 + $(kill -l "$1")))
}

@test "a closed pipe ends each program quietly, even if its signal is ignored" {
	inputs
	mkfifo pipe
	# shellcheck disable=SC2094 # the reader lasts until the writer is open
	exec 7<>pipe 8>pipe 7<&-

	for writer in "${WRITERS[@]}"; do
		for signal in default ignore; do
			run -141 bash -c "env --$signal-signal=PIPE $writer >&8"
			same "$output" ""
		done
	done

	earlier timeline.json
	run -141 bash -c 'aisim-replay requests.jsonl --timeline kept/timeline.json >&8'
	diff -r before kept
}

@test "a full disk fails each program, and leaves the earlier file" {
	inputs
	earlier out

	for writer in "${WRITERS[@]}"; do
		refuses 1 "cannot write '<stdout>': No space left on device" \
			bash -c "$writer >/dev/full"
		refuses 1 "kept/out': File too large" \
			bash -c "trap '' XFSZ; ulimit -f 1; $writer -o kept/out"
		run -$((128 + $(kill -l XFSZ))) bash -c "ulimit -c 0 -f 1; $writer -o kept/out"
		diff -r before kept
	done
}

@test "it leaves a saved answer, a timeline and folds too" {
	inputs
	earlier prediction.json requests.jsonl recommendation.json timeline.json run.yaml
	cat run.jsonl <(aisim-compile run.yaml --tp 2 | aisim-trace | aisim-replay) >two.jsonl
	vllm >bench.json
	echo "traffic: {source: {input_tokens: 100, output_tokens: 10}," \
		"load: {concurrency: 2}, stop: {requests: 8}}" >>run.yaml

	for writer in 'aisim-score run.jsonl --save kept' 'aisim-score two.jsonl --save kept' \
		'aisim-score run.jsonl --save kept/new/folder' \
		'aisim-replay requests.jsonl --timeline kept/timeline.json'; do
		refuses 1 "File too large" bash -c "trap '' XFSZ; ulimit -f 4; $writer >/dev/null"
		diff -r before kept
	done
	sed 's/concurrency: 2/concurrency: 1/' run.yaml >alone.yaml
	vllm '.max_concurrency = 1' >alone.json
	for folder in kept kept/new; do
		refuses 1 "No space left on device" \
			aisim-collect calibrate run.yaml bench.json alone.yaml alone.json \
			--rounds 1 --folds $folder -o /dev/full
		diff -r before kept
	done
}

@test "a packed file that is cut short fails each program, and leaves the earlier file" {
	inputs
	earlier out
	printf 'input_tokens,output_tokens\n8,2\n' >trace.csv

	for reader in "${WRITERS[@]}" 'aisim-trace --import trace.csv'; do
		for packer in zstd gzip; do
			# All of the text is there, and only the checksum is lost.
			$packer -c "${reader##* }" | head -c -4 >short
			# shellcheck disable=SC2086 # several words
			refuses 2 "the $packer data is cut short" ${reader% *} short -o kept/out
		done
		diff -r before kept
	done
}

@test "a signal leaves the earlier files, and no draft" {
	earlier out timeline.json requests.jsonl

	for signal in INT TERM HUP; do
		for command in aisim-compile aisim-trace \
			'aisim-replay --timeline kept/timeline.json' 'aisim-score --save kept' \
			'aisim-score --save kept/new/folder' 'aisim-collect kernels -' \
			'aisim-collect calibrate --runs - --folds kept/new'; do
			# shellcheck disable=SC2086 # several words
			start $command -o kept/out
			stop $signal
			diff -r before kept
		done
	done
}

@test "SIGKILL leaves the earlier file, and a hangup under nohup does nothing" {
	earlier out
	start aisim-trace -o kept/out
	stop KILL
	rm kept/out.tmp-*
	diff -r before kept

	start nohup aisim-trace -o kept/out
	kill -HUP $started
	compile >&8
	exec 8>&-
	wait $started
	holds kept/out '.[-1].type == "end"'
}

@test "locale and time zone change no byte" {
	localedef -i de_DE -f ISO-8859-1 "$PWD/de_DE" || skip "the locales package is not installed"
	abroad() {
		env LOCPATH="$PWD" LC_ALL=de_DE TZ=CET-1CEST,M3.5.0,M10.5.0/3 "$@"
	}
	same "$(abroad printf %.1f 1) $(abroad date -d @0 +%H)" "1,0 01"
	# Those clocks go forward between the two.
	printf '%s\n' timestamp,input_tokens,output_tokens '2024-03-31 01:59:59.5,8,2' \
		'2024-03-31 03:00:00,8,2' >trace.csv
	cat >script <<-END
		set -euo pipefail
		aisim-trace --import trace.csv
		aisim-compile "$ROOT/share/examples/qwen3-vl.yaml" | aisim-trace |
			aisim-replay -o run.jsonl
		for format in json table csv markdown html; do
			aisim-score run.jsonl --format \$format
		done
		aisim-compile --list models
		aisim-collect kernels "$ROOT/tests/stored/gemm.csv" 2>&1
	END

	LC_ALL=C TZ=UTC bash script >home
	abroad bash script | cmp - home
	grep -q '"arrival_ms":3600500,' home
}
