# Tests and linters. Each lint-* target adds itself to `lint`.

SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
JOBS ?= $(shell nproc)
TESTS ?= tests
STRICT ?= $(BUILD)/strict
RUN_BATS = TL_BIN=$(abspath $(BUILD)/bin) bats

C_SOURCES := $(sort $(shell find libcommon formats tools tests -name '*.c' -not -path '*/node_modules/*'))
C_HEADERS := $(sort $(shell find libcommon formats tools tests -name '*.h' -not -path '*/node_modules/*'))
SHELL_SOURCES := $(shell find scripts tests -name '*.ba[st][hs]' -not -path '*/node_modules/*') \
	$(shell grep -rlE '^#!.*(/| )(ba)?sh$$' .ci scripts tests --exclude-dir=node_modules)
PYTHON_SOURCES := $(shell find scripts tests -name '*.py' -not -path '*/node_modules/*')

.PHONY: test test-sanitized format lint lint-layers lint-compile lint-format lint-tidy lint-shell lint-man lint-python

PROPERTIES := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/properties/*.c))

$(BUILD)/properties/%: $(BUILD)/obj/tests/properties/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

test: all $(PROPERTIES)
	$(RUN_BATS) --jobs $(JOBS) $(TESTS)

# This build also takes the portable path in place of the vector one.
test-sanitized:
	ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 TL_SANITIZED=1 $(MAKE) test \
		BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' CPPFLAGS=-DTL_PORTABLE

format:
	clang-format -i $(C_SOURCES) $(C_HEADERS)

lint: lint-layers lint-compile lint-format lint-tidy lint-shell lint-man lint-python

lint-layers:
	scripts/check-layers

lint-compile:
	$(MAKE) BUILD=$(STRICT) CFLAGS='-O2 -Werror' $(C_SOURCES:%.c=$(STRICT)/obj/%.o)

lint-format:
	clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)

lint-tidy: $(C_SOURCES:%.c=$(BUILD)/tidy/%.ok)

# The object stands for the headers that the source includes.
$(BUILD)/tidy/%.ok: $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $*.c -- $(PROJECT_CFLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

lint-shell:
	shellcheck -x -P SCRIPTDIR $(SHELL_SOURCES)

lint-man:
	mandoc -T lint -W warning $(MANUALS)

lint-python:
	$(if $(PYTHON_SOURCES),mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy $(PYTHON_SOURCES))
