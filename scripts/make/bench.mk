# `make bench` runs every suite; `make bench SUITES=chrome` only that one. See tl-performance(7).

SUITES ?= $(patsubst scripts/bench/suite-%,%,$(wildcard scripts/bench/suite-*))

.PHONY: bench

bench: all
	for suite in $(SUITES); do TL_BIN=$(abspath $(BUILD)/bin) scripts/bench/suite-$$suite || exit; done
