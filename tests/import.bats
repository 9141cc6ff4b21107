#!/usr/bin/env bats
# Recorded traces: their formats, and files as people save them.

load helpers

# import FILE [OPTION]...: its request lines.
import() {
	aisim-trace --import "$@" | grep '^{"type":"request"'
}

# rows FILE [OPTION]...: each request's arrival, input and output.
rows() {
	import "$@" | jq -cs 'map([.arrival_ms, .input_tokens, .output_tokens])'
}

# stamped SEPARATOR TIME...: a table of requests at these times, in trace.csv.
stamped() {
	local time

	echo "time$1input_tokens$1output_tokens" >trace.csv
	for time in "${@:2}"; do echo "$time${1}8${1}2"; done >>trace.csv
}

arrivals() {
	rows trace.csv "$@" | jq -c 'map(.[0])'
}

azure() {
	printf '%s\n' TIMESTAMP,ContextTokens,GeneratedTokens \
		'2024-02-28 23:59:59.9000000,1200,10' \
		'2024-02-29 00:00:00.0000010,30,7' '2024-03-01 00:00:00.0000000,5,1'
}
AZURE='[[0,1200,10],[100.001,30,7],[86400100,5,1]]'

@test "each format is told by its content, and has its own unit" {
	# detected FORMAT EXPECTED LINE...
	detected() {
		printf '%s\n' "${@:3}" >trace
		same "$(rows trace)" "$2"
		same "$(rows trace --format "$1")" "$2"
		same "$(aisim-trace --import trace --stats | jq -r .trace_format)" "$1"
	}

	detected vidur '[[0,9,2],[300,4,1]]' \
		'arrived_at,num_prefill_tokens,num_decode_tokens' '0.0,9,2' \
		'0.29999999999999993,4,1'
	detected burstgpt '[[0,9,2],[2000,4,1]]' \
		'Timestamp,Session ID,Request tokens,Response tokens' '70.0,a,9,2' '72.0,a,4,1'
	detected azure '[[0,9,2],[1500,4,1]]' \
		'TIMESTAMP,ContextTokens,GeneratedTokens' '2024-01-01T00:00:00Z,9,2' \
		'2024-01-01T00:00:01.5Z,4,1'
	detected bailian '[[0,9,2],[2000,4,1]]' \
		'{"chat_id":1,"timestamp":1,"input_length":9,"output_length":2,"hash_ids":[1]}' \
		'{"chat_id":2,"timestamp":3,"input_length":4,"output_length":1,"hash_ids":[1]}'
	detected mooncake '[[0,9,2],[2,4,1]]' \
		'{"timestamp":1,"input_length":9,"output_length":2,"hash_ids":[1]}' \
		'{"timestamp":3,"input_length":4,"output_length":1,"hash_ids":[1]}'
	detected aiperf '[[0,9,2],[null,4,1]]' \
		'{"session_id":"a","timestamp":1,"input_length":9,"output_length":2}' \
		'{"session_id":"a","delay":3,"input_length":4,"output_length":1}'
	detected csv '[[0,9,2],[2,4,1]]' \
		'arrival_ms,prompt_tokens,completion_tokens' '1,9,2' '3,4,1'
	detected jsonl '[[0,9,2],[2,4,1]]' \
		'{"arrival_ms":1,"input_tokens":9,"output_tokens":2}' \
		'{"output_tokens":"1","input_tokens":4.0,"arrival_ms":3}'
}

@test "Mooncake's keys with other units do not pass unremarked" {
	echo '{"timestamp":1700000000.5,"output_length":2,"hash_ids":[1]}' >trace
	run -0 --separate-stderr import trace
	said "look like epoch seconds"

	echo '{"chat_id":1,"timestamp":1,"input_length":9,"output_length":2,"hash_ids":[1]}' >trace
	refuses 2 "Qwen-Bailian" aisim-trace --import trace --format mooncake
}

@test "any log is read through its columns, by option or in YAML" {
	echo '{"type": "request", "at": 12.5, "usage": {"in": 9, "out": 2},' \
		'"text": "a \"}\" [", "tags": [{"a": "]"}], "chat": "x"}' >log.jsonl
	cat >>log.jsonl <<-'END'
		{"type": "request", "at": 10, "usage": {"in": 4, "out": 1}, "chat": null}
		{"type": "request", "at": 11, "usage": {"in": 0, "out": 0}}
	END
	local options=(--column timestamp=at --column input_tokens=usage.in
		--column output_tokens=usage.out --column session_id=chat)

	run -0 --separate-stderr rows log.jsonl "${options[@]}" --time-unit s
	same "$output" '[[0,4,1],[2500,9,2]]'
	said "keys 'type', 'text', 'tags' have no effect"
	said "dropped 1 row with an empty prompt"
	said "sorted the rows by time, as 1 came"

	compile --set 'traffic={load: {type: trace_timestamps},
		source: {type: trace, paths: [log.jsonl], time_unit: s, columns: {arrival_ms: at,
		input_tokens: usage.in, output_tokens: usage.out, session_id: chat}}}' |
		aisim-trace | tail -n +2 |
		cmp - <(aisim-trace --import log.jsonl "${options[@]}" --time-unit s)

	refuses 2 "log.jsonl:1: at: the unit of 12.5 is not known" \
		aisim-trace --import log.jsonl "${options[@]}"
	refuses 2 "here are 'type', 'at', 'usage.in'" aisim-trace --import log.jsonl --format jsonl
	refuses 2 "pictures: missing" aisim-trace --import log.jsonl "${options[@]}" --time-unit s \
		--column images=pictures
	refuses 2 "--column: 'size' is not a field" aisim-trace --import log.jsonl --column size=at
}

@test "fault 11: times from zero, epoch times and dates give the same requests" {
	local expected='[0,52.001,3600000.5]'

	stamped , 0 0.052001 3600.0005
	same "$(arrivals --time-unit s)" "$expected"
	stamped , 1700000000.123 1700000000.175001 1700003600.1235
	same "$(arrivals --time-unit s)" "$expected"
	stamped , 1700000000123 1700000000175.001 1.7000036001235e12
	same "$(arrivals --time-unit ms)" "$expected"
	stamped , 1700000000123000000 1700000000175001000 1700003600123500000
	same "$(arrivals --time-unit ns)" "$expected"
	stamped , 2023-11-14T22:13:20.123Z 2023-11-14T23:13:20.175001+01:00 \
		'2023-11-14 17:43:20.1235 -0530'
	same "$(arrivals)" "$expected"

	stamped , 0 1700000000123
	refuses 2 "trace.csv:3: this time is over ten years from" \
		aisim-trace --import trace.csv --time-unit ms
	refuses 2 "trace.csv:3: time: 1700000000123 seconds is over a century" \
		aisim-trace --import trace.csv --time-unit s
	stamped , 0 2023-11-14T22:13:20Z
	refuses 2 "is a date with a zone, and the first time is a number" \
		aisim-trace --import trace.csv --time-unit s
}

@test "dates are read in their usual spellings, as date(1) counts them" {
	local spelling at=(946684799 951782400 1078147506) second times

	for spelling in '%F %T' '%Y/%m/%d %T' '%d.%m.%Y %T' '%d/%m/%Y %T' \
		'%-m/%-d/%Y %-I:%M:%S %p' '%d-%b-%Y %T' '%B %-d, %Y, %T' \
		'%a, %d %b %Y %T GMT' '%d/%b/%Y:%T %z'; do
		times=()
		for second in "${at[@]}"; do
			times+=("$(LC_ALL=C date -ud "@$second" "+$spelling")")
		done
		stamped ';' "${times[@]}"
		same "$(arrivals)" "[0,$(((at[1] - at[0]) * 1000)),$(((at[2] - at[0]) * 1000))]"
	done
}

@test "what is ambiguous is settled by the rest of the file, or refused" {
	local expected times

	while IFS='|' read -ra times; do
		expected=${times[0]}
		stamped ';' "${times[@]:1}"
		if [[ $expected == \[* ]]; then
			same "$(arrivals --time-unit s)" "$expected"
		else
			refuses 2 "trace.csv:$expected" aisim-trace --import trace.csv --time-unit s
		fi
	done <<-'END'
		3: time: '02/02/2024' is ambiguous|01/02/2024|02/02/2024
		[0,86400000,1036800000]|01/02/2024|02/02/2024|13/02/2024
		[0,2678400000,3628800000]|01/02/2024|02/02/2024|02/13/2024
		[0,60000]|01/02/2024 10:00|01/02/2024 10:01
		3: time: '01/13/2024' has its day and month in another order|13/01/2024|01/13/2024
		2: time: expected seconds from 0, or a date|01/02/24 10:00
		2: time: expected seconds from 0, or a date|2023-02-29
		3: time: '1,250' is ambiguous|0|1,250
		3: time: '1.250' is ambiguous|0|1.250
		[0,0.11]|2000|2000.00011
		[0,1250,2500]|0|1,250|2,5
		3: time: '1.250' has a '.' where an earlier number has a ','|0,5|1.250
		2: time: expected seconds from 0, got '1,234.5'|1,234.5
	END

	stamped ';' '2024-01-01 10:00' '2024-01-01 10:00Z'
	refuses 2 "trace.csv:3: time: '2024-01-01 10:00Z' is a date with a zone" \
		aisim-trace --import trace.csv --time-unit s
	printf 'time,input_tokens,output_tokens\n0,"1,200",1\n' >trace.csv
	refuses 2 "no thousands separators" aisim-trace --import trace.csv --time-unit s
	printf 'time;input_tokens;output_tokens\n0;1.000;1\n' >trace.csv
	refuses 2 "trace.csv:2: input_tokens: '1.000' is ambiguous" \
		aisim-trace --import trace.csv --time-unit s
}

@test "a table is the same however it was saved" {
	local filter

	while read -r filter; do
		echo "$filter"
		bash -c "$filter" < <(azure) >trace.csv
		same "$(rows trace.csv)" "$AZURE"
	done <<-'END'
		printf '\xef\xbb\xbf'; sed 's/$/\r/' | head -c -2
		sed 'G; 2a,,'
		printf 'sep=,\nRequests, February\n\n'; cat
		tr , ';' | tr . ,
		tr , '\t' | sed '1s/$/\tnote/'
		sed '1s/^/note,/; 2,$s/^/,/' | tr , '\t'
		sed 's/[^,]*/"&"/g' | tr , ';'
		tr , '|' | tr '\n' '\r'
		tr A-Z a-z | sed '1s/tokens/ tokens/g'
		sed 's/[^,]*/ "&" /g; s/$/,/'
		sed '1s/$/,text/; 2s/$/,"a, ""b""\n\nc"/; 3,$s/$/,5" disk/'
		sed '1h; 2G'
		iconv -t UTF-16
		printf '\xfe\xff'; iconv -t UTF-16BE
		iconv -t UTF-32 | zstd
		gzip
		split -l 2 --filter gzip
	END
}

@test "a file that cannot be read names the cause" {
	local filter message

	while IFS='#' read -r message filter; do
		bash -c "$filter" < <(azure) >trace.csv
		refuses 2 "$message" aisim-trace --import trace.csv
	done <<-'END'
		the gzip data is cut short#gzip | head -c -3
		damaged gzip data#gzip | head -c -8; printf 12345678
		the UTF-16LE data is cut short#printf '\xff\xfe'; iconv -t UTF-16LE | head -c -1
		the file is UTF-16 without a byte order mark#iconv -t UTF-16LE
		iconv -f UTF-16BE -t UTF-8#iconv -t UTF-16BE | gzip
		save the sheet as CSV#printf 'PK\3\4'
		trace.csv:1: no header comes before this row#sed 1d
		here are 'TIMESTAMP', 'a', 'b'#sed '1s/,.*/,a,b/'
		trace.csv:4: the row has 2 cells#head -c -3
		trace.csv:2: GeneratedTokens: missing#sed '2,$s/[0-9]*$/N\/A/'
		trace.csv:2: a quote that opens in this row is never closed#sed '2s/^/"/'
		2: a quote that opens in this row does not close#sed '2s/$/,"a" b/; 3s/$/,c"/'
		trace.csv:3: the row holds a NUL#sed '3s/$/\x001/'
		holds no requests#head -n 1
		here are 'a'#jq -R '{a: .}' | jq -s .
		the JSON is cut short#jq -R '{a: .}' | jq -s . | sed '$d'
	END
}

@test "YAML is the same however it was saved" {
	local filter example=$ROOT/share/examples/qwen3-vl.yaml

	aisim-compile "$example" >spec.json
	for filter in "printf '\xef\xbb\xbf'; sed 's/$/\r/; G'" 'iconv -t UTF-16' gzip; do
		bash -c "$filter" <"$example" | aisim-compile - | cmp - spec.json
	done

	printf 'engine:\n  model:\xc2\xa0a\n  hardware: b\n' >run.yaml
	refuses 2 "line 2 has a no-break space" aisim-compile run.yaml
}

@test "a window is cut before the speed-up, and keeps sessions whole" {
	printf '%s\n' time,delay,session_id,input_tokens,output_tokens 100,,a,1,1 110,,b,2,1 \
		111,11,a,3,1 114,,,4,1 120,,,5,1 ,15,b,6,1 >trace.csv

	run -0 --separate-stderr import trace.csv --time-unit s --window 10:20 --speedup 2
	said "dropped 3 rows outside the window"
	same "$(jq -cs 'map([.input_tokens, .arrival_ms, .delay_ms])' <<<"$output")" \
		'[[2,0,null],[6,null,7500],[4,2000,null]]'
	same "$(rows trace.csv --time-unit s --window 14: --concurrency 1)" \
		'[[null,4,1],[null,5,1]]'
	same "$(rows trace.csv --time-unit s --window :10)" '[[0,1,1],[null,3,1]]'

	refuses 2 "the last is at 20.000" \
		aisim-trace --import trace.csv --time-unit s --window 21:30
	refuses 2 "must end after it starts" aisim-trace --import trace.csv --window 3:2
	refuses 2 "--window: expected seconds such as" \
		aisim-trace --import trace.csv --window 10m:20m
}

@test "images that are only counted take a size, and count in an estimate" {
	printf '%s\n' TIMESTAMP,NumImages,ContextTokens,GeneratedTokens 2024-01-01,0,10,2 \
		2024-01-02,2,10,2 >trace.csv

	refuses 2 "trace.csv:3: the row has images, but not their size" \
		aisim-trace --import trace.csv
	same "$(import trace.csv --image 640x480 | jq -cs 'map(.images)')" \
		'[null,[{"width":640,"height":480},{"width":640,"height":480}]]'

	estimate() {
		compile --emit estimate \
			--set "traffic={source: $1, load: {concurrency: 1}, stop: $2}" |
			jq -c 'del(.config)'
	}
	same "$(estimate '{type: trace, paths: [trace.csv], images: {width: 640, height: 480}}' \
		'{}')" \
		"$(estimate '{input_tokens: 10, output_tokens: 2,
			images: {encoding: jpeg,
				mix: [{width: 640, height: 480, count: 2}, {count: 0}]}}' \
			'{requests: 2}')"
}

@test "statistics count tokens, reuse and rates" {
	echo '{"timestamp": 0, "input_length": 10, "output_length": 1,' \
		'"hash_ids": [1, 2, 3], "session_id": 1}' >trace.jsonl
	cat >>trace.jsonl <<-END
		{"timestamp": 500, "input_length": 7, "output_length": 2, "hash_ids": [1, 2]}
		{"timestamp": 12000, "input_length": 8, "output_length": 3, "hash_ids": [2, 3]}
		{"delay":5,"input_length":4,"output_length":4,"hash_ids":[9],"session_id":1}
	END
	aisim-trace --import trace.jsonl --format mooncake-delta --block-size 4 --stats >stats.json

	# The second prompt is all hit, the third starts differently, and the last has 11 of
	# history.
	holds stats.json '.[0] | [.requests, .sessions, .input_tokens, .output_tokens,
		.history_tokens, .duration_ms] == [4, 1, 29, 10, 11, 12000]'
	holds stats.json '.[0] | .ideal_reuse_ratio == 18 / 40 and
		.rate_over_time == [3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]'
	holds stats.json '.[0] | [.min_input_tokens, .median_input_tokens, .p99_input_tokens,
		.mean_output_tokens] == [4, 8, 10, 2.5]'
	script -qec 'aisim-trace --import trace.jsonl --stats' /dev/null |
		grep -E '^Input +29 +7.2 +4 +8 +10 +10 +10'

	aisim-trace --requests 3 | aisim-trace --import - --stats >stats.json
	holds stats.json '.[0] | .requests == 3 and .duration_ms == null'
	refuses 2 "--stats needs --import" aisim-trace --requests 3 --stats
}

@test "the public traces come to their published figures" {
	needs_data
	local file expected

	# BurstGPT's 30 rows include a failure, which has no tokens.
	while read -r file expected; do
		same "$(aisim-trace --import "$AISIM_DATA/traces/$file" --stats |
			jq -c '[.requests, .dropped_rows, .input_tokens, .output_tokens, .images,
			.duration_ms, (.ideal_reuse_ratio * (.input_tokens + .history_tokens) -
			.history_tokens | round | fabs)]')" "$expected"
	done <<-END
		mooncake-conversation.jsonl.zst [12031,0,144793823,4122048,0,3536999,54098411]
		azure-2023-code.csv.zst [8819,0,18059974,245896,0,3435948.056,0]
		azure-2023-conv.csv.zst [19366,0,22361870,4088665,0,3501721.937,0]
		azure-2025-lmm-excerpt.csv [10,0,12859,1395,22,604799695,0]
		bailian-a-excerpt.jsonl [37,0,47406,12765,0,43867,7850]
		burstgpt-excerpt.csv [29,1,17722,10280,0,2288000,0]
		aiperf-multiturn.jsonl.zst [9012,0,3249819,3967849,0,0,0]
	END

	import "$AISIM_DATA/traces/aiperf-multiturn.jsonl.zst" >requests.jsonl
	holds requests.jsonl '(map(.delay_ms) | add) == 8024432 and
		(map(select(.extends | not)) | length) == 5000'
	import "$AISIM_DATA/traces/azure-2023-code.csv.zst" |
		cmp - <(import "$AISIM_DATA/traces/vidur-splitwise-code.csv.zst")
	for file in servegen-image-{trace.csv,dataset.json}; do
		refuses 2 "statistics, not requests" aisim-trace --import "$AISIM_DATA/traces/$file"
	done
}
