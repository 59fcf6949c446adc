#!/usr/bin/env bats
# The map step through Slurm and GNU parallel gives the results of a local run.
# `make test-cluster` runs this as root, in a network namespace that has only loopback.
load ../common
load ../chrome
load slurm

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir runs
    cp -r "$FIXTURES/real" "$FIXTURES/timely/B5" runs/
    tl-decode runs | finish >local
    (($(grep -c '"type":"flow"' local) > 10))
}

teardown() {
    [ ! -d slurm ] || stop_slurm slurm
}

finish() {
    tl-summarize | tl-arrange-stats | tl-flowpair | results
}

@test "through Slurm" {
    start_slurm "$PWD/slurm"
    MAKEFLAGS='' make -s -j4 -f "$ROOT/scripts/report.mk" TRACES=runs OUT=out RUN='srun -n 1 -Q'
    same "$(grep -c 'sched: .*Allocate JobId\|_slurm_rpc_allocate_resources JobId' slurm/control.log | awk '{ print ($1 >= 4) }')" 1
    zcat out/summaries/*.gz | finish | diff - local
}

@test "through GNU parallel, with each Timely worker apart" {
    HOME=$PWD parallel 'tl-decode runs/{} | tl-summarize | tl-arrange-stats | tl-flowpair' \
        ::: real/{clang,cmake-configure,node-http}.json.gz >parts
    HOME=$PWD parallel 'tl-decode runs/B5/*.worker-{}.* | tl-summarize | tl-arrange-stats | tl-flowpair' ::: 0 1 >>parts
    finish <parts | diff - local
}
