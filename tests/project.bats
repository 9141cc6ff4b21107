#!/usr/bin/env bats
# The manual.

load helpers

@test "the reference page is what the field table says" {
	aisim-compile --list keys | diff - "$ROOT/docs/reference/keys.md"
}

@test "the README shows what the demo prints" {
	aisim-compile "$ROOT/share/examples/qwen3-vl.yaml" | aisim-trace | aisim-replay |
		aisim-score --format table >demo

	sed -n '/^Qwen.* on 1 x /,/^```/p' "$ROOT/README.md" | sed '$d' | diff - demo
}

@test "the reference has a shared table once, and the other sections link to it" {
	aisim-compile --list keys >keys.md

	same "$(grep -c '^| .service_ms. ' keys.md)" 1
	grep '^| .decode. .*(#engineworkersaggregated)' keys.md
	same "$(grep -c '(#engineworkersaggregatedfrontendstages)' keys.md)" 1
}

# prints_as_shown PAGE: its commands run, and print what it shows.
prints_as_shown() {
	"$ROOT/scripts/run-examples" "$1" >fresh.md
	diff "$1" fresh.md
}

@test "the tutorial runs with only the programs and a shell's tools, and prints what it shows" {
	[ -z "${ASAN_OPTIONS:-}" ] || skip "its searches take too long under the sanitizer"
	mkdir bin
	for tool in bash cat grep mkdir mktemp rm sed diff aisim-{compile,trace,replay,score}; do
		ln -s "$(command -v "$tool")" bin
	done

	(PATH=$PWD/bin && prints_as_shown "$ROOT/docs/tutorial.md")
}

@test "every command of the guides and the cookbook runs, and prints what its page shows" {
	[ -z "${ASAN_OPTIONS:-}" ] || skip "its searches take too long under the sanitizer"
	for page in "$ROOT"/docs/guides/*.md; do
		echo "$page"
		prints_as_shown "$page"
	done
}

@test "the manual names every key of a result and every metric's family" {
	{
		request 2 30 0 '"session_id":1,"request_id":1'
		request 3 30
		request 999 1
	} >requests.jsonl
	deploy kv_cache.capacity.blocks=58 host_loop=true
	serve
	for example in vllm disaggregated encoder-pool encoder-prefill-decode; do
		aisim-compile "$ROOT/share/examples/$example.yaml" --set router.policy=cache_aware |
			aisim-trace | aisim-replay
	done >>run.jsonl

	{
		jq -r 'keys[]' run.jsonl
		aisim-score run.jsonl | jq -r 'keys[],
			(.metrics | keys[] | sub("^(mean|min|max|median|p[0-9]+|std)_"; ""))'
	} | sort -u >keys
	while read -r key; do
		grep -qE "\`(mean_)?$key\`" "$ROOT"/docs/reference/{stream,metrics}.md || echo "$key"
	done <keys >missing
	same "$(<missing)" ""
}

# prose PAGE: without its fenced code.
prose() {
	awk '/^ *```/ { fenced = !fenced; next } !fenced' "$1"
}

# anchors PAGE: of its headings, as GitHub makes them.
anchors() {
	prose "$1" | sed -En 's/^#+ +//p' | LC_ALL=C tr 'A-Z ' a-z- | LC_ALL=C tr -cd 'a-z0-9_\n-' |
		awk '{ print seen[$0]++ ? $0 "-" seen[$0] - 1 : $0 }'
}

# leads_to FILE LINK: whether the file exists, and has the link's heading if it names one.
leads_to() {
	[ -e "$1" ] && { [[ $2 != *'#'* ]] || grep -qxF -e "${2#*#}" <(anchors "$1"); }
}

# broken_links PAGE...: prints those that lead to no file or no heading.
broken_links() {
	local page link file

	for page; do
		while read -r link; do
			file=${page%/*}/${link%%#*}
			[[ $link != '#'* ]] || file=$page
			leads_to "$file" "$link" || echo "${page##*/}: $link"
		done < <(prose "$page" | grep -oE '\]\([^) ]+' | cut -c3- | grep -vE '^[a-z]+:')
	done
}

@test "every relative link of the manual leads to a file, and to its heading" {
	printf '%s\n' "# It's here" '[a](#its-here) [b](#gone) [c](gone.md)' \
		'[d](page.md#its-here) [e](https://example.org)' >page.md
	same "$(broken_links ./page.md)" $'page.md: #gone\npage.md: gone.md'

	same "$(broken_links "$ROOT"/*.md "$ROOT"/docs/{,*/}*.md)" ""
}

@test "every page that the code names exists, and the index lists every page" {
	local page

	cd "$ROOT"
	same "$(grep -rhoE 'docs/[a-z/-]+\.md' --exclude-dir=stored \
		cmd docs lib packaging scripts share tests |
		sort -u | while read -r page; do [ -e "$page" ] || echo "$page"; done)" ""
	same "$(for page in docs/*/*.md; do
		grep -qF "(${page#docs/})" docs/README.md || echo "$page"
	done)" ""
}

@test "the paths and functions that the architecture page names exist" {
	local page=$ROOT/docs/internals/architecture.md name

	# Capitals stand for a name of the reader's.
	grep -oE '`(cmd|docs|lib|packaging|scripts|share|tests)(/[a-z0-9_./-]*)?[` ]' "$page" |
		tr -d '` ' >paths
	grep -oE '`((struct|enum) [a-z_]+`|[a-z_]+\()' "$page" | tr -d '`(' >names
	[ -s paths ]
	[ -s names ]
	{
		while read -r name; do [ -e "$ROOT/$name" ] || echo "$name"; done <paths
		while read -r name; do grep -rqwF -e "$name" "$ROOT/lib" || echo "$name"; done <names
	} >missing
	same "$(<missing)" ""
}

@test "the layers' check names a wrong include, a named backend and a full folder" {
	mkdir cmd
	cp -R "$ROOT/lib" .
	"$ROOT/scripts/check-layers" .

	echo '#include "compile/model/model.h"' >lib/replay/rank/wrong.c
	echo 'bool slow = backend == BACKEND_VLLM;' >lib/compile/vision/wrong.c
	touch lib/pricing/{1..40}.c
	run -1 "$ROOT/scripts/check-layers" .

	[ ${#lines[@]} = 3 ]
	[[ $output == *"lib/replay/rank may not include compile/model/model.h"* ]]
	[[ $output == *"lib/compile/vision/wrong.c:1: names a backend"* ]]
	[[ $output == *"lib/pricing has "*" files, above 40"* ]]
}
