kind: Deployment
metadata: {name: chat}
spec:
  replicas: 2
  template:
    spec:
      terminationGracePeriodSeconds: 60
      containers:
      - image: vllm/vllm-openai:v0.30.0
        args: [Qwen/Qwen3-8B, --tensor-parallel-size, 1, --max-num-seqs, 64, --kv-offloading-size, 8]
        resources: {limits: {cpu: 8, nvidia.com/gpu: 1}}
        readinessProbe: {periodSeconds: 5, failureThreshold: 2, initialDelaySeconds: 30}
---
kind: HorizontalPodAutoscaler
spec:
  scaleTargetRef: {kind: Deployment, name: chat}
  minReplicas: 1
  maxReplicas: 4
  metrics:
  - pods: {metric: {name: vllm_num_requests_running}, target: {averageValue: 8}}
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 10
      tolerance: 0.1
      policies: [{type: Pods, value: 1, periodSeconds: 60}, {type: Percent, value: 50, periodSeconds: 30}]
