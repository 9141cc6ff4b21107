#!/usr/bin/env bats
# traffic.endpoint: only chat requests pay for vLLM 0.11.0's parsing of the chat template.

load helpers

OLD=(--hardware h100_sxm --set 'engine.backend_version="0.11.0"'
	--from-launch 'vllm serve Qwen/Qwen3-8B')

# template_ms OPTION...: what accepting a request costs beyond a whole prompt's.
template_ms() {
	local traffic='{source: {}, load: {}, stop: {requests: 9}, endpoint: completions}'

	{
		aisim-compile "${OLD[@]}" --set "traffic=$traffic"
		aisim-compile "${OLD[@]}" "$@"
	} 2>notes | jq -s 'map(.engine.aggregated.intake.accept_ms) |
		(.[1] - .[0]) * 10 | round / 10'
}

@test "a benchmark's command says whether its requests use the chat template" {
	same "$(template_ms)" 12.6
	while IFS='|' read -r ms command; do
		echo "$command"
		same "$(template_ms --from-launch "$command")" "$ms"
	done <<-'END'
		0|vllm bench serve
		0|vllm bench serve --backend vllm --endpoint /v1/completions
		0|vllm bench serve --backend $UNSET --endpoint /v1/completions
		0|python -m sglang.bench_serving --backend vllm --dataset-name random
		12.6|vllm bench serve --backend openai-chat --endpoint /v1/chat/completions
		12.6|vllm bench serve --endpoint-type openai-chat
		12.6|vllm bench serve --backend $UNSET
		12.6|python -m sglang.bench_serving --backend vllm-chat --dataset-name random
	END
	aisim-compile --hardware h100_sxm --from-launch "vllm serve $VLM" \
		--from-launch 'vllm bench serve --dataset-name random-mm' -o spec.json 2>notes
	same "$(jq -r .config.traffic.endpoint spec.json)" chat
}

@test "the benchmark that is written calls the endpoint that was scored" {
	aisim-compile "${OLD[@]}" --emit launch -o chat.sh 2>notes
	grep -q -- '--backend openai-chat' chat.sh
	same "$(template_ms --from-launch "$(sed -n '/^bench)/,/;;/p' chat.sh | sed '1d;$d')")" 12.6

	aisim-compile "${OLD[@]}" --from-launch 'vllm bench serve' --emit launch -o plain.sh 2>notes
	same "$(grep -c chat plain.sh)" 0
}
