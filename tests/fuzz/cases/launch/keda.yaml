kind: LeaderWorkerSet
metadata: {name: chat}
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 1
    workerTemplate:
      spec:
        containers:
        - command: [python3, -m, sglang.launch_server, --model-path, Qwen/Qwen3-8B,
                    --speculative-algorithm, NGRAM, --speculative-num-draft-tokens, 4]
---
kind: ScaledObject
spec:
  scaleTargetRef: {kind: LeaderWorkerSet, name: chat}
  minReplicaCount: 1
  maxReplicaCount: 4
  pollingInterval: 15
  cooldownPeriod: 300
  advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}}
  triggers:
  - {type: prometheus, metadata: {query: 'sum(sglang:num_queue_reqs)', threshold: 5}}
