#!/usr/bin/env bats
# What the profilers of a training run leave behind: several recordings of a rank, summaries without
# a timeline, and the variants that their sources show.
load common
load training

@test "a rank's recordings are one source, and give what one recording of all steps gives" {
    results() { tl-flowpair | grep -E '^\{"type":"(pass|rank_stat|finding|flow)"' | sed 's/__[0-9_]*//g' | sort; }
    for form in gloo nccl ascend-json ascend-db; do
        construct "$form" "$form" --shape 3 1 1 --slow 1 --repeat
        construct "$form" "whole-$form" --shape 3 1 1 --slow 1
        tl-decode --run r "$form" >out
        same "$(pick source .source <out) $(pick end .complete <out)" '["r/rank0","r/rank1","r/rank2"] [true,true,true]'
        diff <(results <out) <(tl-decode --run r "whole-$form" | results)
    done
}

@test "recordings go in order of time, each on its own base, and the time between is not idle" {
    kernels() {
        jq -n --argjson step "$1" --argjson base "$2" '{distributedInfo: {rank: 0}, baseTimeNanoseconds: $base, traceEvents:
            ([{cat: "user_annotation", name: "ProfilerStep#\($step)", ts: 0, dur: 50, pid: 9}] +
             ([10, 30] | map({cat: "kernel", name: "k", ts: ., dur: 5, pid: 0, args: {stream: 7}})) | map({ph: "X", tid: 7} + .))}'
    }
    mkdir run
    kernels 9 7000000 >run/a.json
    kernels 2 1000000 >run/b.json
    tl-decode run | tl-summarize >out
    same "$(pick mark '[.kind, .ts]' <out)" '[["step",1000000],["gap",1050000],["step",7000000]]'
    same "$(pick end '[.first, .last]' <out)" '[[1000000,7050000]]'
    same "$(pick device_stat 'select(.step == null) | [.compute, .idle, .streams[0].idle_kernel]' <out)" '[[20000,30000,30000]]'
}

@test "a copy is not counted twice, an earlier run is left out, and a lost recording pairs with nothing" {
    construct gloo run --shape 2 1 1 --repeat
    gzip <run/host_0.2.pt.trace.json >run/copy.json.gz
    jq '.traceEvents[].ts -= 1e6' run/host_1.1.pt.trace.json >run/old.json
    run -1 --separate-stderr tl-decode run
    contains "$stderr" 'source run/rank0 comes twice: this file covers the same time as'
    contains "$stderr" 'run/old.json: source run/rank1 comes twice: this file is from another run'
    same "$(pick mark 'select(.kind == "step").step' <<<"$output")" '[1,2,1,2]'
    rm run/{copy.json.gz,old.json,host_0.1.pt.trace.json}
    same "$(paired run | messages '[length, (map(.step) | unique)]')" '[8,[2]]'
}

@test "Ascend's summaries stand in for timelines, but only for those that are missing" {
    construct ascend-summary run --shape 2 2 1 --slow 2 3 --batched --repeat
    tl-decode run 2>/dev/null | tl-summarize | tl-flowpair >out
    same "$(pick device_stat 'select(.source == "run/rank2") | [.step, .compute / 1e6]' <out)" '[[null,72],[1,36],[2,36]]'
    same "$(messages '[length, (map(.inferred) | all)]' <out)" '[20,true]'
    same "$(pick collective .count <out) $(stragglers <out)" '[2,2,2,2] ["Stage 1"]'
    construct ascend-json run --shape 2 2 1 --repeat
    mkdir run/cluster_analysis_output
    cp "$FIXTURES/ranks/cluster_step_trace_time.csv" run/cluster_analysis_output
    same "$(tl-decode run 2>/dev/null | pick source .format | jq -c unique)" '["chrome"]'
}

@test "what a summary says was overlapped is not waiting" {
    construct ascend-summary run --shape 2 1 1
    summary=$(find run -name step_trace_time.csv | sort | sed -n 1p)
    awk -F , -v OFS=, 'NR > 1 { $5 = 777; $4 -= 777; $3 += 777 } 1' "$summary" >changed
    cp changed "$summary"
    same "$(paired run 2>/dev/null | pick rank_stat 'select(.source == "run/rank0") | .wait / 1000')" \
        "$(sed 1d changed | cut -d , -f 4 | jq -sc .)"
}

@test "a side file that is cut anywhere is damage, and the steps before the cut keep their operators" {
    construct ascend-summary run --shape 2 1 1
    rm -r run/host_1_*
    operators=$(find run -name communication.json)
    first=$(jq '.step1.collective | length - 1' "$operators")
    second_at=$(grep -bo '"step2"' "$operators" | cut -d : -f 1)
    for file in $(find run -name '*.json' | sort); do
        cp "$file" whole
        size=$(wc -c <whole)
        for tenths in 1 3 5 7 9; do
            head -c $((size * tenths / 10)) whole >"$file"
            run -1 --separate-stderr tl-decode run
            contains "$stderr" "$file"
            same "$(pick device_stat .step <<<"$output")" '[1,2,null]'
            [ "$file" != "$operators" ] ||
                same "$(pick span 1 <<<"$output" | jq length)" $((size * tenths / 10 > second_at ? first : 0))
        done
        cp whole "$file"
    done
}

@test "analysis.db is read where there is no text" {
    mkdir -p run/a_ascend_pt/ASCEND_PROFILER_OUTPUT
    echo '{"rank_id": 5}' >run/a_ascend_pt/profiler_info_5.json
    run -1 tl-decode run
    contains "$output" 'torch_npu.profiler.profiler.analyse'
    sql run/a_ascend_pt/ASCEND_PROFILER_OUTPUT/analysis.db "
        create table StepTraceTime (step text, computing, overlapped, communication, free, bubble);
        insert into StepTraceTime values ('3', 10.5, 1, 4, 2, 0);
        create table CommAnalyzerTime (hccl_op_name, step, start_timestamp, elapse_time);
        insert into CommAnalyzerTime values ('hcom_allReduce__1_0_1', 'step3', 1000000000000123.25, 0.004)"
    tl-decode run 2>/dev/null >out
    same "$(pick span '[.ts, .dur, .step]' <out) $(pick mark .dur <out)" '[[123250,4000,3]] [15500]'
    same "$(pick device_stat '[.source, .compute, .non_compute]' <out | jq -c unique)" '[["run/rank5",10500,3000]]'
}

@test "a cluster's step summary gives its stages, straggler and bubble, and a bad row its line" {
    paired "$FIXTURES/ranks/cluster_step_trace_time.csv" >out
    same "$(pick rank_stat '[.pipeline, .stage, .dur, .bubble]' <out)" \
        '[[0,0,400000,0],[1,0,400000,0],[0,1,400000,250000],[1,1,400000,50000]]'
    same "$(stragglers <out | jq -c 'map(.[-5:])')" '["rank3"]'
    sed '3s/100.5/x/' "$FIXTURES/ranks/cluster_step_trace_time.csv" >bad.csv
    run -1 --separate-stderr tl-decode bad.csv
    contains "$stderr" "bad.csv:3: expected a step's times"
    same "$(pick source .rank <<<"$output")" '[0,2,3]'
}

@test "groups that Kineto writes as strings, cuts short or leaves empty get their ranks" {
    jq -n '{traceEvents: [{ph: "X", cat: "cpu_op", name: "record_param_comms", pid: 1, tid: 1, ts: 1, dur: 1, args: {
            "Collective name": "allreduce", "Process Group Name": "2", "Process Group Ranks": "[1, ..., 5]",
            "Global rank start": 1, "Global rank stride": 2, "Group size": 3}}],
        distributedInfo: {rank: 1, world_size: 6, pg_config: [{pg_name: "0", pg_size: 6, ranks: "[]"},
            {pg_name: "1", pg_size: 2, ranks: "[0, 1]"}, {pg_name: "2", pg_size: 3, ranks: "[1, ..., 5]"}]}}' >a.json
    same "$(tl-decode a.json | pick group .ranks)" '[[0,1,2,3,4,5],[0,1],[1,3,5]]'
}

@test "the split and the overlapped passes of PyTorch's schedules are passes" {
    jq -n '["PP:7I0", "PP:7W0", "PP:(0F7;7B3)OVERLAP_F_B", "PP:0WAIT_SEND_F0", "PP:7REDUCE_GRAD"] | to_entries |
        map({ph: "X", cat: "user_annotation", name: .value, ts: .key, dur: 1, pid: 1, tid: 1})' >a.json
    same "$(paired a.json | pick pass '[.kind, .stage, .microbatch, .label]')" \
        '[["backward",7,0,"I0"],["backward",7,0,"W0"],["overlapped",0,7,"0F7;7B3"]]'
}

@test "Ascend's tasks are computation as its own overlap analysis has it" {
    jq -n '([["Add", "FFTS_PLUS", 1], ["KERNEL_AIVEC", "KERNEL_AIVEC", 2], ["allreduceAivKernel", "AI_VECTOR_CORE", 4]] |
            map({ph: "X", name: .[0], args: {"Task Type": .[1]}, ts: (.[2] * 10), dur: .[2], pid: 1, tid: 1})) +
        [{ph: "X", name: "hcom_allReduce__1_0_1", ts: 90, dur: 8, pid: 2, tid: 0}] +
        ([["process", 1, "Ascend Hardware"], ["process", 2, "HCCL"], ["thread", 2, "Communication"]] |
            map({ph: "M", name: "\(.[0])_name", pid: .[1], tid: 0, args: {name: .[2]}}))' >a.json
    same "$(tl-decode a.json | tl-summarize | pick device_stat '[.compute, .comm]')" '[[1000,8000]]'
}

@test "two stages that have a communicator to themselves are not taken for the pipeline's first two" {
    construct ascend-db run
    for stage in 0 1 2 3; do
        sql run/*/*/*_"$stage".db "
            delete from COMMUNICATION_OP where opId in (select opId from COMMUNICATION_TASK_INFO where dstRank > 3);
            insert into STRING_IDS values (900, 'pair0'), (901, 'pair1'), (902, 'pair2');
            update COMMUNICATION_OP set groupName =
                (select 900 + min(srcRank, dstRank) from COMMUNICATION_TASK_INFO t where t.opId = COMMUNICATION_OP.opId);
            update COMMUNICATION_TASK_INFO set srcRank = srcRank > dstRank, dstRank = dstRank > srcRank"
    done
    same "$(paired run | pick rank_stat 'select(.step == 1).peers')" '[[1],[0,2],[1,3],[2]]'
    same "$(paired run | messages length)" 48
}

@test "at the lowest profiling level, operators come from their markers" {
    construct ascend-db run --shape 3 1 1
    for file in run/*/*/*.db; do
        sql "$file" "
            insert into STRING_IDS select 1000 + opId, json_object('groupName', (select value from STRING_IDS where id = groupName),
                'opName', case substr(value, 6, 3) when 'sen' then 'HcclSend' when 'rec' then 'HcclRecv' else 'HcclAllreduce' end,
                'dataType', 'fp32', 'count', '8') from COMMUNICATION_OP join STRING_IDS on id = opName;
            insert into MSTX_EVENTS (connectionId, message, startNs) select 1000 + opId, 1000 + opId, startNs from COMMUNICATION_OP;
            insert into TASK (connectionId, startNs, endNs) select 1000 + opId, startNs, endNs from COMMUNICATION_OP;
            drop table COMMUNICATION_OP"
    done
    same "$(paired run | messages '[length, (map([.inferred, .bytes]) | unique)]')" '[32,[[true,32]]]'
}

@test "a database's passes are followed to the device through its operators" {
    sql a.db "
        create table STRING_IDS (id, value); insert into STRING_IDS values (0, 'mm');
        create table META_DATA (name, value);
        insert into META_DATA values ('parallel_group_info', '{\"g\": {\"global_ranks\": [0, 1]}}');
        create table PYTORCH_API (startNs, endNs, globalTid, name, type, connectionId);
        insert into PYTORCH_API values (10, 20, 1, 0, 50001, 0), (30, 40, 1, 0, 50001, 1);
        create table CONNECTION_IDS (id, connectionId); insert into CONNECTION_IDS values (0, 99), (1, 99), (0, 5), (1, 6);
        create table TASK (startNs, endNs, streamId, connectionId, globalTaskId);
        insert into TASK values (100, 200, 2, 5, 1), (200, 500, 2, 6, 2);
        create table COMPUTE_TASK_INFO (globalTaskId, name); insert into COMPUTE_TASK_INFO values (1, 0), (2, 0)"
    same "$(paired a.db | pick pass '[.ts, .dur, .device_ts, .device_dur]')" '[[10,10,100,100],[30,10,200,300]]'
}

@test "a filter by step keeps the gaps, and the launches of work that ran after its step" {
    construct nccl run --shape 2 1 1 --steps 3 --repeat
    same "$(tl-decode run | tl-filter --step 2-3 | pick mark 'select(.source == "run/rank0").kind' | jq -c sort)" '["gap","gap","step","step"]'
    jq '(.traceEvents[] | select(.cat == "kernel").ts) += 5000' run/host_1.2.pt.trace.json >late.json
    same "$(tl-decode late.json | tl-filter --step 2 | tl-flowpair | pick pass .device_dur | jq -c unique)" '[1000000,2000000]'
}

@test "a piped Ascend database is known though its list of tables comes late" {
    python3 "$ROOT/tests/training_run.py" ascend-db "$BATS_TEST_TMPDIR/run" --shape 2 1 1 --microbatches 256
    database=$(find "$BATS_TEST_TMPDIR/run" -name '*_0.db')
    same "$(head -c 65536 "$database" | grep -c STRING_IDS)" 0
    # shellcheck disable=SC2002
    same "$(cat "$database" | tl-decode | grep -c '"type":"span".*"name":"MatMul"')" 1024
}

@test "a rank's traces taken on demand are one source, and their order is checked before it is trusted" {
    construct nccl whole --shape 2 1 1 --repeat
    mkdir run
    for file in whole/*; do
        jq '{schemaVersion: 1, traceEvents: (.traceEvents | map(select(.name | startswith("ProfilerStep") | not))),
            padding: ("x" * 1200000), distributedInfo: (.distributedInfo + {nccl_version: "unknown"})}' "$file" >"run/${file#*/}"
    done
    mv run/host_0.1.pt.trace.json run/last-by-name.json
    gzip run/host_1.2.*
    same "$(tl-decode run | pick source .source | jq -c sort) $(tl-decode --list run | cut -f1 | uniq | wc -l)" '["run/rank0","run/rank1"] 2'
    routes='map([.from_source[-1:], .from_ts, .to_ts]) | sort'
    same "$(paired run | messages "$routes")" "$(paired whole | messages "$routes")"
    rm run/host_0.2.* run/host_1.1.*
    same "$(paired run | messages length)" 0
}

@test "on XPU, each kernel, copy and fill has the runtime's launch, and oneCCL's kernels communicate" {
    tl-decode "$FIXTURES/ranks/xpu.json" | tl-summarize | tl-flowpair >out
    same "$(pick device_stat '[.compute, .comm, .memory, .launches, .launch_delay]' <out)" '[[20000,40000,3000,4,384000]]'
    same "$(pick flow .from_name <out | jq -c sort)" \
        '["urEnqueueKernelLaunch","urEnqueueKernelLaunch","urEnqueueMemBufferWrite","urEnqueueUSMFill"]'
    same "$(pick endpoint .name <out) $(pick collective .name <out)" '[] ["oneccl_allreduce_pcie"]'
}

@test "cluster_analysis.db gives stages in order of rank, and overlapped communication is no wait" {
    mkdir -p run/cluster_analysis_output
    sql run/cluster_analysis_output/cluster_analysis.db "
        create table ClusterStepTraceTime (step text, type text, [index] text, computing numeric,
            communication_not_overlapped numeric, overlapped numeric, communication numeric, free numeric,
            stage numeric, bubble numeric);
        insert into ClusterStepTraceTime values (7, 'rank', 3, 300, 95, 5, 100, 5, 350, 50),
            (7, 'rank', 0, 100.5, 290, 10, 300, 9.5, 400, 0), (7, 'rank', 1, 100.5, 290, 10, 300, 9.5, 400, 0),
            (7, 'rank', 2, 100, 295, 5, 300, 5, 150, 250), (7, 'stage', '(2,3)', 300, 295, 5, 300, 5, 350, 250),
            (7, 'stage', '(0,1)', 100.5, 290, 10, 300, 9.5, 400, 0), (7, 'stage', '()', 0, 0, 0, 0, 0, 0, 0)"
    paired run >out
    same "$(pick rank_stat '[.pipeline, .stage, .dur, .wait, .bubble]' <out)" \
        '[[0,0,400000,290000,0],[1,0,400000,290000,0],[0,1,400000,295000,250000],[1,1,400000,95000,50000]]'
    same "$(stragglers <out)" '["run/rank3"]'
    same "$(pick device_stat 'select(.step == 7) | [.compute, .overlap, .idle]' <out | jq -c first)" '[100500,10000,9500]'
}

@test "an overlapped slot is split where its forward operators end, or else counts as neither kind" {
    # slot START: of its second forward operator. Operator 4 is recomputed within the backward pass.
    slot() {
        jq -n --argjson start "$1" '{ph: "X", pid: 1, tid: 1} as $on |
            ([["PP:7F3", 0, 20], ["PP:(0F7;7B3)OVERLAP_F_B", 100, 100], ["PP:0B7", 300, 40]] |
                map($on + {cat: "user_annotation", name: .[0], ts: .[1], dur: .[2]})) +
            ([[1, 5, 150], [2, 101, 320], [3, $start, 305], [4, 160, 170]] | map(.[0] as $id | ([.[1], "s"], [.[2], "f"]) |
                ($on + {cat: "cpu_op", name: "op", ts: .[0], dur: 10}),
                ($on + {ph: .[1], bp: "e", cat: "fwdbwd", name: "fwdbwd", id: $id, ts: .[0]})))' | paired -
    }
    slot 120 >out
    same "$(pick pass '[.kind[:1], .stage, .microbatch, .ts / 1000, .dur / 1000]' <out)" \
        '[["f",7,3,0,20],["f",0,7,100,30],["b",7,3,130,70],["b",0,7,300,40]]'
    same "$(pick rank_stat '[.forward, .backward, .overlapped]' <out)" '[[50000,110000,null]]'
    slot 185 >out
    same "$(pick rank_stat '[.forward, .backward, .overlapped]' <out)" '[[20000,40000,100000]]'
    diff out <(tl-flowpair <out)
}

@test "StepTaskInfo's overlapped rows are no bubble, and rows without names give way to the markers" {
    construct ascend-db run --shape 2 1 1 --steps 1 --microbatches 2
    times() { paired run | pick rank_stat 'select(.stage == 0) | [.forward, .backward, .overlapped, .dur - .bubble] | map(. // 0 | . / 1e6)'; }
    sql run/*/*/*_0.db "create table StepTaskInfo as select case rowid when 1 then '0' when 2 then '1' when 3 then '2F+0B'
        else '1B' end name, startNs, endNs from TASK"
    same "$(times)" '[[2,2,2,6]]'
    sql run/*/*/*_0.db "update StepTaskInfo set name = ''"
    same "$(times)" '[[2,4,0,6]]'
}

@test "marks inside a pass, or around a whole schedule, are not counted as well" {
    jq -n '[["Forward 9", 0, 100], ["PP:0F0", 0, 30], ["Forward 0", 1, 20], ["PP:0B0", 40, 50]] |
        map({ph: "X", cat: "user_annotation", name: .[0], ts: .[1], dur: .[2], pid: 1, tid: 1})' >a.json
    same "$(paired a.json | pick rank_stat '[.forward, .backward]')" '[[30000,50000]]'
}
