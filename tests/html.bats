#!/usr/bin/env bats
# aisim-score's HTML, in a browser.

load helpers
load pages

DETAIL='distribution-ttft distribution-tpot distribution-itl distribution-longest_itl'
DETAIL+=' distribution-e2e_latency stages queue kv'

# browse [SCRIPT]: opens page.html, where no name resolves, and fails if the console gets a
# message. The script runs last, and what it returns is printed.
browse() {
	cat page.html - >probe.html <<END
<script>{
const all = (query) => [...document.querySelectorAll(query)];
const charts = () => all("figure").filter((f) => f.querySelector("path, rect"))
	.map((f) => f.dataset.chart).join(" ");
document.body.textContent = "\\nsaw " + (() => { ${1:-return charts()} })() + "\\n";
}</script>
END
	HOME=$PWD timeout 60 chromium --headless --no-sandbox --disable-gpu \
		--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
		--enable-logging=stderr --dump-dom "file://$PWD/probe.html" 2>log >dom
	if grep CONSOLE log >&2; then return 1; fi
	sed -n 's/^saw //p' dom
}

needs_browser() {
	command -v chromium >/dev/null || skip "chromium is not installed"
}

@test "one run has its charts, and an error on the page would be noticed" {
	needs_browser
	aisim-score "$ROOT/tests/stored/report.jsonl" --format html -o page.html
	# This report has no longest gaps, and so no chart of them.
	same "$(browse)" "${DETAIL/ distribution-longest_itl/}"

	sed -i 's/^buildPage(.*/&missing();/' page.html
	run -1 browse
	[[ $output == *"missing is not defined"* ]]
}

@test "a sweep's table sorts, a click selects a run, and a point has a tooltip" {
	needs_browser
	sweep --format html -o page.html

	same "$(browse "const first = charts();
		all('.runs th button')[0].click();
		all('.runs th button')[0].click();
		all('.runs tbody tr')[0].click();
		const ring = document.querySelector('.ring'), {x, y} = ring.getBoundingClientRect();
		ring.dispatchEvent(new MouseEvent('mousemove',
			{clientX: x + 7, clientY: y + 7, bubbles: true}));
		return [first, all('.runs td:first-child').map((cell) => cell.textContent).join(''),
			all('[data-chart=kv] figcaption')[0].textContent,
			all('#tooltip')[0].textContent.slice(0, 2)]")" \
		"trade-off load-ttft load-tpot $DETAIL,4321,KV use of #4 over time,#4"
}

@test "a comparison shows a failed run as failed, and an awkward label as text" {
	needs_browser
	label="$AWKWARD <!--<script>"
	charts='trade-off load-ttft load-tpot distribution-ttft'
	failed='concurrency=32 4 (failed) broken measured - - -'
	{ comparison && row "$label" measured 32 11 1 1 '.rank = 5'; } | show html >page.html

	same "$(browse "return [charts(), all('tr.failed')[1].innerText.replace(/\\s+/g, ' '),
		all('b').length, btoa(all('.runs tbody tr')[4].cells[2].textContent)]")" \
		"$charts,$failed,0,$(printf %s "$label" | base64 -w 0)"
}

@test "a failure is marked on each chart over time, and one without figures is left out" {
	needs_browser
	outage | show html >page.html

	same "$(browse "const load = all('[data-chart=course-load]')[0];
		const [band, canvas] = [load.querySelector('rect'), load.querySelector('svg')];
		return [charts().match(/course-\w+/g).join(' '),
			all('svg text').filter((text) => text.textContent === '1 lost').length,
			Math.round((canvas.clientWidth - 76) / band.width.baseVal.value)]")" \
		"course-load course-replicas course-ttft,3,4"
}

@test "a decision comes first, its background is folded, and a scenario's name stays text" {
	needs_browser
	compile --set 'traffic={source: {input_tokens: 64, output_tokens: 8},
		load: {type: poisson, requests_per_second: 5}, stop: {requests: 50}}' \
		--set 'evaluation.sla={ttft_ms: 500}' \
		--set 'scenarios={"<b>x</script>": {traffic.scale.rate: 2}}' |
		aisim-trace | aisim-replay | aisim-score --format html -o page.html

	same "$(browse "const headings = all('h2').map((heading) => heading.textContent);
		return [headings[0], headings.at(-1), all('tr.holds td')[0].textContent,
			all('summary h2').some((heading) => heading.textContent === 'To rerun it'),
			all('details[open]').length]" | sed 's/&lt;/</g; s/&gt;/>/g')" \
		"Why,What to measure first,<b>x</script>,true,0"
}

@test "the page names no other file or host" {
	sweep --format html -o page.html

	same "$(grep -oE '(src|href)="[^"]*"|url\(|@import|https?://[^"]*' page.html |
		paste -sd ' ')" \
		'href="data:," http://www.w3.org/2000/svg'
}

@test "a template in AISIM_PATH takes the place of ours, and a missing one is named" {
	mkdir templates
	predict
	echo 'main { color: teal }' >templates/report.css
	AISIM_PATH=$PWD aisim-score report.json --format html -o page.html
	grep -q teal page.html

	echo '{{lost.js}}' >templates/report.html
	AISIM_PATH=$PWD refuses 1 "cannot find templates/lost.js" \
		aisim-score report.json --format html
}
