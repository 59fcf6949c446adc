#!/usr/bin/env bats
# The limits of tl(7) that take a gigabyte to reach.
# shellcheck disable=SC2154 # run sets $stderr
load ../common

@test "a file of Arm NN reports has a largest size, and the reports before it are kept" {
    run -1 --separate-stderr bash -c "{ cat '$FIXTURES/armnn/old-report.log'; tr '\\0' ' ' </dev/zero; } | tl-decode >out"
    contains "$stderr" 'a report should be under 1 GiB'
    same "$(pick span 'select(.depth == 0).dur' <out)" '[10000,20000]'
}
