#!/usr/bin/env bats
# engine.api: what is written keeps serving the clients of what was read.
# shellcheck disable=SC2016 # the variables are the scripts' own

load helpers
load manifests

TOOLS="vllm serve $MODEL --served-model-name chat chat-v1 --enable-auto-tool-choice \
	--tool-call-parser hermes --reasoning-parser deepseek_r1 --trust-remote-code"

# keep TEXT [OPTION]...: reads the text into run.yaml.
keep() {
	printf '%s\n' "${1//@MODEL@/$MODEL}" >input
	aisim-compile --hardware h100_sxm --from-launch @input "${@:2}" --emit config \
		-o run.yaml 2>notes
}

kept() {
	aisim-compile run.yaml 2>/dev/null | jq -r '.config.engine.api.flags // [] | join(" ")'
}

# start [OPTION]...: runs the script of run.yaml with programs that only record what they are
# given: the words in "words", a line for each program, and the chat template in "template".
start() {
	local program

	mkdir -p bin
	cat >bin/record <<-'END'
		#!/usr/bin/env bash
		line=$(printf '<%s>' ${VLLM_API_KEY:+"$VLLM_API_KEY"} "${0##*/}" "$@")
		echo "$line" >>words
		for word; do [[ $word != /*/chat_template.jinja ]] || cp "$word" template; done
	END
	chmod +x bin/record
	for program in vllm vllm-router python3 trtllm-serve; do ln -sf record bin/$program; done
	rm -f words
	aisim-compile run.yaml "$@" --emit launch -o launch.sh 2>notes
	PATH=$PWD/bin:$PATH bash launch.sh
}

# given COUNT TEXT: so many of the programs got these words.
given() {
	same "$(grep -cF -- "$2" words)" "$1"
}

noted() {
	grep -qF -- "$1" notes || { cat notes && false; }
}

warnings() {
	aisim-compile run.yaml "$@" 2>/dev/null | jq -r '.warnings[]?'
}

@test "every server and the benchmark get the flags that clients depend on" {
	keep "$TOOLS --max-log-len 9"
	start --replicas 2
	given 2 '<--served-model-name><chat><chat-v1><--tool-call-parser><hermes>'
	given 2 '<--enable-auto-tool-choice><--reasoning-parser><deepseek_r1>'
	given 2 '<--trust-remote-code>'
	given 0 max-log-len

	PATH=$PWD/bin:$PATH bash launch.sh bench
	[[ $(tail -n 1 words) == '<vllm><bench>'*'<--served-model-name><chat>' ]]
}

@test "they change no prediction" {
	keep "$TOOLS"
	same "$(aisim-compile run.yaml | jq -c .engine)" \
		"$(aisim-compile run.yaml --set engine.api=null | jq -c .engine)"
}

@test "a search's saved winner has them, in the words of its own engine" {
	echo "$TOOLS --max-num-seqs 7" >today.sh
	cat >search.yaml <<-'END'
		engine: {hardware: h100_sxm, backend: sglang}
		traffic:
		  source: {input_tokens: 100, output_tokens: 4}
		  load: {type: concurrency, concurrency: 2}
		  stop: {requests: 4}
		optimization: {target: throughput, constraints: {max_candidate_gpus: 1}}
		optimizer: {max_trials: 2}
	END
	aisim-compile search.yaml --from-launch @today.sh 2>notes | aisim-trace | aisim-replay |
		aisim-score --save out >reports.jsonl
	grep -qF "on SGLang, clients lose all or part of vLLM's --served-model-name;" reports.jsonl
	grep -qF 'lack these settings of the commands: max_sequences"' reports.jsonl
	aisim-compile search.yaml --model "$MODEL" --set 'optimization.compare=[today.sh]' \
		>specs.jsonl 2>notes
	grep -qF "the candidates lack what the clients of today.sh depend on" specs.jsonl
	same "$(grep -c "the candidates lack what" reports.jsonl)" 0
	cp out/*/0001.yaml run.yaml
	start
	given 1 '<sglang.launch_server>'
	given 1 '<--served-model-name><chat><--tool-call-parser><qwen>'
	given 1 '<--reasoning-parser><deepseek-r1>'
	given 0 auto-tool
	# SGLang's benchmark has no such flag.
	same "$(grep -c -- --trust-remote-code launch.sh)" 1
	noted "--served-model-name keeps only its first value, as SGLang takes one"
}

@test "flags and their values are translated, and what has no match is named" {
	keep "$TOOLS --response-role bot --revision abc --chat-template /t/a.jinja"
	start --backend trtllm --set 'engine.workers.aggregated={}'
	given 1 '<--tool_parser><qwen3><--reasoning_parser><deepseek-r1><--hf_revision><abc>'
	given 1 '<--trust_remote_code>'
	noted "--response-role is left out, as TensorRT-LLM has nothing like it"
	noted "--chat-template names files of yours"

	keep 'sglang serve --model @MODEL@ --tool-call-parser llama3 --enable-cache-report \
		--sampling-defaults openai --chat-template chatml'
	start --backend vllm --set 'engine.workers.aggregated={}'
	given 1 '<--tool-call-parser><llama3_json><--enable-auto-tool-choice>'
	given 1 '<--generation-config><vllm><--enable-prompt-tokens-details>'
	noted "--chat-template is left out, as vLLM has no known match for its value"

	# A parser of the user's own stays on its engine, and its switch goes where it goes.
	keep 'vllm serve @MODEL@ --enable-auto-tool-choice --tool-call-parser mine'
	start
	given 1 '<--tool-call-parser><mine><--enable-auto-tool-choice>'
	start --backend sglang --set 'engine.workers.aggregated={}'
	given 0 tool
	noted "--tool-call-parser is left out"
}

@test "they follow the release" {
	keep 'sglang serve --model @MODEL@ --tool-call-parser qwen25 --return-input-ids'
	start
	given 1 '<--tool-call-parser><qwen><--return-input-ids>'
	start --set engine.backend_version=0.5.19
	given 1 '<--tool-call-parser><qwen25>'
	given 0 return-input-ids
	noted "--return-input-ids is left out, as SGLang before"
}

@test "they are read wherever a server takes them" {
	keep 'vllm serve @MODEL@ --served_model_name a --served-model=b'
	same "$(kept)" --served-model-name=b
	keep 'vllm serve @MODEL@ --trust-remote-code --no-trust-remote-code --api-key ""'
	same "$(kept)" ""
	keep 'vllm serve @MODEL@ --middleware a.b --middleware c.d'
	same "$(kept)" '--middleware=a.b --middleware=c.d'
	keep 'vllm serve @MODEL@ --override-generation-config "{\"top_k\": 5}" \
		--override-generation-config.top_p 0.5'
	same "$(kept)" '--override-generation-config={"top_k":5,"top_p":0.5}'
	keep 'vllm serve @MODEL@ & vllm bench serve --served-model-name a --tokenizer b'
	same "$(kept)" ""

	echo '{served-model-name: [a, b], revision: q, trust_remote_code: false}' >o.yaml
	keep 'vllm serve @MODEL@ --config o.yaml --revision r'
	same "$(kept)" '--served-model-name=a --served-model-name=b --revision=r'
	echo 'guided_decoding_backend: xgrammar' >o.yaml
	keep 'trtllm-serve @MODEL@ --config o.yaml --set reasoning_parser=qwen3'
	same "$(kept)" '--reasoning_parser=qwen3 guided_decoding_backend=xgrammar'
}

@test "they are read from Dynamo, a router and the production stack" {
	keep 'python -m dynamo.vllm --model @MODEL@ --dyn-tool-call-parser harmony'
	same "$(kept)" '--tool-call-parser=openai --enable-auto-tool-choice'
	keep 'python -m dynamo.sglang --model @MODEL@ --dyn-tool-call-parser hermes'
	same "$(kept)" --tool-call-parser=qwen
	keep 'sglang serve --model @MODEL@ & sglang-router launch --api-key k'
	same "$(kept)" --api-key

	keep 'servingEngineSpec:
  vllmApiKey: k
  modelSpec: [{modelURL: @MODEL@, toolCallParser: hermes, chatTemplate: t.jinja}]'
	same "$(kept)" '--api-key --chat-template=/templates/t.jinja --tool-call-parser=hermes'
}

@test "clients keep the model's old name when another is given, but not its revision" {
	keep 'vllm serve /models/ours --revision abc' --model "$MODEL"
	same "$(kept)" --served-model-name=/models/ours
	noted "--revision is not kept"
}

@test "what cannot be kept is named where the commands are written" {
	keep 'vllm serve @MODEL@ --served-model-name "$NAME" --ssl-certfile c --lora-modules a=b'
	start
	given 0 served
	noted "--served-model-name is left out, as its value was not known"
	noted "--ssl-certfile is left out, as it must be set up by hand"
	noted "--enable-lora is left out"
}

@test "no secret is copied, and the servers still ask for a key" {
	local emit

	keep 'HF_TOKEN=hunter2 VLLM_API_KEY=hunter2 vllm serve @MODEL@ --hf-token hunter2 \
		--tool-server me:hunter2@tools:80 --tokenizer "https://h/t?sig=hunter2" \
		--model-loader-extra-config "{\"key\": \"hunter2\"}" \
		--default-chat-template-kwargs.API_KEY hunter2' --replicas 2
	for emit in spec launch kubernetes; do
		aisim-compile run.yaml --emit $emit >$emit.out 2>>notes
	done
	same "$(cat run.yaml notes ./*.out | grep -c hunter2)" 0
	grep -A4 -m1 'name: API_KEY' kubernetes.out | grep -q 'name: api-keys'

	run ! start
	[[ $output == *"API_KEY: set it to the key"* ]]
	API_KEY='a b' start
	given 2 '<a b><vllm><serve>'
	given 1 '<--api-key=a b>'
	API_KEY=k start --backend sglang --set 'engine.workers.aggregated={}'
	given 1 '<--api-key=k>'
	start --backend trtllm --set 'engine.workers.aggregated={}'
	noted "anyone who reaches the servers can use them"
	warnings --backend trtllm --set 'engine.workers.aggregated={}' | grep -q "checks no API key"

	keep 'vllm serve https://me:hunter2@store/model' --model "$MODEL"
	same "$(cat run.yaml notes | grep -c hunter2)" 0

	keep 'vllm serve @MODEL@ --api-key hunter2 hunter3'
	API_KEY=a API_KEY_2=b start
	given 1 '<--api-key><a><b>'
}

@test "a key that is passed in by its name alone is kept" {
	local text

	for text in 'export VLLM_API_KEY; vllm serve @MODEL@' \
		'docker run -e VLLM_API_KEY vllm/vllm-openai @MODEL@' \
		'services: {a: {command: vllm serve @MODEL@, environment: [VLLM_API_KEY]}}'; do
		keep "$text"
		same "$(kept)" --api-key
		same "$(warnings | grep -c 'API key')" 0
	done
}

@test "a key that may be out of sight is a warning, in the report and in what is written" {
	local text pod='kind: Pod
spec: {containers: [{command: [vllm, serve, @MODEL@], envFrom: [{secretRef: {name: s}}]}]}'

	for text in "$pod" 'source settings; vllm serve @MODEL@' \
		'export $(cat settings); vllm serve @MODEL@' \
		'docker run --env-file absent vllm/vllm-openai @MODEL@' \
		'VLLM_API_KEY=${KEY:-} vllm serve @MODEL@' \
		'sglang serve --model @MODEL@ ${KEY:+--api-key $KEY}'; do
		keep "$text"
		same "$(warnings | grep -c 'may get an API key')" 1
	done
	start
	noted "may get an API key"
	same "$(warnings --set 'engine.api.flags=[--api-key]' | grep -c 'API key')" 0

	# SGLang takes no key from a variable.
	for text in 'source settings; sglang serve --model @MODEL@' \
		'source venv/bin/activate; vllm serve @MODEL@ # --api-key k'; do
		keep "$text"
		same "$(warnings | grep -c 'API key')" 0
	done
}

@test "a chat template and odd names stay text, in a script and in manifests" {
	cat >text <<-'END'
		{{ "$(touch ran) `touch ran` $HOME $$ \n" }}
		TEMPLATE
		  - '{% raw %}': é
	END
	keep "$(jq -n --rawfile text text '{kind: "List", items: [
		{kind: "ConfigMap", metadata: {name: "t"}, data: {"t.jinja": $text}},
		{kind: "Pod", spec: {volumes: [{name: "v", configMap: {name: "t"}}], containers: [{
			volumeMounts: [{name: "v", mountPath: "/t"}],
			command: ["vllm", "serve", "@MODEL@", "--chat-template", "/t/t.jinja",
				"--served-model-name=-$$(touch ran); \u0027 #"]}]}}]}')"
	for backend in vllm sglang trtllm; do
		start --backend $backend --set 'engine.workers.aggregated={}'
		cmp text template
		given 1 "name=-\$(touch ran); ' #>"
	done
	[ ! -e ran ]

	aisim-compile run.yaml | jq .config.engine.api >before
	for emit in launch kubernetes; do
		aisim-compile run.yaml --emit $emit -o written 2>notes
		read_file written
		same "$(jq .config.engine.api spec.json)" "$(<before)"
	done
}

@test "the YAML takes only known flags, no secret, and a bounded size" {
	api() {
		jq -nc "{engine: {api: ({backend: \"vllm\"} + $1)}}" >api.yaml
		compile api.yaml
	}

	refuses 2 "api.yaml:1: engine.api.flags[0]: a secret" api '{flags: ["--api-key=hunter2"]}'
	refuses 2 "not one of vLLM's flags" api '{flags: ["--api-key hunter2"]}'
	refuses 2 "without a value" api '{flags: ["--trust-remote-code=false"]}'
	refuses 2 "256" api '{flags: [range(257) | "--api-key"]}'
	refuses 2 "up to 4096 bytes" api '{flags: ["--revision=" + "x" * 4096]}'
	refuses 2 "up to 65536 bytes" api '{chat_template: ("x" * 65537)}'
}
