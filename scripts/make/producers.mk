# Tests against the real programs that write traces. They fetch from the producers' registries, and
# build in PRODUCERS_DIR.

PRODUCERS_DIR ?= $(BUILD)/producers
PRODUCERS ?= $(wildcard tests/producers/*.bats)

.PHONY: test-producers

test-producers: all
	PRODUCERS_DIR=$(abspath $(PRODUCERS_DIR)) $(RUN_BATS) $(PRODUCERS)
