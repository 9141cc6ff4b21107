#!/usr/bin/env bats
# --from-launch on whole scripts: their own variables, control flow, containers and Slurm.
# shellcheck disable=SC2016,SC2154 # the scripts' variables are text here; bats sets stderr

load helpers
load manifests

@test "a script's own variables are read, and the caller's are not" {
	gives '[1,2]' <<<$'N=2\nvllm serve @MODEL@ --tensor-parallel-size $N'
	N=8 gives '[1,2]' <<<'vllm serve @MODEL@ -tp ${N:-2}'
	N=8 fails "input:2: -tp: " <<<$'\nvllm serve @MODEL@ -tp $N'
	gives '[1,4,24]' scheduler.max_sequences <<-'EOF'
		set -euo pipefail
		: "${GPUS:=8}"
		export FOLDER=/models/@MODEL@ TOKEN=$(cat token)
		readonly TP=$((GPUS / (1 + 1))) SEQS=${1:-3}
		args=(
			--tensor-parallel-size "$TP" # a comment
			--api-key "$TOKEN"
		)
		args+=(--max-num-seqs $((SEQS * GPUS)))
		MORE="--port ${PORT} --host $(hostname -i)"
		exec vllm serve "${FOLDER#/*/}" "${args[@]}" $MORE ${EAGER:+--enforce-eager} "$@"
	EOF
	warns_not
}

@test "the shell's words are those that bash makes" {
	while read -r script; do
		expected=$(bash -c "$script"'; echo $((N))')
		gives "[1,1,$expected]" scheduler.max_sequences \
			<<<"$script; vllm serve @MODEL@ --max-num-seqs \$N"
	done <<-'EOF'
		N=$((2 + 3 * 4 - 10 / 3 % 2))
		N=$((20 - 5 - -3))
		a=(5 6 7); i=1; N=${a[i+1]}${#a[@]}
		N=1; N+=2; (N=9)
		N=3; N=4 true
		A=; N=${A-4}${A:-5}${B-6}${A+7}
		A=x-1-23; N=${A##*-}
		N=1; for i in 1 2 3; do ((N += i)); done
		N=0; for ((i = 0; i < 4; i++)); do N=$((N + i)); done
		N=0; for i in {2..4} $(seq 2); do let N=N+i; done
		f() { N=$2; shift; N=$N$#; }; f 1 2 3
		A=b; case $A in a) N=1 ;; b | c) N=2 ;; *) N=3 ;; esac
		A=5; if [ $A -lt 5 ]; then N=1; elif [[ $A == 5 && -z $B ]]; then N=2; else N=3; fi
		N=1; [ -n "$B" ] && N=2 || N=3
		N=7; while [[ $# -gt 0 ]]; do N=$1; shift; done
		N=2; f() { local N=5; M=$N; }; f; N=$N$M
		N=2; unset N; N=${N:-8}
	EOF
}

@test "a script with CRLF line ends is read, in a file or inline" {
	printf '#!/bin/bash\r\nN=2\r\nvllm serve %s \\\r\n  -tp $N\r\n' "$MODEL" >crlf.sh
	tr -d '\n' <crlf.sh | gives '[1,2]'
	gives '[1,2]' <crlf.sh
	aisim-compile --hardware h100_sxm --from-launch "$(<crlf.sh)" | cmp - spec.json
}

@test "what cannot be known is an error at its line, if it matters" {
	fails "input:3: -tp: " <<<$'N=$(nproc)\nvllm serve @MODEL@ \\\n -tp $N'
	fails "input:2: -tp: " <<<$'N=1; if [ -f big ]; then N=2; fi\nvllm serve @MODEL@ -tp $N'
	fails "input:4: which server starts depends on a condition" <<-'EOF'
		if nvidia-smi; then
			vllm serve @MODEL@
		else
			vllm serve @MODEL@
		fi
	EOF
	gives '[1,1]' <<<$'source settings.env\nvllm serve @MODEL@ -tp ${N:-1}'
	warns settings.env
}

@test "nothing starts after exec or exit" {
	server='vllm serve @MODEL@'

	gives '[1,2]' <<<"if [ \${N:-2} = 2 ]; then exec $server -tp 2; fi; $server"
	gives '[1,2]' <<<"[ -n \"\$TOKEN\" ] || exit 1; $server -tp 2; exit; $server"
	gives '[2,1]' <<<"(exec $server) & exec $server"
	gives '[2,1]' <<<"case \$1 in a) exec $server ;; b) exec $server ;; esac"
	fails "which server starts" <<<"if [ -f big ]; then exec $server; fi; $server"
}

@test "a line that starts with a flag is never a command" {
	fails "input:2: '--api-key' starts a command" <<<$'vllm serve @MODEL@\n  --api-key=hunter2'
	[[ $stderr != *hunter2* ]]
}

@test "a loop that starts servers side by side gives replicas" {
	gives '[4,2]' <<-'EOF'
		start() {
			CUDA_VISIBLE_DEVICES=$(($1 * 2)),$(($1 * 2 + 1)) \
				vllm serve @MODEL@ -tp 2 --port $((8000 + $1))
		}
		unused() { vllm serve @MODEL@; }
		for i in $(seq 0 3); do start $i >log 2>&1 & done
		wait
	EOF
	for loop in 'for i in 1 2; do X; done' 'for i in $HOSTS; do X & done' \
		'while true; do X & done' 'for i in 1 2; do X & sleep 9; kill $!; done'; do
		fails "loops are not followed" <<<"${loop/X/vllm serve @MODEL@}"
	done
}

@test "containers bring their image's release, their variables and their files" {
	gives '[1,1]' <<<'docker run $MORE --gpus all vllm/vllm-openai:v0.17.0 @MODEL@'
	release_is 0.17.0
	echo 'tensor-parallel-size: 4' >options.yaml
	gives '[1,4]' <<<'sudo docker run -d -v .:/conf --name x vllm/vllm-openai @MODEL@ \
		--config /conf/options.yaml'
	gives '[1,2]' <<<'N=8; docker run --rm -it -e N=2 --ipc=host lmsysorg/sglang:v0.5.19 \
		bash -lc '\''sglang serve --model @MODEL@ --tp $N'\'
	release_is 0.5.19
	gives '[1,2]' <<<'apptainer run --nv -B /a vllm-openai_v0.30.0.sif @MODEL@ -tp 2'
	gives '[1,2]' <<<'singularity exec --nv docker://vllm/vllm-openai:v0.30.0 vllm serve @MODEL@ -tp 2'
	release_is 0.30.0
	gives '[1,2]' <<<'python3 -m dynamo.vllm --model @MODEL@ --tensor-parallel-size 2'
}

@test "Slurm's tasks are replicas, or the nodes of one server" {
	job=$'#!/bin/bash\n#SBATCH -N 4\n#SBATCH --gres=gpu:h100:4 # each\n'
	server='sglang serve --model @MODEL@'

	gives '[1,4]' <<<"$job$server --tp \$SLURM_GPUS_ON_NODE"
	gives '[4,4]' <<<"${job}srun -l $server --tp 4"
	gives '[1,4]' <<<"${job}srun -N1 -n 1 -w \$node $server --tp 4"
	gives '[2,8]' <<<"${job}srun bash -c '$server --tp 8 --nnodes 2 --node-rank \$SLURM_NODEID'"
	gives '[1,8]' <<<"${job}for i in 0 1; do
		srun --nodes=1 --ntasks=1 $server --tp 8 --nnodes 2 --node-rank \$i &
		done"
	gives '[1,8]' <<<"${job}srun ray start & srun -N1 vllm serve @MODEL@ -tp 8"
	gives '[1,8]' <<<"${job}srun -N 2 --ntasks-per-node 4 trtllm-llmapi-launch \
		trtllm-serve @MODEL@ --tp_size 8"
}

@test "a script that never ends is refused" {
	fails "nested over 100 deep" <<<'f() { f; }; f'
	fails "too long once" <<<'A=x; for i in {1..99}; do A=$A$A; done'
	fails "nested over 16 deep" <<<$'cat >a.sh <<EOF\nbash a.sh\nEOF\nbash a.sh'
}

@test "30,000 variables are within the bound on work, and each keeps its value" {
	# Looked up one by one, they would take over 450 million comparisons.
	{
		seq 30000 | sed 's/.*/V&=&/'
		echo '(V2=8); V30000=4'
		echo 'vllm serve @MODEL@ -tp $V2 --max-num-seqs $V30000 --max-model-len $V29999'
	} | gives '[1,2,4]' scheduler.max_sequences
	same "$(jq .config.engine.context_length spec.json)" 29999
}

@test "a copy of an image names its release, and any other pinned image warns" {
	gives '[1,1]' <<<'docker run my.registry:5000/ml/vllm-openai:v0.30.0 @MODEL@'
	release_is 0.30.0
	for image in vllm/vllm-openai@sha256:12ab lmcache/vllm-openai:v0.3.9 nvidia/vllm:25.09; do
		gives '[1,1]' <<<"docker run $image vllm serve @MODEL@"
		warns "the release of $image"
		read_file input --set engine.backend_version=0.30.0
		warns_not
	done
	gives '[1,1]' <<<'docker run vllm/vllm-openai:latest @MODEL@'
	warns_not
}

@test "a server is refused if it sees fewer GPUs than it needs" {
	for start in 'CUDA_VISIBLE_DEVICES=0,1' 'export CUDA_VISIBLE_DEVICES=2,3;' \
		'docker run --gpus 2 x' "docker run --gpus '\"device=0,1\"' x"; do
		fails "needs 4 GPUs and is given 2" <<<"$start vllm serve @MODEL@ -tp 4"
		gives '[1,2]' <<<"$start vllm serve @MODEL@ -tp 2"
	done
	gives '[1,4]' <<<'CUDA_VISIBLE_DEVICES=$GPUS vllm serve @MODEL@ -tp 4'
	gives '[1,4]' <<<'CUDA_VISIBLE_DEVICES=0,1 vllm serve @MODEL@ -tp 4 --nnodes 2'
}

@test "servers that run one after the other are not replicas" {
	fails "earlier one is stopped" <<<'vllm serve @MODEL@ & pkill vllm; vllm serve @MODEL@'
	fails "earlier one is stopped" <<<'docker run -d vllm/vllm-openai @MODEL@
		sudo docker stop a; docker run -d vllm/vllm-openai @MODEL@'
	gives '[2,1]' <<<'pkill vllm; vllm serve @MODEL@ & kill -0 $!; vllm serve @MODEL@ & kill $!'
}

@test "pasted text, a Dockerfile and a systemd unit are named as the cause" {
	fails "typographic dash" <<<'vllm serve @MODEL@ —tensor-parallel-size 2'
	fails "no-break space" <<<$'vllm serve @MODEL@ -tp\xc2\xa02'
	fails "Markdown is not read" <<<$'```bash\nvllm serve @MODEL@\n```'
	fails "a Dockerfile is not read" <<<$'FROM vllm/vllm-openai\nCMD ["@MODEL@"]'
	fails "a systemd unit is not read" <<<$'[Service]\nExecStart=/bin/vllm serve @MODEL@'
}

@test "Dynamo's variables stand for its flags, which go over them" {
	worker='DYN_TRTLLM_TENSOR_PARALLEL_SIZE=2 python3 -m dynamo.trtllm --model @MODEL@'

	gives '[1,2]' <<<"$worker"
	gives '[1,4]' <<<"$worker --tensor-parallel-size 4"
	gives '[1,1,1,2]' <<<'DYN_VLLM_DISAGGREGATION_MODE=prefill \
		python -m dynamo.vllm --model @MODEL@ &
		python -m dynamo.vllm --model @MODEL@ -tp 2'
}

@test "SGLang without images warns that its tower may stay loaded" {
	gives '[1,1]' <<<'sglang serve Qwen/Qwen3-VL-8B-Instruct --disable-multimodal'
	warns --disable-multimodal
	grep -q "loads the vision tower" notes
}

@test "a command is found in sbatch --wrap and in tmux's keys" {
	gives '[1,2]' <<<'sbatch --wrap "vllm serve @MODEL@ -tp 2" -p gpu'
	gives '[1,2]' <<<'sbatch --wrap="vllm serve @MODEL@ -tp 2"'
	gives '[1,2]' <<<'tmux send-keys -t a "vllm serve @MODEL@ -tp 2" C-m'
}

@test "a benchmark client that is not read is a warning" {
	gives '[1,1]' <<<'vllm serve @MODEL@ &
		python benchmarks/benchmark_serving.py --request-rate 3'
	warns "the traffic of benchmark_serving.py"
	gives '[1,1]' <<<'uv pip install aiperf; vllm serve @MODEL@'
	warns_not
}
