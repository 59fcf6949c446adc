#!/usr/bin/env bats
# Training runs. training_run.py says how long each pass takes; by default there are 4 stages, 2 steps
# and 4 microbatches, so 3 * 2 * 4 * 2 = 48 messages.
load common
load training

@test "device time is the union of each class, exactly, and work keeps its launch's step" {
    tl-decode "$FIXTURES/ranks/device.json" | tl-summarize >out
    same "$(pick source '[.rank, .origin]' <out)" '[[3,"2000000000000000"]]'
    same "$(pick device_stat '[.step, .compute, .comm, .overlap, .non_compute, .idle]' <out)" \
        '[[null,110500,45000,5500,49500,60000],[1,100500,45000,5500,39500,0],[2,10000,0,0,10000,10000]]'
    same "$(pick device_stat 'select(.step == null) | [.idle_host, .idle_kernel, .launches, .launch_delay]' <out)" \
        '[[50000,10000,3,84000]]'
    same "$(pick stat 'select(.name == "gemm").self' <out)" '[100500]'
    same "$(pick series .max <out | jq -c sort)" '[512,2048]'
}

# Of the kernel's 45 us, gemm covers the first 5.5.
@test "the calls of a batch share their kernel, and launches pair without flow events" {
    paired "$FIXTURES/ranks/device.json" >out
    same "$(pick endpoint 'select(.cat == "p2p") | [.role, .peer, .bytes, .ts, .step, .wait]' <out | jq -c sort)" \
        '[["recv",2,null,105000,1,39500],["send",4,16,105000,1,0]]'
    same "$(pick flow .to_name <out)" '["gemm","ncclDevKernel_SendRecv","CopyHostToDevice"]'
}

@test "work whose launch is missing, or lies in no pass, is no waiting either" {
    p2p_waits() { paired - | pick endpoint 'select(.cat == "p2p").wait' | jq -c sort; }
    same "$(grep -v hipLaunchKernel "$FIXTURES/ranks/device.json" | p2p_waits)" '[0,39500]'
    sed '2a {"ph":"X","cat":"user_annotation","name":"PP:0F0","pid":9,"tid":9,"ts":40,"dur":30},' \
        "$FIXTURES/ranks/device.json" >marked.json
    same "$(paired marked.json | pick pass '[.kind, .device_ts]')" '[["forward",null]]'
    same "$(p2p_waits <marked.json)" '[0,39500]'
}

@test "messages whose operators are numbered have one flow_stat for each direction" {
    construct ascend-json run --shape 2 1 1 --steps 3 --microbatches 4
    paired run >out
    same "$(messages 'map(.from_name) | unique | length > 2' <out)" true
    same "$(pick flow_stat 'select(.cat == "p2p") | [.name, .from_source, .count, .bytes]' <out)" \
        '[["hcom_send","run/rank0",12,12288],["hcom_send","run/rank1",12,12288]]'
}

@test "every form gives the messages, the schedule, the straggler and who came last" {
    for form in gloo nccl ascend-json ascend-db; do
        construct "$form" "$form" --slow 2
        paired "$form" >out
        same "$(messages '[length, (map(.latency >= 0 and .inferred == null) | all)]' <out)" '[48,true]'
        same "$(pick pass 'select(.step == 2 and (.source | endswith("1"))) | "\(.kind[:1])\(.microbatch)"' <out |
            jq -r 'join(" ")')" 'f0 f1 f2 b0 f3 b1 b2 b3'
        same "$(pick rank_stat 'select(.step == 1) | [.stage, .forward / 1e6, .backward / 1e6, .peers]' <out)" \
            '[[0,4,8,[1]],[1,4,8,[0,2]],[2,12,24,[1,3]],[3,4,8,[2]]]'
        same "$(stragglers <out)" "[\"$form/rank2\"]"
    done
    same "$(paired gloo | pick collective '[.count, .last]')" '[[4,"gloo/rank0"],[4,"gloo/rank0"]]'
}

@test "a 4x4x4 run compares replicas, and a balanced one names nobody" {
    for form in gloo nccl; do
        construct "$form" "$form" --shape 4 4 4 --slow 37
        paired "$form" >out
        same "$(stragglers <out)" "[\"$form/rank37\"]"
        same "$(messages length <out)" 768
        same "$(pick rank_stat 'select(.source | endswith("/rank37")) | [.pipeline, .stage]' <out)" '[[5,2],[5,2]]'
    done
    same "$(pick collective 'select(.sources | index("nccl/rank5")) | [.count, .last]' <out | jq -c unique)" '[[4,"nccl/rank5"]]'
    same "$(paired nccl --group pp_5 --step 2 | pick rank_stat '.source[9:]')" '["5","21","37","53"]'
    construct nccl balanced --shape 4 4 4
    same "$(paired balanced | stragglers)" '[]'
    construct gloo stage --shape 2 2 1 --slow 2 3
    same "$(paired stage | stragglers)" '["Stage 1"]'
}

@test "without passes, the straggler is the device that computes longest, if anyone waits for it" {
    construct ascend-summary summary --shape 4 4 4 --slow 37
    construct ascend-json ascend --shape 4 4 4 --slow 37
    construct nccl nccl --shape 4 4 4 --slow 37
    sed -i 's/"fwdbwd"/"other"/g' nccl/* ascend/*/*/trace_view.json
    for run in summary ascend nccl; do
        paired "$run" >out
        same "$(pick pass .kind <out) $(stragglers <out)" "[] [\"$run/rank37\"]"
        same "$(pick rank_stat '[(.source | endswith("/rank37")), .busy / 1e6]' <out | jq -c unique)" '[[false,12],[true,36]]'
    done
    # computing, communication and free time of a second rank, beside one with 100, 300 and 200
    beside() {
        printf '%s\n' 'Step,Type,Index,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Bubble' \
            1,rank,0,100,300,0,300,200,0 "1,rank,1,$1,$2,0,$2,$3,0" | paired - | pick finding 'select(.kind == "straggler").source[-5:]'
    }
    same "$(beside 160 240 200) $(beside 160 300 140)" '["rank1"] []'
}

@test "a task that waits for a call is no work, though it is launched like any other" {
    construct ascend-json run --shape 2 1 1 --slow 1
    sed -i 's/"fwdbwd"/"other"/g' run/*/*/trace_view.json
    tl-decode run >decoded
    same "$(pick endpoint 'select(.name == "EVENT_WAIT").activity' <decoded | jq -c unique)" '["idle"]'
    in_calls=$(jq -s 'map(select(.name == "EVENT_WAIT") | select(.type == "span").dur) | add' decoded)
    same "$(tl-flowpair decoded | pick rank_stat .wait | jq add)" "$in_calls"
}

@test "peers are inferred and marked, but only where the checks hold" {
    for form in gloo nccl; do
        construct "$form" "$form" --no-peers
        same "$(paired "$form" | messages '[length, (map(.inferred) | all)]')" '[48,true]'
    done
    same "$(paired gloo --ranks 3-0 | messages length)" 0
    sed -i '0,/gloo:send/s//other/' gloo/host_3.pt.trace.json
    paired gloo >out
    same "$(messages length <out)" 32
    same "$(pick endpoint .unpaired <out | jq length)" 31
}

@test "among groups that have no names, the one that fits every rank carries the messages" {
    construct gloo placed --shape 2 2 1 --no-names
    construct gloo bare --shape 2 2 1 --no-names --no-peers
    for run in placed bare; do
        same "$(paired "$run" | messages 'map([.from_source[-1:], .to_source[-1:], .inferred]) | [length, unique]')" \
            '[32,[["0","2",true],["1","3",true],["2","0",true],["3","1",true]]]'
    done
}

# staged_run PLACES: two pipelines, of the even and the odd ranks, in which one microbatch goes through
# six stages and back. PLACES says where each stage runs. No call names its peer.
staged_run() {
    rm -rf run && mkdir run
    for rank in 0 1 2 3 4 5; do
        jq -n --argjson rank "$rank" --argjson places "$1" '
            def span($name; $ts; $dur): {ph: "X", cat: "user_annotation", name: $name, pid: 1, tid: 1, ts: $ts, dur: $dur};
            def call($stage; $role; $kind; $other; $ts): select($other >= 0 and $other < 6 and $places[$other] != $places[$stage]) |
                span("PP:\($stage)\($role | ascii_upcase)_\($kind)0"; $ts; 5), span("gloo:\($role)"; $ts + 1; 3);
            {distributedInfo: {rank: $rank, world_size: 6, pg_config: [[[range(6)], [range($rank % 2; 6; 2)], [0, 1 | . + $rank - $rank % 2]][] |
                {pg_name: tostring, ranks: .}]},
             traceEvents: [span("ProfilerStep#1"; 0; 2000), (range(6) as $stage | select($places[$stage] == ($rank / 2 | floor)) |
                (["F", 1, $stage], ["B", -1, 11 - $stage]) as [$kind, $onward, $turn] |
                call($stage; "recv"; $kind; $stage - $onward; 100 * $turn), span("PP:\($stage)\($kind)0"; 100 * $turn + 10; 70),
                call($stage; "send"; $kind; $stage + $onward; 100 * $turn + 90))]}' >"run/$rank.json"
    done
}

@test "a schedule's annotations give the peers of a ring or a V, in the replica that they belong to" {
    routes() { tl-decode "$@" | tl-flowpair | messages 'map(select(.inferred) | .from_source[-1:] + .to_source[-1:]) | sort | join(" ")'; }
    staged_run '[0,1,2,0,1,2]'
    same "$(routes run)" '"02 02 04 13 13 15 20 20 24 24 31 31 35 35 40 42 42 51 53 53"'
    same "$(for file in run/*; do tl-decode "$file" | tl-flowpair; done | tl-flowpair | messages length)" 20
    # Rank 3 runs the stage that rank 0 sends to, but in the other pipeline.
    same "$(routes run/[03].json)" '""'
    staged_run '[0,1,2,2,1,0]'
    same "$(routes run)" '"02 02 13 13 20 20 24 24 31 31 35 35 42 42 53 53"'
}

@test "a collective that names no group is matched only where one group is left" {
    construct gloo run --shape 2 2 1 --slow 1
    same "$(paired run | pick collective '[(.sources | map(.[-1:]) | add), .last]' | jq -c sort)" \
        '[["01","run/rank1"],["01","run/rank1"],["23","run/rank3"],["23","run/rank3"]]'
    # Clocks of different hosts prove nothing, and all four ranks make the same calls.
    sed -i 's/"host_name": "host"/"host_name": "other"/' run/host_[23].*
    same "$(paired run | pick collective .count) $(paired run | pick endpoint .role | jq length)" '[] 8'
}

# gloo_run GROUPS CALLS: four ranks on one host. CALLS gives each [name, tid, start, end], in ms, from its rank.
gloo_run() {
    rm -rf run && mkdir run
    for rank in 0 1 2 3; do
        jq -n --argjson rank "$rank" --argjson groups "$1" '{host_name: "host",
            distributedInfo: {rank: $rank, world_size: 4, pg_config: [[[0, 1, 2, 3]] + $groups | to_entries[] |
                select(.value | index($rank)) | {pg_name: "\(.key)", ranks: .value}]},
            traceEvents: [["ProfilerStep#1", 1, 0, 999], ($rank | '"$2"' | .[0] |= "gloo:" + .) |
                {ph: "X", cat: "user_annotation", name: .[0], pid: 1, tid: .[1], ts: (.[2] * 1000), dur: ((.[3] - .[2]) * 1000)}]}' \
            >"run/$rank.json"
    done
    paired run | pick collective '"\(.name[5:]) \(.sources | map(.[-1:]) | add) \(.last[-1:]) \(.wait / 1e6)"' | jq -r 'sort | join(", ")'
}

@test "a collective of all ranks is told from smaller ones by their threads, or by a rank that all wait for" {
    pairs='[[0,1],[2,3]]' mesh='[[0,1],[2,3],[0,2],[1,3]]'
    # Each pair reduces and broadcasts at a time of its own, on threads 20 and 21.
    # shellcheck disable=SC2016
    own='(. / 2 | floor * 50) as $at | ["all_reduce", 20, $at + . % 2, $at + 9], ["broadcast", 21, $at + 10 + . % 2, $at + 19]'
    found='broadcast 01 1 1, broadcast 23 3 1'
    same "$(gloo_run "$pairs" "($own), [\"barrier\", 10, 100 + ., 110]")" "all_reduce 01 1 1, all_reduce 23 3 1, barrier 0123 3 6, $found"
    # The barrier might as well be those of 0 and 2 and of 1 and 3, even if both of 2 and 3 are late.
    same "$(gloo_run "$mesh" "($own), [\"barrier\", 10, 100 + ., 110]")" "all_reduce 01 1 1, all_reduce 23 3 1, $found"
    same "$(gloo_run "$mesh" '["barrier", 10, (if . < 2 then 100 else 200 end), 202]')" ''
    # Rank 0 leaves the broadcast before rank 1 has come; only rank 3 waits.
    same "$(gloo_run "$mesh" '["barrier", 10, (if . == 3 then 200 else 100 end), 202],
        ["broadcast", 11] + [[300, 301], [350, 355], [300, 302], [300, 356]][.]')" 'barrier 0123 3 300, broadcast 0123 1 50'
}

@test "batches of messages get their arrows from the passes around them" {
    for form in ascend-json ascend-db; do
        construct "$form" "$form" --batched --slow 2
        construct "$form" plain-"$form" --slow 2
        paired "$form" >out
        routes='map([.from_source[-1:], .to_source[-1:], .to_ts + .to_dur]) | sort'
        same "$(messages "$routes" <out)" "$(paired plain-"$form" | messages "$routes")"
        same "$(messages '[length, (map(.inferred) | all)]' <out) $(pick collective .name <out | grep -c batch)" '[48,true] 0'
    done
}

@test "the batches of an interleaved pipeline get arrows round the ring, and wait for the peer that came last" {
    routes='map([.from_source[-1:], .to_source[-1:], .from_ts % 1e9, .to_ts % 1e9]) | sort'
    # size chunks microbatches messages: 2 steps * 2 ways * microbatches * (size * chunks - 1)
    for shape in '2 2 4 48' '3 3 3 96' '4 2 8 224'; do
        read -r size chunks microbatches count <<<"$shape"
        options=(--shape "$size" 1 1 --chunks "$chunks" --microbatches "$microbatches" --slow 1)
        construct ascend-json "run$size" --batched "${options[@]}"
        construct nccl "recorded$size" "${options[@]}"
        paired "run$size" >out
        paired "recorded$size" >known
        same "$(messages '[length, (map(.inferred) | all)]' <out)" "[$count,true]"
        same "$(messages "$routes" <out)" "$(messages "$routes" <known)"
    done
    same "$(pick rank_stat 'select(.stage == 0 or .stage == 2) | .peers[.peer_waits | index(max)]' <out)" '[1,1,1,1]'
    same "$(pick rank_stat 'select(.stage == 0 or .stage == 2) | .peers[.peer_waits | index(max)]' <known)" '[1,1,1,1]'
    # Batches that never meet cannot have held one another's messages.
    file=run4/host_2_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json
    jq 'map(if .name | startswith("hcom_batch") then .dur = 1 else . end)' "$file" >short && mv short "$file"
    same "$(paired run4 | messages 'map(.from_source[-1:] + .to_source[-1:]) | unique')" '["01","03","10","30"]'
}

@test "marks that give no microbatch take it from the flows, so that an interleaved pipeline is known as one" {
    construct ascend-json run --shape 2 1 1 --chunks 2 --steps 1 --batched
    paired run | jq -c 'select(.type == "pass") | {type: "mark", source, kind, step, ts, dur}' >marks
    tl-decode run | jq -c --slurpfile marks marks '(select(.type == "end").source as $own | $marks[] | select(.source == $own)), .' |
        tl-flowpair --only >out
    same "$(pick pass 'select(.source == "run/rank0" and .kind == "forward" and .marked).microbatch' <out)" '[0,1,0,1,2,3,2,3]'
    same "$(messages length <out)" 24
}

@test "a pass keeps its host's times, and is followed to where the device ran it" {
    construct nccl run --shape 2 1 1 --steps 1
    same "$(paired run | pick pass 'select(.source == "run/rank0" and .microbatch == 0) | [.ts, .dur, .device_ts, .device_dur]' |
        jq -c '[.[0], .[1][3]]')" '[[1000000,250000,1000000,1000000],2000000]'
}

@test "a marked pass is net of the wait for its input, and keeps its stage" {
    jq -n '{distributedInfo: {rank: 1}, traceEvents: [["PP:1RECV_F0", 0, 5], ["gloo:recv", 2, 68], ["PP:1F0", 10, 90],
        ["PP:1B0", 100, 50]] | map({ph: "X", cat: "user_annotation", name: .[0], ts: .[1], dur: .[2], pid: 1, tid: 1})}' >a.json
    paired a.json >out
    same "$(pick pass '[.kind, .stage, .microbatch]' <out)" '[["forward",1,0],["backward",1,0]]'
    same "$(pick rank_stat '[.forward, .backward, .wait]' <out)" '[[30000,50000,60000]]'
}

@test "ranks summarized apart merge to the whole, and a second run changes nothing" {
    stages() { tl-summarize | tl-flowpair; }
    results() { grep -v '^{"type":"\(stream\|frame\)' | sort; }
    construct nccl recorded --shape 2 2 1 --slow 1
    construct gloo inferred --no-peers --slow 1
    construct gloo unnamed --shape 2 2 1 --no-names --slow 1
    construct ascend-db batched --shape 3 1 1 --batched
    construct ascend-summary exchanged --shape 2 1 1 --batched
    construct ascend-json ring --shape 3 1 1 --chunks 2 --microbatches 3 --batched --slow 1
    construct nccl coalesced --shape 3 1 1 --chunks 2 --microbatches 6 --slow 1
    for run in recorded inferred unnamed batched exchanged ring coalesced; do
        tl-decode "$run" | stages >whole
        for file in "$run"/*; do tl-decode "$file" | stages; done | stages >merged
        diff <(results <whole) <(results <merged)
        diff <(results <whole) <(stages <whole | results)
    done
}

@test "an Ascend rank with both forms is read once, and nothing is written beside it" {
    construct ascend-json run --shape 2 1 1
    construct ascend-db run --shape 2 1 1
    before=$(find run -type f -exec cksum {} +)
    same "$(tl-decode run | pick source '[.source, .format]')" '[["run/rank0","ascend"],["run/rank1","ascend"]]'
    same "$(tl-decode run 2>&1 >/dev/null)" '' # its side files are read, not skipped
    same "$(find run -type f -exec cksum {} +)" "$before"
    same "$(gzip <"$FIXTURES/ranks/ascend.db" | tl-decode - | pick mark .kind)" '["step","forward","backward"]'
}

@test "StepTaskInfo and opConnectionId are used where msprof-analyze has added them" {
    construct ascend-db run --shape 2 1 1 --steps 1 --microbatches 1
    for file in run/*/*/*.db; do
        sql "$file" "
            drop table COMMUNICATION_TASK_INFO;
            alter table COMMUNICATION_OP add opConnectionId;
            update COMMUNICATION_OP set opConnectionId = '1_' || opId;
            create table StepTaskInfo as select iif(rowid = 1, '7', '7b') name, startNs, endNs from TASK"
    done
    paired run >out
    same "$(messages 'map(.inferred)' <out)" '[null,null]'
    same "$(pick pass '[.kind, .microbatch]' <out | jq -c unique)" '[["backward",7],["forward",7]]'
}

@test "invalid JSON in names and arguments is repaired" {
    printf '{"traceEvents": [\n' >a.json
    printf '{"ph": "X", "cat": "cpu_op", "name": "%b", "pid": 1, "tid": 1, "ts": 1, "dur": 1, "args": {"x": inf}},\n' \
        'C:\\Users' 'say "hi"' 'a\nb\001' '\0377' >>a.json
    printf '{}]}' >>a.json
    same "$(tl-decode a.json | pick span .name)" '["C:\\Users","say \"hi\"","a\nb\u0001","�"]'
}

@test "1,024 ranks need few open files, and the text report has the tables" {
    construct gloo many --shape 2 512 1 --steps 1 --microbatches 1 --slow 700
    ulimit -n 64
    run -0 tl-report --text many
    contains "$output" 'rank700 is the straggler'
    contains "$output" 'Ranks, busiest first'
    contains "$output" 'Waiting for messages'
    [[ $output != *'"gloo:recv" takes'* ]]
}

@test "thousands of passes are each written once, after their rank's steps" {
    construct gloo run --shape 4 1 1 --steps 3 --microbatches 200
    runs() {
        paired run "$@" | jq -r 'select(.type == "pass" or .type == "rank_stat") | .type + .source[-1:]' |
            uniq -c | xargs
    }
    same "$(runs)" "$(printf '3 rank_stat%s 1200 pass%s\n' 0 0 1 1 2 2 3 3 | xargs)"
    same "$(runs --ranks 1,3 --step 2)" '1 rank_stat1 400 pass1 1 rank_stat3 400 pass3'
}

@test "a database that is cut short is damage, not a file to skip" {
    mkdir run
    head -c 700 "$FIXTURES/ranks/ascend.db" >run/ascend_pytorch_profiler_0.db
    run -1 --separate-stderr tl-decode run
    same "$(pick problem .what <<<"$output")" '["unreadable"]'
}
