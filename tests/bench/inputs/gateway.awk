# A gateway's log, in the format csv, jsonl or otlp. It has ten requests a second, out of
# order by a few seconds, and 1% of them fail.

function attribute(key, kind, value) {
	return "{\"key\":\"gen_ai." key "\",\"value\":{\"" kind "Value\":" value "}}"
}

# OpenTelemetry exports spans in batches, here of 100.
function print_span(i, ms, prompt, reply) {
	printf "%s", i % 100 ? "," : "{\"resourceSpans\":[{\"scopeSpans\":[{\"spans\":["
	printf "{\"traceId\":\"%032x\",\"spanId\":\"%016x\",\"name\":\"chat\",\"status\":{\"code\":%d}," \
		"\"startTimeUnixNano\":\"17%011d000000\",\"endTimeUnixNano\":\"17%011d000000\"," \
		"\"attributes\":[%s,%s,%s]}", i + 1, i + 1, i % 100 ? 1 : 2, ms, ms + 20 * reply,
		attribute("request.model", "string", "\"chat\""),
		attribute("usage.input_tokens", "int", prompt), attribute("usage.output_tokens", "int", reply)
	if (i % 100 == 99 || i == rows - 1)
		print "]}]}]}"
}

BEGIN {
	srand(1) # mawk would take the time
	time = "2026-03-%02dT%02d:%02d:%06.3fZ"
	row["csv"] = time ",chat,%d,%d,%d,%d,%.1f,%.1f\n"
	row["jsonl"] = "{\"ts\":\"" time "\",\"model\":\"chat\",\"status\":%d," \
		"\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d," \
		"\"prompt_tokens_details\":{\"cached_tokens\":%d}},\"ttft_ms\":%.1f,\"latency_ms\":%.1f}\n"
	if (format == "csv")
		print "ts,model,status,prompt_tokens,completion_tokens,cached_tokens,ttft_ms,latency_ms"
	for (i = 0; i < rows; i++) {
		ms = 100 * i + int(5000 * rand())
		prompt = 100 + int(3000 * rand())
		reply = 1 + int(500 * rand())
		if (format == "otlp")
			print_span(i, ms, prompt, reply)
		else
			printf row[format], 1 + ms / 86400000, ms / 3600000 % 24, ms / 60000 % 60, ms % 60000 / 1000,
				i % 100 ? 200 : 429, prompt, reply, prompt / 2, prompt / 9, prompt / 9 + 20 * reply
	}
}
