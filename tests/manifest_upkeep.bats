#!/usr/bin/env bats
# Manifests as they stand in a cluster: their GPUs, probes and autoscalers, and searches from them.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load manifests

servers() {
	cat <<-END
		kind: Deployment
		metadata: {name: chat}
		spec:
		  replicas: 3
		  template:
		    spec:
		      nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
		      terminationGracePeriodSeconds: 120
		      containers:
		      - image: vllm/vllm-openai:v0.30.0
		        args: [$MODEL, -tp=2, --max-num-seqs=64]
		        readinessProbe: {periodSeconds: 5}
	END
}

# scaled_by QUERY: reads the servers with a ScaledObject, which is in a file of its own.
scaled_by() {
	servers >servers.yaml
	jq -n --arg query "$1" '{kind: "ScaledObject", spec: {scaleTargetRef: {name: "chat"},
		minReplicaCount: 0, triggers: [{metadata: {$query, threshold: "7"}}]}}' >keda.json
	read_file servers.yaml --from-launch @keda.json
}

@test "a pod gives its GPU and its probe, and the user's keys stay" {
	servers >servers.yaml
	aisim-compile --from-launch @servers.yaml --from-launch vllm-router \
		--set router.retries=1 >spec.json
	holds spec.json '.[0].config | .engine.hardware == "h100_sxm" and .router.retries == 1 and
		.router.health_check == {interval_seconds: 5, failures: 3}'
	aisim-compile --from-launch @servers.yaml --hardware h200_sxm >spec.json
	holds spec.json '.[0].config.engine.hardware == "h200_sxm"'
	sed -i 's/nvidia.com.*HBM3/cloud.google.com\/gke-accelerator: nvidia-h200-141gb/' servers.yaml
	aisim-compile --from-launch @servers.yaml | cmp - spec.json
	sed -i s/h200-141gb/z9/ servers.yaml
	refuses 2 "engine.hardware: missing" aisim-compile --from-launch @servers.yaml
	said nvidia-z9
}

@test "a HorizontalPodAutoscaler is the autoscaler of what it names" {
	cat <(servers) - >all.yaml <<-END
		---
		kind: HorizontalPodAutoscaler
		spec:
		  scaleTargetRef: {kind: Deployment, name: chat}
		  minReplicas: 2
		  maxReplicas: 9
		  metrics:
		  - {type: Resource, resource: {name: cpu, target: {averageUtilization: 60}}}
		  - pods: {metric: {name: vllm_kv_cache_usage_perc}, target: {averageValue: 700m}}
		  behavior:
		    scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}
		    scaleDown: {selectPolicy: Disabled}
	END
	read_file all.yaml
	holds spec.json '.[0].engine.autoscaler | .grace_seconds == 120 and (.aggregated |
		[.min_replicas, .max_replicas] == [2, 9] and
		.metrics == [{metric: "kv_cache_usage", target: 0.7}] and
		(.behavior | .scale_up == {window_seconds: 0, period_seconds: 60, pods: 1, percent: "none"}
			and [.scale_down | .pods, .percent] == ["none", "none"]))'
	warns "a metric of the autoscaler is left out"

	sed -i 's/Deployment, name: chat/Deployment, name: other/' all.yaml
	read_file all.yaml
	holds spec.json '.[0].engine.autoscaler == null'
	warns "an autoscaler is left out"
}

@test "a trigger of KEDA is read from its query, or left out" {
	while read -r metric query; do
		scaled_by "$query"
		same "$(jq -r .config.autoscaler.metric spec.json)" "$metric"
	done <<-'END'
		null histogram_quantile(0.9, rate(vllm:time_to_first_token_seconds_bucket[1m]))
		null sum(vllm:num_requests_waiting) / sum(vllm:num_requests_running)
		null sum(vllm:request_success_total)
		queued_requests vllm:num_requests_waiting{model="a/b-c"}
		concurrent_requests sum(vllm:num_requests_running) + sum(vllm:num_requests_waiting)
		request_rate sum(rate(vllm:request_success_total[2m]))
		kv_cache_usage avg(vllm:gpu_cache_usage_perc) * 100
	END
	holds spec.json '.[0].config.autoscaler | .target == 0.07 and .max_replicas == 100'
	warns "scaling to 0"
	warns "the mean of a worker"
	refuses 2 "but no server" aisim-compile --from-launch @keda.json
}

@test "the production stack's keda has the chart's trigger" {
	gives '[2,1]' <<-END
		servingEngineSpec:
		  modelSpec:
		  - {name: a, modelURL: @MODEL@, replicaCount: 2, keda: {enabled: true, maxReplicaCount: 5}}
	END
	holds spec.json '.[0].config.autoscaler |
		[.metric, .target, .max_replicas] == ["queued_requests", 5, 5]'
}

@test "a router's attempts and Dynamo's migrations are retries" {
	while read -r retries router; do
		aisim-compile --hardware h100_sxm --from-launch "vllm serve $MODEL" \
			--from-launch "$router" >spec.json
		same "$(jq .engine.router.retries spec.json)" "$retries"
	done <<-END
		2 vllm-router --retry-max-retries 3
		0 vllm-router --retry-max-retries 3 --disable-retries
		3 python -m dynamo.frontend --migration-limit 3
	END
}

@test "written autoscalers, retries and probes read back the same" {
	local given=(--model "$MODEL" --hardware h100_sxm --set autoscaler.startup_seconds=90)
	local keys=(--set 'router={retries: 2, health_check: {failures: 5}}'
		--set 'autoscaler={grace_seconds: 60, max_replicas: 6,
		behavior: {scale_up: {takes_least: true}},
		other_metrics: [{metric: queue}, {metric: running}, {metric: kv_usage}, {metric: rps},
		{metric: gpu_utilization}]}')
	local split=(--set engine.mode=disaggregated --set 'engine.workers={prefill: {}, decode: {}}')

	for backend in vllm sglang trtllm; do
		[ $backend = sglang ] && mode=("${split[@]}") || mode=()
		aisim-compile "${keys[@]}" "${given[@]}" "${mode[@]}" --backend $backend \
			--emit config >run.yaml
		aisim-compile run.yaml --emit kubernetes >$backend.yaml
		aisim-compile "${given[@]}" --from-launch @$backend.yaml |
			jq '.engine | .router, .autoscaler' |
			diff - <(aisim-compile run.yaml | jq '.engine | .router, .autoscaler')
	done
	grep -q -- --enable-metrics sglang.yaml
	aisim-compile run.yaml --set 'autoscaler={policy: planner}' --emit kubernetes >planner.yaml
	grep -q "autoscaler is not written" planner.yaml
	aisim-compile run.yaml --emit launch | grep -q "has no autoscaler"
}

search() {
	cat >search.yaml <<-END
		traffic: {source: {}, load: {type: poisson, requests_per_second: 2}, stop: {requests: 20}}
		evaluation: {sla: {ttft_ms: 500, attainment: 0.9}}
		optimization: {target: min_gpus, constraints: {max_candidate_gpus: 2}}
		optimizer: {algorithm: exhaustive}
	END
	aisim-compile search.yaml "$@" | jq -c 'select(.config)' >specs.jsonl
}

@test "a search from a manifest keeps its flags, frees its layout, and shows it as today's" {
	servers >servers.yaml
	search --from-launch @servers.yaml
	holds specs.jsonl '(.[0] | .search.compared == "servers.yaml" and
			.engine.aggregated.replicas == 3) and
		(.[1:] | map(.engine.aggregated | [.replicas, .gpus]) | unique) == [[1, 1], [1, 2], [2, 1]] and
		all(.[].config.engine; .backend_version == "0.30.0" and
			.workers.aggregated.scheduler.max_sequences == 64)'

	echo 'engine: {hardware: {choices: [h200_sxm]}, backend: sglang}' >>search.yaml
	aisim-compile search.yaml --from-launch @servers.yaml | jq -c 'select(.config)' >specs.jsonl
	holds specs.jsonl 'map(.config.engine | [.hardware, .backend]) |
		.[0] == ["h100_sxm", "vllm"] and (.[1:] | unique) == [["h200_sxm", "sglang"]]'
}

@test "optimization.compare takes a manifest or a script" {
	servers >servers.yaml
	echo "vllm serve $MODEL -tp 4" >serve.sh
	search --model "$MODEL" --hardware h200_sxm --set 'optimization.compare=[servers.yaml, serve.sh]'
	holds specs.jsonl '.[:2] | map([.config.engine.hardware, .engine.aggregated.gpus]) ==
		[["h100_sxm", 2], ["h200_sxm", 4]]'
}
