# An experiment: ranks each search NAME.yaml into results/NAME/ranking.jsonl, and
# reruns only what changed. Copy this file beside the searches, or name it with -f.
#
#     make -j 8
#     make -j 8 SEARCHES='chat.yaml long context.yaml' SHARDS=16 INPUTS=trace.jsonl

SEARCHES := $(wildcard *.yaml)
SHARDS := 8
# The threads of each shard. With "make -j", the shards already fill the cores.
THREADS := 1
# Other files that the results depend on, such as traces and host tables.
INPUTS :=

# When any stage of a pipeline fails, its target is deleted.
SHELL := bash
.SHELLFLAGS := -o pipefail -c
.DELETE_ON_ERROR:

.PHONY: all clean
all:
	$(if $(SEARCHES),,$(error no searches here; name some in SEARCHES))

clean:
	rm -rf results

ids := $(shell seq 0 $$(($(SHARDS) - 1)))

# The rules for the search $(1).yaml. The names of shards hold their count, so
# that those of different splits never meet in a merge.
define rules
all: results/$(1)/ranking.jsonl

results/$(1)/ranking.jsonl: $(foreach id,$(ids),results/$(1)/$(id)-of-$(SHARDS).jsonl)
	aisim-score "$$$$(dirname "$$@")"/*-of-$(SHARDS).jsonl -o "$$@"

results/$(1)/%-of-$(SHARDS).jsonl: $(1).yaml $(INPUTS)
	@mkdir -p "$$$$(dirname "$$@")"
	aisim-compile "$$<" --jobs $(THREADS) --shard $$*/$(SHARDS) | \
	    aisim-trace | aisim-replay | aisim-score -o "$$@"
endef

# make splits lists at spaces, so those within a name cross the loop as "|".
space := $() $()
names := $(subst .yaml|, ,$(subst $(space),|,$(strip $(SEARCHES)))$(if $(SEARCHES),|))
$(if $(filter %|,$(names)),$(error the name of a search must end in .yaml))
$(foreach name,$(names),$(eval $(call rules,$(subst |,\ ,$(name)))))
