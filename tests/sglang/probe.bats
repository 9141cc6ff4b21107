#!/usr/bin/env bats
# The probe against the real SGLang. "make test-sglang" sets SGLANG_PYTHON.
# shellcheck disable=SC2154 # bats sets stderr

load ../helpers

setup_file() {
	"$SGLANG_PYTHON" "$BATS_TEST_DIRNAME/make_model.py" "$BATS_FILE_TMPDIR/model"
}

measure() {
	find /dev/shm -mindepth 1 | sort >segments
	run --separate-stderr collect --sglang-python "$SGLANG_PYTHON" \
		--model-path "$BATS_FILE_TMPDIR/model" "$@"
	find /dev/shm -mindepth 1 | sort | diff - segments
}

@test "the Python frontend is measured, and a prediction takes its time" {
	measure --image 256x256 --image 1024x1024
	same "$status" 0
	said "level 2 of 2"
	# Sixteen times the pixels take several times as long, in every stage.
	holds host.json '.[0].rows | map([.stages[].service_ms]) | transpose |
		length == 3 and (.[:2] | all(.[1] > 2 * .[0])) and (.[2] | min > 0)'

	predict --set "$WORKER.host_profile.path=host.json" \
		--set 'traffic={source: {images: {width: 1024, height: 1024}},
			load: {concurrency: 1}, stop: {requests: 3}}'
	cat host.json report.json >both.json
	holds both.json '([.[0].rows[1].stages[].service_ms] | add) as $ms |
		.[1].metrics.mean_frontend_ms | near($ms; 1e-6)'
}

@test "the Rust frontend is measured for each transport, or plainly refused" {
	local print_version='import importlib.metadata as m; print(m.version("sglang"))'

	measure --image 512x512 --frontend rust
	if [[ $("$SGLANG_PYTHON" -c "$print_version") != 0.5.19 && $status != 0 ]]; then
		said "Rust frontend"
		[[ $stderr != *Traceback* ]]
		return
	fi
	same "$status" 0
	# Shared memory costs the scheduler a copy.
	holds host.json '.[0].rows | map(.measured_for.feature_transport) == ["inline", "shm"] and
		.[0].stages[1].service_ms < .[1].stages[1].service_ms'
}
