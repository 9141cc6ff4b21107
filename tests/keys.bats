#!/usr/bin/env bats
# Fault 15: no key is accepted and then ignored. The cases are in keys/cases.txt.
# shellcheck disable=SC2154 # bats sets stderr

load helpers

# These keys are tried where they mean something: in host_profile.bats, trace.bats,
# estimate.bats, defaults.bats, screened.bats, survive.bats, upkeep_keys.bats and the test
# of columns below.
ELSEWHERE='\.frontend\.(digest|interpolate|builtin|measured_for|rows|environment)'
ELSEWHERE+='|\.host_profile\.interpolate|encoder\.(frontend|host_profile)|images\.mix'
ELSEWHERE+='|optimizer\.ttft_bound|optimization\.hardware'
ELSEWHERE+='|optimizer\.max_seconds|optimization\.compare|constraints\.survive'
ELSEWHERE+='|allow_long_context|fit_context|autoscaler\.prefill\.'
ELSEWHERE+='|columns\.(ttft_ms|e2e_latency_ms|model)'

# rows NAME: prints keys/NAME.txt without its comments and empty lines.
rows() {
	grep -vE '^(#|$)' "$ROOT/tests/keys/$1.txt"
}

# keys accepted|other: prints those keys of the reference page, without the sections.
keys() {
	aisim-compile --list keys | awk -F '`' -v want="$1" '
		/^## / { section = $2 "." }
		want == "accepted" && /^\| `/ && $3 !~ /^ \| [^|]*a mapping \|/ {
			print section $2
		}
		want == "other" && /^- `/ { print section $2 }' | sed "s/^$WORKER\./W./"
}

# in_setup SETUP [KEY=VALUE]: compiles the setup, with that one key changed.
in_setup() {
	local setting settings options=(--set 'traffic={source: {}, load: {}, stop: {requests: 4}}')

	mapfile -t settings < <(rows setups | sed -n "s/^$1|//p")
	[ "$1" = plain ] || [ ${#settings[@]} -gt 0 ] || return
	for setting in "${settings[@]}" "${@:2}"; do
		options+=(--set "${setting/#W./$WORKER.}")
	done
	# engine.api changes only the commands.
	[ "$1" != named ] || compile "${options[@]}" --emit launch -o commands.sh
	compile "${options[@]}"
}

# effect SETUP [KEY=VALUE]: writes all its output to "effect", without the configuration.
effect() {
	in_setup "$@" >spec.json
	aisim-trace <spec.json | tee requests.jsonl | aisim-replay >run.jsonl
	aisim-score run.jsonl >report.json 2>&1 || [ $? = 1 ]
	cat requests.jsonl run.jsonl <(grep '^{' report.json) |
		jq -c 'select(.type != "shard") |
			del(.config, .id, .search.id, .traffic, .label)' >effect
	[ "$1" != named ] || cat commands.sh >>effect
}

@test "every accepted key has a case" {
	keys accepted | grep -vE "$ELSEWHERE" | sort >listed
	rows cases | awk -F '|' '{ print (NF > 3 ? $4 : $2) }' | sort >tried

	[ "$(wc -l <listed)" -gt 100 ]
	same "$(comm -23 listed tried)" ""
}

@test "an accepted key changes the engine, the requests or the report" {
	local row='{"session_id":%s,"timestamp":%s,"hash_ids":[%s],"output_length":2,'
	row+='"n":%s,"wait_ms":%s,"ids":[7]}\n'

	# shellcheck disable=SC2059 # the format is in row
	printf "$row" 1 0 1 1 0 1 1000 2 3 5 2 2000 3 4 0 >a.jsonl
	head -n 1 a.jsonl >b.jsonl
	cat >log.csv <<-'END'
		arrival_ms,input_tokens,output_tokens,hit,code,served_by
		0,99,2,64,200,a
		5000,99,2,64,500,b
		9000,99,2,64,200,a
	END
	row='{"t":1,"type":"n","model":"m","in":4,"out":3,"hash_ids":[7],"api_time":0.1}'
	jq -nc --argjson r "$row" '{id: ("p", "q"), models: ["m"], block_size: 4,
		hash_id_scope: "local", requests: [$r, {t: 2, type: "subagent", agent_id: "w",
		status: "completed", requests: [$r + {t: 3}]}]}' >plays.jsonl
	echo 'constants: [{name: pass_ms, value: 9}]' >calibration.yaml
	touch ignored

	while IFS='|' read -r setup key value _; do
		echo "$key in $setup"
		[ -e "$setup.effect" ] || { effect "$setup" && mv effect "$setup.effect"; }
		effect "$setup" "$key=$value"
		! cmp -s effect "$setup.effect" || echo "$key" >>ignored
	done < <(rows cases)
	same "$(<ignored)" ""
}

@test "the columns of a log's latencies and model are those that are named" {
	printf 'arrival_ms,input_tokens,output_tokens,a_ms,b_ms,c\n0,9,2,64,200,m\n' >log.csv
	aisim-trace --import log.csv --column ttft_ms=a_ms --column e2e_latency_ms=b_ms --measured |
		aisim-score >report.json
	holds report.json '.[0].metrics | .mean_ttft_ms == 64 and .mean_e2e_latency_ms == 200'
	aisim-trace --import log.csv --column model=c --stats >stats.json
	holds stats.json '.[0].models == {m: 1}'
}

@test "any other key that is known is refused or noted, by its name" {
	keys other >listed
	[ "$(wc -l <listed)" -gt 30 ]

	while read -r key; do
		setup=plain
		[[ $key != optimiz* ]] || setup=search
		[[ $key != engine.speculation.* ]] || setup=drafted
		run --separate-stderr in_setup $setup "$key=17"
		[[ $stderr == *"${key##*.}: "* ]] || said "${key##*.} has no effect"
	done <listed
}
