kind: Pod
spec:
  containers:
  - image: vllm/vllm-openai:v0.30.0
    env: [{name: N, value: "2"}]
    args: [Qwen/Qwen3-8B, -tp, $(N)]
---
services: {a: {image: vllm/vllm-openai:v0.30.0, command: "Qwen/Qwen3-8B -tp ${N:-2}"}}
