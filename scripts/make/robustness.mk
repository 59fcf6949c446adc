# Longer forms of what `make test` checks about damaged, large and concurrently read inputs.

.PHONY: test-damage test-resaved test-scale test-threads

# make test-damage [CORPUS=folder of traces] [DAMAGE='--reach 100000']; see tests/damage.py --help.
test-damage: $(BUILD)/properties/tally
	$(MAKE) all BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' CPPFLAGS=-DTL_PORTABLE
	ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 PATH="$(abspath $(BUILD))/sanitized/bin:$$PATH" \
		tests/damage.py --tally $< --jobs $(JOBS) $(DAMAGE) $(or $(CORPUS),tests/fixtures)

# make test-resaved CORPUS=folder of traces
test-resaved: all
	CORPUS=$(abspath $(CORPUS)) $(RUN_BATS) tests/resaved.bats

# This one measures time, so it wants a quiet machine.
test-scale: all
	$(RUN_BATS) tests/scale

test-threads: all
	$(MAKE) $(addprefix $(BUILD)/threads/bin/tl-,decode diff export filter flowpair join-names summarize) \
		BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread'
	TL_CHECKED=$(abspath $(BUILD)/threads/bin/tl-decode) $(RUN_BATS) tests/threads
