#!/usr/bin/env bats
# Fitting kernel tables, the shipped fits, and which fit prices what.

load helpers

COMMON=framework,version,device,op_name,kernel_source
HEADER=$COMMON,gemm_dtype,m,n,k,latency

# gemm_table [SLOWER]: an H200 whose GEMMs take 5 us, their weights at 1000 GB/s
# and their FLOPs at 100 TFLOPS, or SLOWER times that.
gemm_table() {
	echo $HEADER
	awk -v slower="${1:-1}" '
		function row(m, n, k) {
			printf "SGLang,9.9,NVIDIA H200,gemm,mine,bfloat16,%d,%d,%d,%.9f\n", m, n, k,
				slower * (0.005 + 2 * n * k / 1e9 + 2 * m * n * k / 100e9)
		}
		BEGIN {
			for (m = 1; m <= 16384; m *= 4)
				for (n = 1024; n <= 32768; n *= 2)
					for (k = 2048; k <= 16384; k *= 2)
						row(m, n, k)
		}'
}

# module_table OPERATION TOKENS MS: sparse attention with 4 counts of heads, 4 prefixes p and
# 7 batch sizes b. MS is an expression of awk.
module_table() {
	echo "$COMMON,model,kv_cache_dtype,gemm_type,num_heads,batch_size,isl,step,latency"
	awk -v op="$1" -v s="$2" 'BEGIN {
		same = "SGLang,9.9,NVIDIA H200," op ",mine,DeepSeek-V4-Pro,fp8,fp8_block"
		for (q = 16; q <= 128; q *= 2)
			for (p = 128; p <= 65536; p *= 8)
				for (b = 1; b <= 64; b *= 2)
					printf "%s,%d,%d,%d,%d,%.9f\n", same,
						q, b, s, p, ('"$3"')
	}'
}

measured_nvidia_gpus() {
	basename -s .jsonl "$ROOT"/share/fits/*.jsonl | grep -vx b60
}

# first_token [OPTION]...: prints the TTFT of 4096 tokens on Llama-3.1-8B, by its kernels alone.
# It leaves spec.json.
first_token() {
	compile --model Llama-3.1-8B --set "$ALONE" "$@" -o spec.json
	request 4096 1 | aisim-replay --spec spec.json | jq 'select(.type == "result").ttft_ms'
}

@test "a table that follows a law is fitted, and its fit replaces the shipped one" {
	mkdir once twice
	gemm_table | aisim-collect kernels - -o once/mine.jsonl >errors.json
	gemm_table 2 | zstd | aisim-collect kernels - -o twice/mine.jsonl.zst >/dev/null
	holds errors.json 'map(select(.type == "table")) |
		length == 1 and .[0].error.rows == 192 and .[0].error.p90 < 2'

	{ AISIM_PATH=twice first_token && AISIM_PATH=once first_token; } >times.json
	# 128 GEMMs on 4096 rows, and the head on one.
	holds times.json '.[0] - .[1] | near(0.645 + 2 * (6979321856 + 525336576) / 1e9 +
		2 * 4096 * 6979321856 / 100e9; 0.02)'
	holds spec.json '.[0].provenance.aggregated | .timing_source == "measured_fit" and
		(.kernels | map(.fit | split(" ")[1])) == ["9.9", "0.5.14", "0.5.14"]'
}

@test "the error is that of shapes which the fit has not seen" {
	# Each pair of n and k is half or twice as slow, by a rule that no form has.
	gemm_table | awk -F, -v OFS=, 'NR > 1 { $10 *= ($8 * 3 + $9) % 7 % 2 ? 2 : 0.5 } 1' |
		aisim-collect kernels - -o fits.jsonl >errors.json

	holds errors.json 'map(select(.type == "table"))[0].error.median > 35'
	holds fits.jsonl 'map(select(.type == "fit"))[0].unsound'
	AISIM_PATH=. first_token
	holds spec.json '.[0].provenance.aggregated.kernels[0].fit | startswith("sglang 0.5.14")'
}

@test "timings that are mostly launch time are not used, with a note" {
	gemm_table | awk -F, -v OFS=, 'NR > 1 { $10 += 0.1 } 1' >gemm.csv

	run -0 --separate-stderr aisim-collect kernels gemm.csv -o fits.jsonl
	said "the fit of gemm in bfloat16, version 9.9, will not be used"
}

@test "Parquet goes through duckdb, and gives the same fit" {
	command -v duckdb >/dev/null || skip "the duckdb program is not installed"
	gemm_table >gemm.csv
	duckdb -c "COPY (FROM 'gemm.csv') TO 'gemm.parquet'"

	refuses 2 duckdb aisim-collect kernels gemm.parquet -o piped.jsonl
	duckdb -csv -c "FROM 'gemm.parquet'" | aisim-collect kernels - -o piped.jsonl
	aisim-collect kernels gemm.csv -o direct.jsonl
	cmp piped.jsonl direct.jsonl
}

@test "a bad table is refused by file, line and column, and the old fit stays" {
	echo old >fits.jsonl

	gemm_table | sed '5s/[0-9.]*$/fast/' >gemm.csv
	refuses 2 "gemm.csv:5" aisim-collect kernels gemm.csv -o fits.jsonl
	said latency
	gemm_table | sed '7s/,[0-9.]*$//' >gemm.csv
	refuses 2 "gemm.csv:7" aisim-collect kernels gemm.csv -o fits.jsonl
	gemm_table | sed '1s/,k,/,depth,/' >gemm.csv
	refuses 2 "k: the column is missing" aisim-collect kernels gemm.csv -o fits.jsonl
	gemm_table | sed 's/NVIDIA H200/Abacus/' >gemm.csv
	refuses 2 "--hardware" aisim-collect kernels gemm.csv -o fits.jsonl
	gemm_table | sed '9s/NVIDIA H200/NVIDIA L40S/' >gemm.csv
	refuses 2 "two GPUs" aisim-collect kernels gemm.csv -o fits.jsonl
	refuses 2 "would replace the table" aisim-collect kernels gemm.csv -o ./gemm.csv
	same "$(<fits.jsonl)" old
}

@test "rows that are left out are counted" {
	{ gemm_table && echo "SGLang,9.9,NVIDIA H200,gemm,mine,bfloat16,1,8,8,0.01"; } >gemm.csv

	run -0 --separate-stderr aisim-collect kernels gemm.csv -o fits.jsonl
	said "shapes that no served model has"
}

@test "the shipped fits are small, and those of H200 and B200 within 10% and 35%" {
	(($(find "$ROOT/share" -type f -exec cat {} + | wc -c) < 3000000))
	for gpu in h200_sxm b200_sxm; do
		holds "$ROOT/share/fits/$gpu.jsonl" 'map(select(.type == "table" and
			(.table | endswith("_module") | not)).error) |
			length > 20 and all(.median <= 10 and .p90 <= 35)'
	done
}

@test "every usable fit of sparse attention, KDA and Mamba on H200 and B200 is within 12%" {
	for gpu in h200_sxm b200_sxm; do
		holds "$ROOT/share/fits/$gpu.jsonl" 'map(select(.type == "fit" and
			(.unsound | not) and (.kernel | test("_module|^kda|^mamba2|^mhc")))) |
			(map(.kernel) | unique | length) >= 16 and all(.error.median <= 12)'
	done
}

@test "a module's launch time stays out of its fit" {
	module_table dsv4_hca_generation_module 1 '0.5 + b * p / 1e7' >decode.csv
	aisim-collect kernels decode.csv -o fits.jsonl >/dev/null
	holds fits.jsonl '.[-1] | .error.median < 2 and .coefficients[0] + .coefficients[1] <= 0.06'

	# The host takes 1 ms, and each 4096 tokens as long. All 112 rows of 16 tokens are at that
	# floor, as are the 16 of one long sequence. Those of 2, 4, 8 and 16 remain.
	{
		module_table dsv4_hca_context_module 16 1
		module_table dsv4_hca_context_module 4096 b | sed 1d
	} >prefill.csv
	run -0 --separate-stderr aisim-collect kernels prefill.csv -o fits.jsonl
	said "left out 128 of the rows: prefills that were mostly launch time"
	holds fits.jsonl '.[-1].error.rows == 64'
}

@test "what tied scores cost is taken off a module's timings" {
	module_table dsv4_csa_generation_module 1 '0.125 + b / 64' >clean.csv
	module_table dsv4_csa_generation_module 1 '0.125 + b / 64 + (p == 8192) / 4' >tied.csv
	{
		module_table dsv4_csa_topk_calib 1 '(p == 8192) * 0.3125' |
			sed '1s/$/,score_mode/; 2,$s/$/,v2_flat/'
		module_table dsv4_csa_topk_calib 1 '(p == 8192) * 0.0625' |
			sed '1d; s/$/,v2_top_last/'
	} >topk.csv

	aisim-collect kernels clean.csv -o clean.jsonl
	aisim-collect kernels tied.csv topk.csv -o corrected.jsonl
	aisim-collect kernels tied.csv -o tied.jsonl
	cmp clean.jsonl corrected.jsonl
	run -1 cmp clean.jsonl tied.jsonl
}

@test "a module of a model with unknown dimensions is left out, with a note" {
	module_table dsv4_hca_generation_module 1 1 | sed '2,4s/DeepSeek-V4-Pro/Other/' >decode.csv

	run -0 --separate-stderr aisim-collect kernels decode.csv -o fits.jsonl
	said "left out 3 of the rows: sparse attention of a model whose dimensions aisim lacks"
}

@test "hyper-connections are fitted for one site, however many were timed" {
	local same="SGLang,9.9,NVIDIA H200,pre,mine"

	for sites in 1 2; do
		{
			echo "$COMMON,num_tokens,num_sites,hc_mult,hidden_size,latency"
			for n in 1 2 3 4 5 6 7 8; do
				echo "$same,$((n * 512)),$sites,4,4096,$((n * sites))"
			done
		} | aisim-collect kernels - -o $sites.jsonl
	done
	cmp 1.jsonl 2.jsonl
}

@test "the shipped fits are what the fitter makes of the tables" {
	needs_data
	aisim-collect kernels \
		"$AISIM_DATA"/ops/h200_sxm/{nccl,sglang/gdn,vllm/encoder_attention}.csv.zst \
		"$AISIM_DATA"/ops-more/h200_sxm/sglang/{kda,dsv4_csa_{gen,topk}}* \
		--source "$(<"$ROOT/share/fits/SOURCE")" -o fits.jsonl >/dev/null

	holds fits.jsonl 'length > 20'
	run -1 grep -vxFf "$ROOT/share/fits/h200_sxm.jsonl" fits.jsonl
}

@test "a GPU with only a datasheet is scaled from the nearest, and the report says so" {
	sed 's/^device.*//; s/4800/3840/; s/989/791.2/' \
		"$ROOT/share/hardware/h200_sxm.yaml" >slower.yaml
	sed 's/^device.*//' "$ROOT/share/hardware/h200_sxm.yaml" >twin.yaml

	{
		first_token
		first_token --hardware twin.yaml
		first_token --hardware slower.yaml
	} >times.json
	# At 80% of the rates all but each kernel's fixed 10 us takes a quarter longer.
	holds times.json '.[0] == .[1] and .[2] / .[0] > 1.15 and .[2] / .[0] < 1.25'

	predict --hardware slower.yaml
	holds report.json '.[0].metrics.prediction_provenance.aggregated.timing_source ==
		"borrowed_fit"'
	holds report.json '.[0].warnings |
		any(test("borrowed and scaled: gemm in bfloat16, from sglang .* on h[12]00_sxm"))'
}

@test "fitted times are the default, and no faster than the roofline" {
	for gpu in $(measured_nvidia_gpus); do
		{
			first_token --hardware "$gpu" --set engine.database_mode=SOL
			first_token --hardware "$gpu"
		} >times.json
		holds times.json '.[1] / .[0] | . > 1 and . < 3'
		holds spec.json '.[0].provenance.aggregated.timing_source | endswith("_fit")'
	done
}

@test "4-bit weights decode faster than 16-bit ones, whichever fit they borrow" {
	for gpu in $(measured_nvidia_gpus); do
		for type in bfloat16 int4_wo nvfp4; do
			compile --model Llama-3.1-70B --hardware "$gpu" \
				--set engine.gemm_quant_mode=$type --tp 8 --set "$ALONE" |
				jq '.engine.aggregated.cost.tokens.ms[0]'
		done >times.json
		holds times.json "\"$gpu\" and .[1] < .[0] and .[2] < .[0]"
	done
}

@test "sparse attention is measured, and takes what its table says at any prefix" {
	compile --model DeepSeek-V3.2 --tp 8 --set engine.kvcache_quant_mode=bfloat16 \
		--set "$ALONE" -o spec.json
	holds spec.json '.[0].provenance.aggregated.kernels | map(select(.kernel | test("^dsa_"))) |
		length == 2 and all(.source == "measured_fit")'

	# In the H200's table, one of the 61 layers decodes in 0.0689 ms after 256 tokens and in
	# 0.1488 ms after 131,072.
	{ request 256 2 && request 131072 2 100000; } >requests.jsonl
	serve
	holds run.jsonl 'map(.ttst_ms | values) | .[1] - .[0] | near(61 * (0.1488 - 0.0689); 0.25)'
}

@test "the B60 is priced from its own tables, all-reduces included" {
	compile --model Llama-3.1-8B --hardware b60 --backend vllm --tp 2 -o spec.json
	holds spec.json '.[0].provenance.aggregated | .timing_source == "measured_fit" and
		any(.kernels[]; .kernel == "custom_allreduce")'
}

@test "one engine's fallback kernel is not lent to another" {
	compile --model DeepSeek-R1 --hardware a100_sxm --tp 16 -o spec.json
	holds spec.json '.[0].provenance.aggregated.kernels[] |
		select(.kernel == "generation_mla").fit | startswith("sglang")'
}

@test "a prompt longer than any that was measured is warned about" {
	predict --set 'traffic={source: {input_tokens: 100000},
		load: {concurrency: 1}, stop: {requests: 1}}'
	holds report.json '.[0].warnings | any(test("extrapolated"))'
	predict
	holds report.json '.[0].warnings == []'
}

@test "the manual's table of errors is that of the shipped fits" {
	"$ROOT/scripts/fit-errors" "$ROOT"/share/fits/*.jsonl >table

	(($(wc -l <table) > 30))
	run -1 grep -vxFf "$ROOT/docs/internals/kernels.md" table
}
