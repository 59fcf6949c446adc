# make fuzz [FUZZ_SECONDS=600] [TARGETS='chrome html'] [SEEDS=folder of more traces]

FUZZ_SECONDS ?= 600

.PHONY: fuzz fuzz-targets

fuzz: all
	$(MAKE) fuzz-targets BUILD=$(BUILD)/fuzzing CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link'
	tests/fuzz/run $(BUILD)/fuzzing $(BUILD)/bin $(FUZZ_SECONDS) $(TARGETS)

fuzz-targets: $(TOOL_SOURCES:tools/%.c=$(BUILD)/fuzz/%)

$(BUILD)/fuzz/%: $(BUILD)/obj/tools/%.o $(BUILD)/obj/tests/fuzz/tool.o $(BUILD)/obj/tests/fuzz/mutate.o $(LIBRARY)
	@mkdir -p $(@D)
	objcopy --redefine-sym main=tool_main $< $@.o
	$(CC) $(CFLAGS) -fsanitize=fuzzer -Wl,--wrap=exit,--wrap=ZSTD_DCtx_setParameter \
		$@.o $(filter-out $<,$^) $(PROJECT_LIBS) -o $@
