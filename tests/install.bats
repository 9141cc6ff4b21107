#!/usr/bin/env bats
# What is installed, and the ways to install it.

load helpers

BUILD=${AISIM_BUILD:-$ROOT/build}

build() {
	make -s -C "$ROOT" BUILD="$BUILD" "$@"
}

# runs_from PREFIX: the programs there predict an example there, and use the files there.
runs_from() {
	local PATH=$PWD/$1/bin:/usr/bin:/bin

	aisim-compile "$1/share/aisim/examples/qwen3-vl.yaml" | aisim-trace | aisim-replay |
		aisim-score >report.json
	holds report.json '.[0].metrics.completed_requests == 200'
	ls "$1"/share/man/{man1/aisim-score.1*,man5/aisim-stream.5*}
	ls "$1"/share/bash-completion/completions/aisim-trace
	ls "$1"/share/{aisim/config.schema.json,doc/aisim/README.md,doc/aisim/docs/guides/install.md}
	rm "$1/share/aisim/hardware/l40s.yaml"
	refuses 2 "neither a known GPU nor a file" compile --hardware l40s
}

# page NAME.SECTION: as man shows it, with no line folded.
page() {
	groff -k -man -Tascii -P-cbou -rLL=2000n "$BUILD/share/man/man${1##*.}/$1"
}

# tab LINE...: each line as bash has it after the Tab key, and a mark at the cursor.
tab() {
	{
		printf '. %q\n' "$BUILD/share/bash-completion/completions/aisim-compile"
		printf '%s\t@\001echo \n' "$@"
	} | HISTFILE='' INPUTRC=/dev/null TERM=dumb setsid -w bash --norc -i 2>/dev/null
}

@test "make install honours PREFIX and DESTDIR, and the programs find their files" {
	(umask 077 && build install DESTDIR="$PWD/stage dir" PREFIX=/opt/aisim)
	mv "stage dir/opt/aisim" moved

	same "$(find moved ! -perm -o=r)" ""
	runs_from moved
}

@test "make uninstall removes every file of ours, and no other" {
	install -D /dev/null prefix/share/man/man1/other.1
	build install PREFIX="$PWD/prefix"
	build uninstall PREFIX="$PWD/prefix"

	same "$(find prefix ! -type d)" prefix/share/man/man1/other.1
}

@test "make deb gives a package that depends on its libraries and runs" {
	command -v dpkg-shlibdeps || skip "needs dpkg-dev"
	DPKG_DEB_COMPRESSOR_TYPE=none build deb
	version=$(aisim-score --version)
	package=$BUILD/aisim_${version#* }_$(dpkg --print-architecture).deb

	for library in libc6 libcsv3 libjansson4 libmd0 libyaml-0-2 libzstd1 zlib1g; do
		dpkg-deb --field "$package" Depends | grep -w $library
	done
	same "$(dpkg-deb --contents "$package" | awk '{ print $2 }' | sort -u)" root/root
	dpkg-deb --raw-extract "$package" root
	(cd root && md5sum --quiet -c DEBIAN/md5sums)
	runs_from root/usr
}

@test "make wheel gives programs that need only the glibc of its tag, for pip to install and remove" {
	tools=$(command -v auditwheel) || skip "needs auditwheel"
	python3 -c 'import hatchling' || skip "needs hatchling"
	[ -e /etc/debian_version ] || skip "needs Debian or Ubuntu"
	[[ $(readelf --dynamic "$BUILD/bin/aisim-score") != *san.so* ]] || skip "has a sanitizer"
	version=$(aisim-score --version)
	# pip reads 0 as "use the hatchling that is here".
	PIP_NO_BUILD_ISOLATION=0 build wheel WHEEL_TOOLS="${tools%/*}"
	python3 -m venv --without-pip env
	find env ! -type d | sort >before
	python3 -m pip --python env install -q --no-index --find-links "$BUILD" \
		--only-binary :all: "aisim-filters==${version#* }"

	same "$(readelf --dynamic env/bin/aisim-* | grep NEEDED | grep -oP '\[\Klib\w+' | sort -u | xargs)" \
		"libc libm"
	used=$(readelf --version-info env/bin/aisim-* | grep -oP 'GLIBC_2\.\K\d+' | sort -n | tail -n 1)
	tagged=$(grep -ohP -m 1 '^Tag: py3-none-manylinux_2_\K\d+' env/lib/*/site-packages/aisim*/WHEEL)
	[ "$tagged" -ge "$used" ]
	same "$(LC_ALL=C && cd env/share/doc/aisim/licenses && echo *)" \
		"LGPL-2.1 libcsv libjansson libmd libyaml libzstd zlib1g"
	diff -r -x __pycache__ -x config.schema.json "$ROOT/share" env/share/aisim
	[ -x env/share/aisim/examples/scale/slurm.sh ]
	runs_from env

	python3 -m pip --python env uninstall -q -y aisim-filters
	find env ! -type d | sort | diff before -
	same "$(find env -name '*aisim*')" ""
}

@test "a build that lacks headers and cannot fetch them stops at once, with the cure" {
	mkdir bin include
	ln -s "$(command -v cat)" bin
	touch include/{stdio,jansson,sha2,zstd,zlib}.h

	run -1 env PATH="$PWD/bin" "$ROOT/scripts/unpack-libraries" unpacked \
		"$(command -v gcc)" -nostdinc -I include
	[[ $output == *"those of libcsv-dev libyaml-dev"$'\n'*'"make wheel"'* ]]
	run -1 "$ROOT/scripts/unpack-libraries" unpacked no-such-cc
	[[ $output == *"no working C compiler called 'no-such-cc'"* ]]
	[ ! -e unpacked ]
}

@test "make dist gives a tarball with all that a build and an install read" {
	[ -e "$ROOT/.git" ] || skip "needs a git clone"
	version=$(aisim-score --version)
	make -s -C "$ROOT" dist BUILD="$PWD"
	tar -xf "aisim-${version#* }.tar.gz"

	# Only compiling is spared: the programs are copied in, and taken to be up to date.
	mkdir -p "aisim-${version#* }/build"
	cp -R "$BUILD/bin" "aisim-${version#* }/build"
	make -s -C "aisim-${version#* }" install BUILD=build PREFIX="$PWD/prefix" \
		--old-file=build/bin/aisim-{compile,trace,replay,score,collect}
	diff <(cd "$ROOT" && git ls-tree -r --name-only HEAD | sort) \
		<(tar -tf "aisim-${version#* }.tar.gz" | grep -v '/$' | cut -d / -f 2- | sort)
	rm -r "aisim-${version#* }"
	runs_from prefix
}

@test "only the goals that need them ask for the packages of tests" {
	[[ $(build -n deps demo install | grep -A 1 ^scripts/install-deps) != *bats* ]]
	[[ $(build -n deps test | grep -A 1 ^scripts/install-deps) == *bats*python3-jsonschema* ]]
}

@test "the seven man pages render without a warning, or any Markdown left" {
	pages=("$BUILD"/share/man/man?/*)

	same ${#pages[@]} 7
	for file in "${pages[@]}"; do
		same "$(groff -k -man -Tutf8 -ww -z "$file" 2>&1)" ""
		same "$(page "${file##*/}" | grep -E '`|\]\(|\*\*|^ *(\||##)')" ""
	done
}

@test "a command's man page has every line of its options, and the exit statuses" {
	for command in compile trace replay score collect collect\ {host,kernels,calibrate}; do
		page "aisim-${command% *}.1" | tr -s ' \n' ' ' >text
		# shellcheck disable=SC2086 # a subcommand is a second word
		aisim-$command --help | grep '^  -' | tr -s ' ' >options
		while read -r line; do
			grep -qF -- "$line" text || same "" "$line"
		done <options
		grep -q 'EXIT STATUS 0 Success .* ENVIRONMENT AISIM_SPEC' text
	done
}

@test "the formats' man pages have every key" {
	aisim-compile "$ROOT/share/examples/disaggregated.yaml" | aisim-trace | tee requests |
		aisim-replay >run.jsonl
	jq -r 'keys[]' requests run.jsonl | sort -u >aisim-stream.5
	aisim-compile --list schema |
		jq -r '.definitions.prediction.properties | .engine.properties, . | keys[]' \
		>aisim-config.5

	for name in aisim-stream.5 aisim-config.5; do
		same "$(page $name | grep -oE '\w+' | grep -vxFf - $name)" ""
	done
	page aisim-stream.5 | tr -s ' \n' ' ' |
		grep -F 'input_tokens an integer from 0 to 100000000; required'
}

@test "bash completes options, choices, names, subcommands and files" {
	mkdir results mine mine/hardware
	touch 'my run.yaml' results.jsonl
	cp "$ROOT/share/hardware/l40s.yaml" mine/hardware/zeta.yaml
	cat >cases <<'END'
aisim-compile --em|it @
aisim-compile --emit me|mory @
aisim-compile --emit=me|mory @
aisim-compile --emit=memory --ba|ckend @
aisim-compile --backend sg|lang @
aisim-compile --model openai/gpt-oss-12|0b @
aisim-compile --hardware h200_s|xm @
aisim-compile --hardware ze|ta @
aisim-compile --explain my| run.yaml @
aisim-compile --tp my|@
aisim-trace --format moonc|ake@
aisim-replay --spec my| run.yaml @
aisim-score --save res|ults/@
aisim-score --format ht|ml @
aisim-collect ke|rnels @
aisim-collect -o host ca|librate @
aisim-collect kernels --hardware l40|s @
aisim-collect host --fro|ntend @
aisim-collect host --frontend r|ust @
aisim-collect calibrate --fro|m @
END
	mapfile -t typed < <(cut -d '|' -f 1 cases)

	AISIM_PATH=mine tab "${typed[@]}" | diff - <(tr -d '|' <cases)
}
