# Shared by the tests that read scripts and manifests.
# shellcheck disable=SC2034,SC2154 # bats sets stderr; tests use the constant

MODEL=Qwen/Qwen3-8B

# read_file FILE [OPTION]...: writes spec.json, and its notes to the file notes.
read_file() {
	aisim-compile --hardware h100_sxm --from-launch "@$1" "${@:2}" -o spec.json 2>notes || {
		cat notes >&2
		return 1
	}
}

# gives EXPECTED [KEY]...: the text on standard input, with MODEL filled in, is a deployment with
# these replicas and tensor size in each role, and then these keys of its first role.
gives() {
	local keys=("${@:2}")

	sed "s,@MODEL@,$MODEL,g" >input
	read_file input
	same "$(jq -c ".config.engine.workers | [(.[].parallelism | .replicas, .tensor),
		(first(.[]) | empty ${keys[*]/#/,.})]" spec.json)" "$1"
}

# fails MESSAGE: the text on standard input is refused.
fails() {
	sed "s,@MODEL@,$MODEL,g" >input
	refuses 2 "$1" aisim-compile --hardware h100_sxm --from-launch @input
}

release_is() {
	same "$(jq -r .config.engine.backend_version spec.json)" "$1"
}

# warns TEXT: the spec, and so the report, has a warning with this text.
warns() {
	holds spec.json "any(.[0].warnings[]; contains(\"$1\"))"
}

warns_not() {
	same "$(grep WARNING notes)" ""
}
