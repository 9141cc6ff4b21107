PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PACKAGES := jansson yaml-0.1 libzstd zlib libmd
# Where "make libraries" puts those that the system lacks.
UNPACKED := $(BUILD)/libraries
pkg_config = $(shell $(PKG_CONFIG) $(1) $(PACKAGES) 2>/dev/null)

# No fused multiply-add: results must not depend on the CPU. The libraries are
# looked up late, as "make deps all" may only just have installed them.
BASE_CFLAGS = -std=c11 -D_XOPEN_SOURCE=700 -ffp-contract=off -pthread -Ilib \
	-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers \
	$(call pkg_config,--cflags) -isystem $(UNPACKED)/include
# The argument is a flag for the six libraries alone: libc and libm are always shared.
libs = -L$(UNPACKED)/lib $(call pkg_config,--libs-only-L) \
	$(1) -ljansson -lyaml -lzstd -lz -lmd -lcsv -Wl,-Bdynamic -pthread -lm
# Programs that hold the six start sooner, and suit a wheel. "make STATIC=" shares them too.
STATIC ?= $(shell scripts/static-flag $(CC) $(CFLAGS) $(LDFLAGS) $(call libs,-Xlinker -Bstatic))
# On x86, GCC clears a large struct with "rep stos", which is slower than memset().
TUNING = $(shell flag=-mstringop-strategy=libcall; $(CC) $$flag -E - </dev/null >/dev/null 2>&1 && echo $$flag)

objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(1)/*.c))
LIBRARY := $(BUILD)/libaisim.a
TOOLS := $(patsubst cmd/%,$(BUILD)/bin/aisim-%,$(wildcard cmd/*))
PAGES := $(TOOLS:$(BUILD)/bin/%=man1/%.1) man5/aisim-config.5 man5/aisim-stream.5
# What goes in share/, beside aisim's own folder.
SHARED := $(PAGES:%=man/%) $(TOOLS:$(BUILD)/bin/%=bash-completion/completions/%)
SCHEMA := $(BUILD)/config.schema.json
VERSION = $(shell sed -n 's/.*define AISIM_VERSION "\(.*\)"/\1/p' lib/settings/cli.h)
UNITS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c tests/tools/*.c))
FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZERS := $(FUZZ:%=$(BUILD)/tests/fuzz/%_fuzz)
FUZZ_DRIVER := rerun
FUZZ_SECONDS ?= 300
SOAK ?= 20000
SANITIZE := -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
C_FILES := $(wildcard lib/*/*.[ch] lib/*/*/*.[ch] cmd/*/*.[ch] tests/*/*.[ch])
SCRIPTS := .ci/run $(wildcard scripts/* tests/*.bats tests/*.bash tests/bench/*.bash \
	tests/bench/run tests/bench/instructions tests/peer/compare tests/fake-python \
	tests/sglang/install tests/sglang/*.bats tests/vllm/*.bats \
	tests/parsers/run tests/parsers/read-back tests/cluster/* share/examples/scale/*.sh \
	share/examples/scale/*.sbatch)
SCRIPTS += packaging/licenses tests/fresh-debian
SCRIPTS += packaging/deb packaging/man-page packaging/completion.bash tests/fuzz/run tests/fuzz/seeds tests/compilers
PYTHON_COMMANDS := $(addprefix tests/accuracy/,borrowing predict refit report score) tests/extremes/run \
	tests/parsers/random-config tests/screening/compare tests/estimate/agreement tests/relief/check \
	tests/peer/accuracy
WITH_TOOLS := PATH="$(abspath $(BUILD))/bin:$$PATH"
DATA ?= $(AISIM_DATA)
need_data = test -d "$(DATA)/$(1)" || { echo "set DATA to the folder that holds $(1)/" >&2; exit 2; }
SGLANG_VERSION ?= 1.0.1
SGLANG_PYTHON ?= $(abspath $(BUILD))/sglang-$(SGLANG_VERSION)/bin/python
VLLM_VERSION ?= 0.36.0
VLLM_PYTHON ?= $(abspath $(BUILD))/vllm-$(VLLM_VERSION)/bin/python
WHEEL_TOOLS ?= $(abspath $(BUILD))/wheel-tools/bin
DEMO := share/examples/qwen3-vl.yaml

.PHONY: all deps demo test test-sglang test-vllm test-cluster screening accuracy calibration sanitize bench instructions compare lint format docs fits FORCE install uninstall clean
.PHONY: libraries wheel wheel-files test-fresh-debian
.PHONY: peer-accuracy test-parsers dist deb fuzz fuzzers races soak extremes compilers
.SECONDARY:
.PRECIOUS: share/fits/%.jsonl share/power/%.yaml
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(TOOLS) $(BUILD)/share/aisim $(SHARED:%=$(BUILD)/share/%) $(SCHEMA)

# What building needs, and what the other goals on the command line do.
USER_GOALS := deps libraries all demo install uninstall dist clean
TEST_PACKAGES := bats bsdutils git groff-base jq python3 python3-jsonschema python3-yaml time zstd
deps:
	@scripts/install-deps $(if $(filter-out $(USER_GOALS),$(MAKECMDGOALS)),dpkg-dev) \
	    $(if $(filter-out $(USER_GOALS) deb wheel,$(MAKECMDGOALS)),$(TEST_PACKAGES)) \
	    $(if $(filter wheel test-fresh-debian,$(MAKECMDGOALS)),python3-venv)

# Like deps, for a user who has a compiler but not root.
libraries:
	@scripts/unpack-libraries $(UNPACKED) $(CC) $(BASE_CFLAGS) $(CPPFLAGS)

# With "make -j deps demo", nothing compiles until the packages are there.
$(BUILD)/%.o: %.c | $(filter deps libraries,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo CC $< >&2
	@$(CC) $(BASE_CFLAGS) $(TUNING) -MMD -MP $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# "q" and not "r": some objects share a file name.
$(LIBRARY): $(call objects,lib/*) $(call objects,lib/*/*)
	@rm -f $@
	@$(AR) qcs $@ $^

define link
@mkdir -p $(@D)
@echo LINK $@ >&2
@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libs,$(1))
endef

$(BUILD)/bin/aisim-%: $$(call objects,cmd/$$*) $(LIBRARY)
	$(call link,$(STATIC))

# For the Debian package, whose libraries get the system's security updates.
$(BUILD)/dynamic/aisim-%: $$(call objects,cmd/$$*) $(LIBRARY)
	$(link)

# The benchmark's floor is linked like the programs that it is compared with.
$(UNITS): %: %.o $(LIBRARY)
	$(call link,$(if $(filter floor,$(@F)),$(STATIC)))

$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/fuzz.o $(BUILD)/tests/fuzz/$(FUZZ_DRIVER).o $(LIBRARY)
	$(link) -Wl,--wrap=open

fuzzers: $(FUZZERS)

# The programs look for ../share/aisim, here as in an installation.
$(BUILD)/share/aisim:
	@mkdir -p $(@D)
	@ln -sfnr share $@

$(BUILD)/share/man/%: $(TOOLS) packaging/man-page packaging/man.awk \
		docs/reference/commands.md docs/reference/stream.md \
		docs/guides/configuration.md docs/guides/traffic.md docs/reference/defaults.md
	@mkdir -p $(@D)
	@$(WITH_TOOLS) packaging/man-page $(@F) >$@

$(BUILD)/share/bash-completion/%: packaging/completion.bash
	@install -D -m 644 $< $@

$(SCHEMA): $(BUILD)/bin/aisim-compile
	@$< --list schema -o $@

demo: all
	@$(WITH_TOOLS) bash -o pipefail -c 'aisim-compile $(DEMO) | \
	    aisim-trace | aisim-replay | aisim-score --format table'

# With GNU parallel, each core takes a file of tests, and the longest starts first.
test: all $(UNITS) fuzzers
	@command -v bats >/dev/null || { echo "the tests need more packages: make deps test" >&2; exit 2; }
	@$(WITH_TOOLS) AISIM_BUILD="$(abspath $(BUILD))" bats \
	    tests/unit.bats $(filter-out tests/unit.bats,$(wildcard tests/*.bats)) \
	    $$(parallel --version 2>/dev/null | grep -q GNU && echo --jobs $$(nproc) --no-parallelize-within-files)

# Several GB from PyPI, unless SGLANG_PYTHON names an environment that has them.
test-sglang: all
	@"$(SGLANG_PYTHON)" -c 'import importlib.metadata as m; m.version("sglang")' 2>/dev/null || \
	    tests/sglang/install $(BUILD)/sglang-$(SGLANG_VERSION) $(SGLANG_VERSION)
	$(WITH_TOOLS) SGLANG_PYTHON="$(SGLANG_PYTHON)" bats tests/sglang

# Likewise, with VLLM_PYTHON.
test-vllm: all
	@"$(VLLM_PYTHON)" -c 'import importlib.metadata as m; m.version("vllm")' 2>/dev/null || \
	    { python3 -m venv $(BUILD)/vllm-$(VLLM_VERSION) && \
	    $(BUILD)/vllm-$(VLLM_VERSION)/bin/pip install -q vllm==$(VLLM_VERSION); }
	$(WITH_TOOLS) VLLM_PYTHON="$(VLLM_PYTHON)" bats tests/vllm

# Several GB from PyPI, unless ENGINES holds env-sglang-1.0.1 and the like. ONLY names releases.
test-parsers: all
	@$(WITH_TOOLS) tests/parsers/run $(BUILD)/parsers $(ONLY)

# Starts its own sshd and Slurm, on the loopback alone.
test-cluster: all
	$(WITH_TOOLS) tests/cluster/run

# As root. Makes a minimal Debian in ROOT, and installs there as an ordinary user.
test-fresh-debian: wheel
	tests/fresh-debian "$(ROOT)" $(BUILD)/aisim_filters-$(VERSION)-*manylinux*.whl

# DATA holds traces/. ONLY names some of the searches, or the seeds of random ones.
screening: all
	@$(WITH_TOOLS) tests/screening/compare --data "$(DATA)" $(BUILD)/screening $(ONLY)

# DATA holds serving/. OLD=REV lists what got worse; UPDATE=1 rewrites the manual's figures.
accuracy: all
	@$(call need_data,serving)
	@$(WITH_TOOLS) tests/accuracy/report "$(DATA)" $(BUILD)/accuracy.svg \
	    $(if $(OLD),--old "$(OLD)") $(if $(UPDATE),--update)

# ONLY=images refits only the constants of images.
calibration: all
	@$(call need_data,serving)
	$(WITH_TOOLS) tests/accuracy/refit $(if $(ONLY),--only $(ONLY)) "$(DATA)"

# A finding must abort: its default status, 1, looks like a failed run.
sanitize: export ASAN_OPTIONS = abort_on_error=1
sanitize soak extremes: export UBSAN_OPTIONS = abort_on_error=1
sanitize:
	$(MAKE) test BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)'

# The tests with "threads" in their names, under ThreadSanitizer. Only the programs that
# start threads are built again. If it refuses the kernel's memory layout: setarch -R make races
races: all
	@$(MAKE) -s BUILD=$(BUILD)/races CFLAGS='-O1 -g1 -fsanitize=thread' $(addprefix $(BUILD)/races/, \
	    bin/aisim-collect share/aisim tests/unit/predict_test tests/unit/thread_pool_test)
	@$(WITH_TOOLS); PATH="$(abspath $(BUILD))/races/bin:$$PATH" AISIM_BUILD="$(abspath $(BUILD))/races" \
	    TSAN_OPTIONS=halt_on_error=1 bats --filter threads tests/unit.bats tests/calibrate.bats

# SOAK is a count, and perhaps a seed. A short quarantine keeps the search for leaks quick.
soak: export ASAN_OPTIONS = abort_on_error=1:quarantine_size_mb=16
soak:
	@$(MAKE) -s $(BUILD)/sanitize/tests/unit/soak_test BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)'
	@mkdir -p $(BUILD)/soak
	@cd $(BUILD)/soak && AISIM_PATH="$(CURDIR)/share" ../sanitize/tests/unit/soak_test $(SOAK)

# ONLY names some of the inputs. Without ASan, memory can be limited.
extremes:
	@$(MAKE) -s all BUILD=$(BUILD)/undefined CFLAGS='$(SANITIZE) -fno-sanitize=address'
	@PATH="$(abspath $(BUILD))/undefined/bin:$$PATH" tests/extremes/run $(ONLY)

compilers:
	@scripts/install-deps clang
	@tests/compilers $(BUILD)/compilers

# FUZZ names some of the targets, and FUZZ_FLAGS are libFuzzer's.
fuzz: all $(BUILD)/tests/unit/soak_test
	@scripts/install-deps clang libclang-rt-dev
	@$(MAKE) -s fuzzers BUILD=$(BUILD)/fuzz CC=clang FUZZ_DRIVER=mutate \
	    CFLAGS='$(SANITIZE) -fsanitize=fuzzer -D__SANITIZE_ADDRESS__'
	@$(WITH_TOOLS) AISIM_BUILD="$(abspath $(BUILD))" \
	    tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ) $(FUZZ_FLAGS)

# PEER is AISimulate's command, DATA holds traces/, and ROWS names some of the rows.
bench: all $(BUILD)/tests/tools/floor
	@$(WITH_TOOLS) AISIM_BUILD="$(abspath $(BUILD))" CC="$(CC)" DATA="$(DATA)" PEER="$(PEER)" \
	    tests/bench/run $(ROWS)

# UPDATE=1 rewrites the budgets.
instructions: all
	@$(WITH_TOOLS) DATA="$(DATA)" tests/bench/instructions $(if $(UPDATE),--update)

compare: all
	@$(WITH_TOOLS) tests/peer/compare $(PEER)

# SAMPLE=N takes only N of the measured runs, and CPU_SECONDS limits each. UPDATE=1 rewrites the table.
peer-accuracy: all
	@$(call need_data,serving)
	@$(WITH_TOOLS) tests/peer/accuracy "$(or $(PEER),aisimulate)" "$(DATA)" \
	    $(if $(SAMPLE),--sample $(SAMPLE)) $(if $(CPU_SECONDS),--cpu-seconds $(CPU_SECONDS)) \
	    $(if $(UPDATE),--update)

lint:
	@clang-format --dry-run --Werror $(C_FILES)
	@shellcheck -x $(SCRIPTS)
	@ruff check -q --no-cache packaging share tests $(PYTHON_COMMANDS)
	@ruff format -q --no-cache --diff packaging share tests $(PYTHON_COMMANDS)
	@mypy --strict --ignore-missing-imports --scripts-are-modules --cache-dir $(BUILD)/mypy \
	    packaging/*.py share/probe tests/accuracy/*.py tests/extremes/*.py tests/parsers/*.py \
	    tests/screening/*.py tests/tokens/*.py $(PYTHON_COMMANDS)
	scripts/check-layers
	@printf '%s\n' $(filter %.c,$(C_FILES)) | \
	    xargs -P "$$(nproc)" -I FILE clang-tidy --quiet FILE -- $(BASE_CFLAGS) -fno-caret-diagnostics

format:
	@clang-format -i $(C_FILES)
	@! command -v ruff >/dev/null || ruff format -q --no-cache packaging share tests $(PYTHON_COMMANDS)

docs: all
	$(BUILD)/bin/aisim-compile --list keys -o docs/reference/keys.md
	for page in docs/tutorial.md docs/guides/*.md; do \
	    $(WITH_TOOLS) scripts/run-examples $$page >$(BUILD)/page.md && cp $(BUILD)/page.md $$page || exit; \
	done

# DATA holds ops/GPU/BACKEND/TABLE.csv.zst, and ops-more/ likewise. Only ops-power/ has Mamba's
# scan. Equal tables give equal bytes.
fits: $(wildcard share/fits/*.jsonl share/power/*.yaml)

share/power/%.yaml: all FORCE
	@$(call need_data,ops-power)
	$(BUILD)/bin/aisim-collect power $(DATA)/ops-power/$* --source "$$(cat share/power/SOURCE)" -o $@

share/fits/%.jsonl: all FORCE
	@$(call need_data,ops)
	@$(call need_data,ops-more)
	@$(call need_data,ops-power)
	$(BUILD)/bin/aisim-collect kernels $(wildcard $(DATA)/ops/$* $(DATA)/ops-more/$* $(DATA)/ops-power/$*/*/mamba2.*) \
	    --source "$$(cat share/fits/SOURCE)" -o $@ >/dev/null

install uninstall wheel-files: TO = $(DESTDIR)$(PREFIX)

install: all
	install -D -m 755 -t "$(TO)/bin" $(TOOLS)
	install -D -m 644 -t "$(TO)/share/aisim" $(SCHEMA)
	cp -R share/. "$(TO)/share/aisim"
	chmod -R a+rX "$(TO)/share/aisim"
	@for file in $(SHARED); do install -D -m 644 $(BUILD)/share/$$file "$(TO)/share/$$file" || exit; done
	install -D -m 644 -t "$(TO)/share/doc/aisim" README.md CHANGELOG.md
	cp -R docs "$(TO)/share/doc/aisim"
	chmod -R a+rX "$(TO)/share/doc/aisim"

uninstall:
	@for file in $(TOOLS:$(BUILD)/%=%) $(SHARED:%=share/%); do rm -f "$(TO)/$$file" || exit; done
	rm -rf "$(TO)/share/aisim" "$(TO)/share/doc/aisim"

dist:
	@test -e .git || { echo "make dist packs the last commit, so it needs a git clone" >&2; exit 2; }
	@git diff --quiet HEAD || echo "note: changes that are not committed are left out" >&2
	@mkdir -p $(BUILD)
	git -c tar.umask=022 archive --prefix=aisim-$(VERSION)/ -o $(BUILD)/aisim-$(VERSION).tar.gz HEAD

deb: all $(TOOLS:$(BUILD)/bin/%=$(BUILD)/dynamic/%)
	@command -v dpkg-shlibdeps >/dev/null || { echo "a package needs dpkg-dev: make deps deb" >&2; exit 2; }
	@rm -rf $(BUILD)/deb
	@$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/aisim PREFIX=/usr
	@install -m 755 -t $(BUILD)/deb/debian/aisim/usr/bin $(filter-out all,$^)
	@packaging/deb $(BUILD) $(VERSION)

$(WHEEL_TOOLS)/auditwheel:
	python3 -m venv $(dir $(@D))
	$(@D)/pip install --quiet auditwheel patchelf

# pip runs packaging/wheel_hook.py, which asks for wheel-files. auditwheel then tags the
# wheel with the oldest glibc that has all its symbols.
wheel: all $(WHEEL_TOOLS)/auditwheel
	@test -n "$(STATIC)" || { echo "a wheel needs the static libraries of Debian or Ubuntu" >&2; exit 2; }
	@rm -rf $(BUILD)/wheel $(BUILD)/aisim_filters-*.whl
	$(WHEEL_TOOLS)/python3 -m pip wheel --quiet --no-deps --wheel-dir $(BUILD)/wheel .
	PATH="$(WHEEL_TOOLS):$$PATH" auditwheel repair --wheel-dir $(BUILD) $(BUILD)/wheel/*.whl

wheel-files: install
	strip "$(TO)"/bin/*
	packaging/licenses "$(TO)" $(UNPACKED)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/*/*.d $(BUILD)/lib/*/*/*.d)
