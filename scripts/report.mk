# Reports for a folder of traces; see tl-batch(7). Run it, or include it and build `reports`:
#
#     make -j -f report.mk TRACES=runs/ OUT=reports/ [BASELINE=old-reports/] [RUN='srun -n 1']

TRACES ?= traces
OUT ?= reports

tl_makefile := $(abspath $(lastword $(MAKEFILE_LIST)))
tl_step := bash '$(dir $(realpath $(tl_makefile)))report-step'

# What to build is known only once the traces exist, so a second make does it, inside OUT. Traces'
# names never reach make, which could not quote them: report-step reads them from its plan.
ifndef TL_PLANNED

.PHONY: reports
reports: export TL_TRACES = $(TRACES)
reports: export TL_OUT = $(OUT)
reports: export TL_BASELINE = $(BASELINE)
reports: export TL_RUN = $(RUN)
reports: export TL_DECODE_FLAGS = $(DECODE_FLAGS)
reports: export TL_STAGE_FLAGS = $(STAGE_FLAGS)
reports: export TL_DIFF_FLAGS = $(DIFF_FLAGS)
reports:
	@$(tl_step) plan
	@$(MAKE) --no-print-directory -C "$$TL_OUT" -f '$(tl_makefile)' TL_PLANNED=1

else

MAKEFLAGS += --no-builtin-rules

.PHONY: all
all: index.html
	@$(tl_step) gate

include plan/targets.mk

summaries/%.ndjson.gz: plan/%.job
	@$(tl_step) map $< $@

$(merged): %.ndjson.gz: plan/%.list
	@$(tl_step) reduce $< $@

$(diffs): %.diff.html: plan/%.pair
	@$(tl_step) diff $< $@

$(pages): %.html: %.ndjson.gz
	@$(tl_step) html $< $@

$(pages:.html=.txt): %.txt: %.ndjson.gz
	@$(tl_step) text $< $@

index.html: plan/index $(pages) $(pages:.html=.txt) $(diffs)
	@$(tl_step) index $< $@

endif
