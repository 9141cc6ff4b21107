#!/usr/bin/env bats
# --from-launch on Kubernetes objects, Compose files and Helm values.
# shellcheck disable=SC2016,SC2154 # the manifests' variables are text here; bats sets stderr

load helpers
load manifests

# deployment CONTAINER [KIND]: three replicas of a container in flow style, which is on line 6.
deployment() {
	printf 'kind: %s\nspec:\n  replicas: 3\n  template:\n    spec:\n' "${2:-Deployment}"
	printf '      containers: [{name: main, image: vllm/vllm-openai, %s}]\n' "$1"
}

@test "a Deployment gives its server, replicas and release, in a file or inline" {
	gives '[4,2,128]' scheduler.max_sequences <<-'EOF'
		apiVersion: apps/v1
		kind: Deployment
		spec:
		  replicas: 4
		  template:
		    spec:
		      initContainers:
		      - {name: warm, image: vllm/vllm-openai, args: [another/model]}
		      containers:
		      - {name: proxy, image: envoy}
		      - name: vllm
		        image: vllm/vllm-openai:v0.11.0
		        command: ["vllm", "serve"]
		        args: [@MODEL@, --tensor-parallel-size=2, --max-num-seqs, 128]
		        resources: {limits: {nvidia.com/gpu: 2, cpu: 8}}
		---
		kind: Service
		---
	EOF
	release_is 0.11.0
	warns_not
	aisim-compile --hardware h100_sxm --from-launch "$(<input)" | cmp - spec.json
}

@test "a folded command is one line, and a literal one without backslashes is refused" {
	cat >folded.yaml <<-'EOF'
		kind: Deployment
		spec:
		  replicas: 3
		  template:
		    spec:
		      containers:
		        - command: [sh, -c]
		          args:
		            - >
		              vllm serve @MODEL@
		              --tensor-parallel-size 4
		              --max-num-seqs 48
	EOF
	gives '[3,4,48]' scheduler.max_sequences <folded.yaml
	sed 's/>/|/' folded.yaml | fails "input:9: '--tensor-parallel-size' starts a command"
}

@test "variables and files come from env and ConfigMaps, and secrets stay out" {
	gives '[1,4,24]' scheduler.max_sequences <<-'EOF'
		kind: List
		items:
		- kind: ConfigMap
		  metadata: {name: settings}
		  data:
		    TP: "4"
		    options.yaml: "max-num-seqs: 24"
		    run.sh: exec vllm serve "$1" -tp $TP --config /etc/o/options.yaml --api-key $KEY
		- kind: Pod
		  spec:
		    volumes: [{name: v, configMap: {name: settings}}]
		    containers:
		    - command: [bash, /etc/o/run.sh, $(NAME)]
		      envFrom: [{configMapRef: {name: settings}}]
		      env:
		      - {name: BASE, value: @MODEL@}
		      - {name: NAME, value: $(BASE)}
		      - {name: KEY, value: hunter2}
		      - {name: VLLM_NOVELTY, value: hunter2}
		      - {name: HF_TOKEN, valueFrom: {secretKeyRef: {name: s, key: k}}}
		      volumeMounts: [{name: v, mountPath: /etc/o}]
	EOF
	warns VLLM_NOVELTY
	same "$(cat notes spec.json | grep -c hunter2)" 0
}

@test "a manifest that would not start its server is refused at the line" {
	deployment 'args: [@MODEL@, -tp, $(N)]' | fails "input:6: -tp: "
	deployment 'args: [@MODEL@, --api-key hunter2]' | fails "input:6: '--api-key' and what follows"
	deployment 'args: [@MODEL@, -tp 2]' | fails "input:6: '-tp' and what follows"
	deployment 'command: [sh, -c], args: [vllm serve @MODEL@, -tp, 2]' |
		fails "input:6: sh -c runs only its first argument"
	deployment 'command: [sh, -c], args: [vllm, serve, @MODEL@]' |
		fails "input:6: sh -c runs only its first argument"
	deployment 'args: [@MODEL@, -tp, 4], resources: {limits: {nvidia.com/gpu: 2}}' |
		fails "input:6: the server needs 4 GPUs and is given 2"
	deployment 'args: [@MODEL@]' | sed 's/3/${N}/' | fails "input:3: expected a number of replicas"
	deployment 'args: [@MODEL@]' | sed 's/3/{{ .Values.n }}/' |
		fails "input:3: this is a Helm template"
	deployment 'command: [./start]' | fails "no known program is in the command of main"
	fails "input:1: this YAML has no kind" <<<'tensor-parallel-size: 2'
	{ echo '$ cat a.yaml' && deployment 'args: [@MODEL@]'; } | fails "input:2: this is YAML"
	deployment 'args: [@MODEL@]' | sed '1s/ /\xc2\xa0/' | fails "no-break space"
	refuses 2 absent.yaml aisim-compile --from-launch @absent.yaml
}

@test "what is left out is a warning in the report" {
	{
		deployment 'args: [@MODEL@], envFrom: [{configMapRef: {name: elsewhere}}],
			resources: {limits: {nvidia.com/gpu: 2}}' | tr -d '\t'
		printf -- '---\nkind: HorizontalPodAutoscaler\n'
	} | gives '[3,1]'
	warns elsewhere
	warns "is given 2 GPUs and uses 1"
	aisim-trace <spec.json | aisim-replay | aisim-score --format json | grep -q autoscaler
}

@test "the pods of a wide server count once" {
	gives '[3,16]' <<-'EOF'
		kind: LeaderWorkerSet
		spec:
		  replicas: 3
		  leaderWorkerTemplate:
		    size: 2
		    workerTemplate:
		      spec:
		        containers:
		        - command: [bash, -c]
		          args:
		          - |
		            if [ "$LWS_WORKER_INDEX" != 0 ]; then ray start --block; else
		              vllm serve @MODEL@ -tp $((LWS_GROUP_SIZE * 8))
		            fi
		          resources: {limits: {nvidia.com/gpu: "8"}}
	EOF
	warns_not
	deployment 'command: [sh, -c, "vllm serve @MODEL@ -tp 8 --nnodes 2 -r ${HOSTNAME##*-}"]' \
		StatefulSet | sed 's/replicas: 3/replicas: 6/' | gives '[3,8]'
	deployment 'args: [@MODEL@]' Job | sed s/replicas/parallelism/ | gives '[3,1]'
}

@test "llm-d's labels give servers their roles" {
	both='--kv-transfer-config.kv_connector=NixlConnector, --kv-transfer-config.kv_role=kv_both'

	for role in prefill decode; do
		deployment "args: [@MODEL@, $both]" |
			sed "s,template:,&\n    metadata: {labels: {llm-d.ai/role: $role}},"
		echo ---
	done | gives '[3,1,3,1]'
}

@test "a Dynamo graph gives its roles and its router" {
	gives '[3,1,2,4]' <<-'EOF'
		kind: DynamoGraphDeployment
		spec:
		  envs: [{name: MODEL, value: @MODEL@}]
		  services:
		    Frontend:
		      componentType: frontend
		      replicas: 2
		      envs: [{name: DYN_ROUTER_MODE, value: kv}]
		    Decode:
		      replicas: 2
		      resources: {limits: {gpu: "2"}}
		      multinode: {nodeCount: 2}
		      extraPodSpec:
		        mainContainer:
		          args: [python3 -m dynamo.vllm --model $MODEL --tensor-parallel-size 4]
		    Prefill:
		      replicas: 3
		      extraPodSpec:
		        mainContainer:
		          command: [python3, -m, dynamo.vllm]
		          args: [--model, $(MODEL), --is-prefill-worker]
	EOF
	same "$(jq -r .config.router.policy spec.json)" kv_router
}

@test "Compose services are read with their variables, anchors and files" {
	gives '[1,2]' <<-'EOF'
		services:
		  llm:
		    image: vllm/vllm-openai
		    command: [@MODEL@, --tensor-parallel-size, "2"]
	EOF
	echo 'TP="4" # of each' >.env
	echo 'max-num-seqs: 24' >options.yaml
	TP=8 gives '[3,4,24]' scheduler.max_sequences <<-'EOF'
		x-server: &server
		  image: vllm/vllm-openai:${TAG:-v0.30.0}
		  volumes: [./options.yaml:/o.yaml:ro]
		  command: >
		    --model '@MODEL@' -tp ${TP:-2}
		      --config /o.yaml --port ${PORT}
		services:
		  a: {<<: *server, deploy: {replicas: 2}}
		  b:
		    <<: *server
		    environment: [N=$TP]
		    entrypoint: bash -c
		    command: [vllm serve @MODEL@ -tp $$N --max-num-seqs 24]
		  c: {<<: *server, profiles: [spare]}
		  ui: {image: open-webui}
	EOF
	release_is 0.30.0
	warns "service 'c'"
}

@test "the production stack's values give what its chart would start" {
	gives '[2,4,32,false]' scheduler.max_sequences kv_cache.prefix_caching <<-'EOF'
		servingEngineSpec:
		  modelSpec:
		  - name: qwen
		    repository: vllm/vllm-openai
		    tag: v0.30.0
		    modelURL: @MODEL@
		    replicaCount: 2
		    requestGPU: 4
		    hf_token: hunter2
		    vllmConfig:
		      tensorParallelSize: 4
		      extraArgs: [--max-num-seqs, 32]
	EOF
	release_is 0.30.0
	same "$(jq -r .config.router.policy spec.json)" round_robin
}

@test "a manifest is read as JSON, and from a script's here-document" {
	gives '[1,2]' <<<'{"kind":"Pod","spec":{"containers":[
		{"image":"vllm/vllm-openai","args":["@MODEL@","-tp","2"]}]}}'
	printf 'N=2\nkubectl apply -f - <<EOF\n%s\nEOF\n' "$(deployment 'args: [@MODEL@, -tp, $N]')" |
		gives '[3,2]'
}

@test "7,000 references to as many ConfigMaps are within the bound on work" {
	{
		echo 'kind: Service'
		seq 7000 | sed 's/.*/---\n{kind: ConfigMap, metadata: {name: c&}, data: {V&: &}}/'
		printf -- '---\nkind: Pod\nspec:\n  containers:\n  - envFrom:\n'
		seq 7000 | sed 's/.*/    - configMapRef: {name: c&}/'
		echo '    command: [vllm, serve, @MODEL@, -tp, $(V2), --max-num-seqs, $(V7000)]'
	} | gives '[1,2,7000]' scheduler.max_sequences
}
