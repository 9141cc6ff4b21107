#!/usr/bin/env bats
# --emit kubernetes: valid manifests that start what was scored.
# shellcheck disable=SC2016,SC2030,SC2031 # $(NAME) is Kubernetes'; tests run in subshells

load helpers

# same_engine MANIFEST: a router that is said to stand in for another is let off.
same_engine() {
	local part=.engine

	! grep -q 'stands in' "$1" || part='.engine | del(.router)'
	jq -es "map($part) | .[0] == .[1]" spec.json read.json >/dev/null ||
		diff <(jq "$part" spec.json) <(jq "$part" read.json)
}

# emit NAME OPTION...: writes NAME.yaml, which laid over the options gives the same engine.
emit() {
	aisim-compile "${@:2}" -o spec.json 2>notes
	aisim-compile "${@:2}" --emit kubernetes -o "$1.yaml" 2>notes
	aisim-compile "${@:2}" --from-launch "@$1.yaml" -o read.json 2>notes
	same_engine "$1.yaml"
}

valid() {
	command -v kubernetes-validate || skip "kubernetes-validate is not installed"
	kubernetes-validate --strict --quiet --no-warn "$@"
}

kinds() {
	sed -n 's/^kind: //p' "$1" | paste -sd ' '
}

@test "the examples' manifests are valid, and read back to the same engine" {
	for example in "$ROOT"/share/examples/*.yaml; do
		emit "$(basename "$example" .yaml)" "$example"
	done
	valid ./*.yaml
}

@test "so do those of 100 random configurations" {
	for release in 'sglang 1.0.1' 'sglang 0.5.19' 'vllm 0.36.0' 'vllm 0.30.0' 'trtllm 1.3.0'; do
		"$ROOT/tests/parsers/random-config" $((1 + 22 * group++)) "${release% *}" "${release#* }" 22
	done >configurations
	while read -r configuration; do
		echo "$configuration" >given
		[[ $configuration =~ \"hardware\":\ \"([a-z0-9_]+) ]]
		aisim-compile given -o spec.json 2>notes || { grep -q 'does not fit' notes && continue; }
		echo "configuration $((++count))"
		aisim-compile given --emit kubernetes -o "$count.yaml" 2>notes
		# Only what no manifest says is given again. The image names the release.
		aisim-compile --hardware "${BASH_REMATCH[1]}" --set engine.database_mode=SOL \
			--from-launch "@$count.yaml" -o read.json 2>notes
		same_engine "$count.yaml"
	done <configurations
	[ "$count" -ge 100 ]
	valid ./*.yaml
}

@test "a router finds its servers' pods, and may watch them" {
	compile --set engine.mode=disaggregated --emit kubernetes -o out.yaml \
		--set 'engine.workers={prefill: {parallelism: {replicas: 3}}, decode: {}}'
	same "$(kinds out.yaml)" \
		"Deployment Service Deployment Service ServiceAccount Role RoleBinding Deployment Service"
	for role in prefill decode; do
		label=$(grep -A1 -e "--$role-selector" out.yaml | sed -n '2{s/.*- //; s/=/: /p}')
		grep -qx "        $label" out.yaml
	done
	grep -A1 -e --disaggregation-bootstrap-port out.yaml | grep -q '"8001"'
	grep -q 'sglang.ai/bootstrap-port: "8001"' out.yaml
}

@test "a proxy that lists its servers gets addresses that last" {
	compile --backend trtllm --set engine.mode=disaggregated --emit kubernetes -o out.yaml \
		--set 'engine.workers={prefill: {parallelism: {replicas: 2}}, decode: {}}'
	name=qwen3-vl-8b-instruct-prefill
	grep -q "$name-0.$name:8000.*$name-1.$name:8000" out.yaml
	grep -qx "  serviceName: $name" out.yaml
	same "$(grep -c 'clusterIP: None' out.yaml)" 2
}

@test "a worker that is wider than a node is a LeaderWorkerSet" {
	for backend in trtllm sglang vllm; do
		emit wide --model Qwen/Qwen3-32B --hardware h100_sxm --backend $backend --tp 16
		[[ $(kinds wide.yaml) == *"LeaderWorkerSet Service" ]]
		same "$(grep -c 'nvidia.com/gpu: 8$' wide.yaml)" 2
		grep -qx '    size: 2' wide.yaml
	done
	same "$(grep -A1 -e --node-rank wide.yaml | grep -o '".*"' | paste -sd ' ')" \
		'"0" "$(LWS_WORKER_INDEX)"'
	same "$(grep -c 'LWS_LEADER_ADDRESS' wide.yaml)" 2
}

@test "any model's name stays text, and gives valid names" {
	hostile=$'a: \'b\' "c" #$(POD_IP) $$ `x`\n---\nkind: Pod'
	valid_name='^  name: "?[a-z]([a-z0-9-]{0,50}[a-z0-9])?"?$'

	for name in "$hostile" 模型 123 y "$(printf 'A_%.0s' {1..60})"; do
		mkdir "$name"
		cp "$ROOT/share/models/meta-llama--Llama-3.1-8B.json" "$name/config.json"
		compile --model "./$name" --set "$WORKER.parallelism.replicas=2" --emit kubernetes \
			-o "$((++count)).yaml"
		aisim-compile --hardware h200_sxm --from-launch "@$count.yaml" -o read.json
		same "$(jq -r .config.engine.model read.json)" "./$name"
		same "$(grep '^  name:' "$count.yaml" | grep -Ev "$valid_name")" ""
	done
	grep -qF '$$(POD_IP) $$$$' 1.yaml
	valid ./*.yaml
}
