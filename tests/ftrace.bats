#!/usr/bin/env bats
# ftrace text in its forms and wrappers, and what becomes of kernel events.
load common

TWO_THREADS=$FIXTURES/kernel/two-threads.txt
TURNS='[["app",100000],["io pool",40000],["app",50000],["io pool",30000],["app",500000]]'

turns() {
    pick span 'select(.tid) | [.name, .dur]'
}

# Each argument is "TID MICROSECONDS EVENT: BODY".
lines() {
    local tid us rest
    for line; do
        read -r tid us rest <<<"$line"
        printf ' task-%s [000] 1.%06d: %s\n' "$tid" "$us" "$rest"
    done
}

switch() {
    echo "$1 $2 sched_switch: prev_comm=task prev_pid=$1 prev_prio=120 prev_state=S ==> next_comm=task next_pid=$3 next_prio=120"
}

@test "a turn on a CPU tells of the pause before it" {
    tl-decode "$TWO_THREADS" >out
    same "$(turns <out)" "$TURNS"
    same "$(pick span 'select(.tid) | [.pid, .wakeup, .preempted, .blocked, .sleeping, .open]' <out)" \
        '[[10,10000,null,null,null,null],[10,60000,null,null,null,null],[10,null,40000,null,null,null],[10,20000,null,300000,null,null],[10,20000,null,null,280000,true]]'
    same "$(pick span 'select(.tid == 11) | .args' <out)" \
        '[{"prio":100,"end_state":"D","waker":10},{"prio":100,"end_state":"S","blocked_in":"wait_on_page","io_wait":true}]'
    same "$(pick track 'select(.kind == "thread") | [.pid, .tid, .process, .thread]' <out)" '[[10,10,"app","app"],[10,11,"app","io pool"]]'
}

@test "thread states add up, merge and survive a filter" {
    tl-decode "$TWO_THREADS" | tl-summarize >one
    same "$(pick thread_stat '[.tid, .turns, .running, .runnable, .sleeping, .blocked, .wakeup.count, .wakeup.max]' <one)" \
        '[[10,2,150000,70000,280000,0,2,20000],[11,2,70000,80000,0,300000,2,60000]]'
    tl-summarize one | cmp - one
    same "$(tl-decode "$TWO_THREADS" | tl-join-names | jq -c 'select(.type == "span" and .tid == 11)' | tl-summarize |
        pick thread_stat '[.tid, .running, .blocked]')" '[[11,70000,300000]]'
}

@test "the text report lists CPUs, processes and threads" {
    run -0 tl-render-text <(tl-decode "$TWO_THREADS")
    [[ $output =~ 0\ +190\ .s\ +19\.0%\ +3\ +300-1800 ]]
    [[ $output =~ 220\ .s\ +100[.0]*%\ +4\ +app\ \(10\) ]]
    [[ $output =~ 70\.0\ .s\ +80\.0\ .s\ +300\ .s.*io\ pool\ \(11\) ]]
}

@test "every form of line is read" {
    for start in 'a-7 [001]' '  a-7  (  7) [001] d..2' 'a-7 (-------) [001] d...2..' 'a [2]: b-1-7 [001] .....' '<...>-7 [1]'; do
        same "$(echo "$start 99999.000000123: tracing_mark_write: I|7|a|b" | tl-decode | tl-join-names | pick span '[.ts, .pid, .tid, .name]')" \
            '[[99999000000123,7,7,"a|b"]]'
    done
    same "$(printf 'a-7 [0] 1.5: print: 0xffff0s: I|7|x\r\na-7 [0] 2.5: 0: I|7|y' | tl-decode | pick span .name)" '["x","y"]'
}

@test "trace-cmd's short and raw bodies are read" {
    tl-decode >out <<'EOF'
version = 6
CPU 1 is empty
cpus=2
 <idle>-0 [000] 1.000001: sched_wakeup:         k/0:1:5 [120] CPU:000
 <idle>-0 [000] 1.000003: sched_switch:         swapper/0:0 [120] R ==> k/0:1:5 [98]
  k/0:1-5 [000] 1.000008: sched_switch:         prev_comm=k/0:1 prev_pid=5 prev_prio=98 prev_state=2 next_comm=swapper/0 next_pid=0 next_prio=120
EOF
    same "$(pick span '[.name, .tid, .dur, .wakeup, .args]' <out)" '[["k/0:1",5,5000,2000,{"prio":98,"end_state":"D"}]]'
    same "$(pick problem .what <out)" '[]'
}

@test "atrace -z, with or without a terminal's CRs" {
    for newline in '\n' '\r\n'; do
        python3 -c "import sys, zlib; sys.stdout.buffer.write((b'capturing trace... done\nTRACE:\n' +
            zlib.compress(sys.stdin.buffer.read(), 0) + b'stray').replace(b'\n', b'$newline'))" <"$TWO_THREADS" >trace
        same "$(tl-decode trace | turns)" "$TURNS"
    done
}

@test "systrace pages, new and old" {
    {
        printf '%s\n' '<!DOCTYPE html>' '<script class="trace-data" type="application/text">' 'PROCESS DUMP' \
            'USER PID PPID VSZ RSS WCHAN PC S NAME COMM' 'u0 10 1 5 5 poll 0 S com.example app' '</script>' \
            '  <script class="trace-data" type="application/text">'
        cat "$TWO_THREADS"
    } >page
    run -1 tl-decode page
    echo '  </script>' >>page
    same "$(tl-decode page | turns)" "$TURNS"
    same "$(tl-decode page | pick track 'select(.tid == 11) | .process')" '["com.example"]'
    { printf '<html>\n  var linuxPerfData = "\\\n' && sed 's/$/\\n\\/' "$TWO_THREADS" && printf '%s\n' '\n";'; } >old
    same "$(tl-decode old | turns)" "$TURNS"
}

@test "systemTraceEvents joins the JSON's source, and learns processes from it" {
    sed 's/([ 0-9-]*) //; /tracing_mark/d' "$TWO_THREADS" | head -c -1 |
        jq -Rs '{systemTraceEvents: ., traceEvents: [{ph: "X", name: "read", pid: 9, tid: 11, ts: 1000120, dur: 5}]}' | tl-decode >out
    same "$(turns <out)" "$TURNS"
    same "$(pick span 'select(.tid == 11) | .pid' <out)" '[9,9]'
    same "$(pick counter .value <out)" '[300000,1800000]'
    same "$(pick source .format <out)" '["chrome"]'
}

@test "atrace's async markers and counters" {
    lines '1 1 print: S|5|load|1' '1 2 print: S|5|load|1' '1 3 print: S|5|load|2' '2 4 print: F|5|load|1' '2 9 print: F|5|load|2' \
        '1 10 print: G|5|net|get|7' '1 12 print: H|5|net|7' '1 13 print: N|5|net|drop' \
        '1 14 print: C|5|depth|2.5|cat' '1 15 print: hello' | tl-decode | tl-join-names >out
    same "$(pick span '[.kind, .pid, .track_name, .name, .dur]' <out)" \
        '[["async",5,"load","load",3000],["async",5,"load","load",6000],["async",5,"net","get",2000],["async",5,"net","drop",0]]'
    same "$(pick counter '[.pid, .name, .value]' <out)" '[[5,"depth",2.5]]'
    same "$(pick problem '[.what, .line]' <out)" '[["unparsed_marker",10]]'
}

@test "a process learnt late covers the whole thread, and lines may be out of order" {
    same "$(lines '7 9 print: I|3|x' "$(switch 7 5 0)" "$(switch 0 1 7)" | tl-decode | pick span 'select(.tid) | [.pid, .dur]')" '[[3,4000]]'
}

@test "a lost switch leaves one turn open and spoils no other" {
    lines "$(switch 0 1 7)" "$(switch 8 5 9)" "$(switch 9 6 0)" | tl-decode >out
    same "$(pick span '[.tid, .dur, .depth, .open]' <out)" '[[7,4000,0,true],[9,1000,0,null]]'
    same "$(pick problem .what <out)" '["missed_switch"]'
}

@test "binder calls, work items and other counters" {
    lines '1 1 binder_transaction: transaction=4 dest_node=1 dest_proc=2 dest_thread=0 reply=0 flags=0x10 code=0x1' \
        '2 2 binder_transaction_received: transaction=4' \
        '2 5 binder_transaction: transaction=5 dest_node=0 dest_proc=1 dest_thread=1 reply=1 flags=0x0 code=0x0' \
        '1 7 binder_transaction_received: transaction=5' \
        '3 8 workqueue_execute_start: work struct 00ff: function flush' '3 9 workqueue_execute_end: work struct 00ff' \
        '0 10 cpu_idle: state=4294967295 cpu_id=3' '0 11 cpu_frequency_limits: min=1 max=2 cpu_id=3' \
        '0 12 clock_set_rate: bus state=5 cpu_id=0' '0 13 thermal_temperature: thermal_zone=soc id=0 temp_prev=1 temp=41000' \
        '1 14 rss_stat: mm_id=1 curr=1 member=1 size=4096B' '0 15 sys_enter: irq=1' | tl-decode | tl-join-names >out
    same "$(pick span '[.tid, .name, .dur]' <out)" '[[1,"binder transaction",6000],[2,"binder reply",3000],[3,"flush",1000]]'
    same "$(tl-flowpair out | pick flow '[.from_name, .to_name]')" '[["binder transaction","binder reply"]]'
    same "$(pick counter '[.name, .cpu, .value]' <out)" \
        '[["cpu_idle",3,-1],["cpu_min_frequency",3,1],["cpu_max_frequency",3,2],["bus frequency",null,5],["soc temperature",null,41000],["mem.rss.anon",null,4096]]'
    contains "$(pick problem .message <out)" 'sys_enter (1)'
}

@test "a trace cut inside a line is damaged, and keeps the rest" {
    head -c -40 "$TWO_THREADS" >cut.txt
    run -1 --separate-stderr tl-decode cut.txt
    # shellcheck disable=SC2154
    contains "$stderr" 'cut.txt:18: expected a whole line'
    same "$(pick span .name <<<"$output" | jq length)" 6
}

@test "a large trace gives the same bytes on any number of threads, and the same states in both forms" {
    "$ROOT/scripts/bench/generate_sched.py" 12000 big.txt big.pftrace
    tl-decode --threads 1 big.txt >one
    tl-decode --threads 3 --memory 100K big.txt | cmp - one
    # Protobuf starts no span at each CPU's first switch.
    late='select(.tid and .ts > 100200000000) | [.ts, .dur, .pid, .tid, .name, .wakeup, .sleeping, .args]'
    pick span "$late" <one >text
    (($(jq length text) > 1000))
    tl-decode big.pftrace | pick span "$late" | jq -c sort | cmp - <(jq -c sort text)
}

@test "many process counters do not blur a CPU's frequency" {
    {
        seq 2000 | awk '{ printf " a-1 [0] 1.%06d: print: C|%d|n|1\n", $1, $1 }'
        seq 200 | awk '{ printf " a-1 [0] 2.%06d: cpu_frequency: state=%d cpu_id=0\n", $1, $1 }'
    } | tl-decode | tl-summarize >out
    same "$(pick series 'select(.count == 200) | .ts | length' <out)" '[200]'
}

@test "a binder call that fails ends there, and leaves the spans around it alone" {
    lines '7 1 tracing_mark_write: B|7|outer' '7 2 binder_return: cmd=0x7211 BR_FAILED_REPLY' \
        '7 3 binder_transaction: transaction=1 dest_node=1 dest_proc=8 dest_thread=0 reply=0 flags=0x0 code=0x3' \
        '7 5 binder_return: cmd=0x7205 BR_DEAD_REPLY' '7 9 tracing_mark_write: E|7' | tl-decode >out
    same "$(pick span '[.name, .dur]' <out)" '[["outer",8000],["binder transaction",2000]]'
}

@test "parts after a cookie, spaces after a line, and an overwritten buffer" {
    { lines '7 1 tracing_mark_write: S|7|load|12|category' '7 2 tracing_mark_write: B|7|draw' '7 3 tracing_mark_write: E' \
        '7 4 tracing_mark_write: F|7|load|12' && echo '##### CPU 1 buffer started ####'; } | sed 's/$/ /' | tl-decode >out
    same "$(pick span '[.name, .dur]' <out)" '[["load",3000],["draw",1000]]'
    same "$(pick problem .what <out)" '["lost_events"]'
}

@test "trace-cmd's instances, time differences, raw flags and letter for idle" {
    printf '%s %16s-%-5d [000]%s\n' 'inst:' task 7 ' d..2.  1.000001:          sched_switch: a:0 [120] R ==> task:7 [120]' \
        '     ' task 7 '-0x1  1.000002: (+1)     sched_switch: task:7 [120] W ==> a:0 [120]' \
        'inst:' task 7 ' .....  1.000003: (+1)     print: tracing_mark_write: I|7|mark' | tl-decode | tl-join-names >out
    same "$(pick span '[.name, .thread, .dur, .args.end_state]' <out)" '[["task","task",1000,"I"],["mark","task",0,null]]'
}

@test "flags that run into the time end where those of other lines do" {
    times() {
        printf ' a-7 [000] %s: 0: I|7|x\n' "$@" | tl-decode | pick span .ts
    }
    same "$(times d..2123456.000001 ....123456.000002)" '[123456000001000,123456000002000]'
    same "$(times d..21123456.000001 d..2.123456.000002)" '[123456000001000,123456000002000]'
    same "$(times 'd..21 99999.500000' d..21100000.500000)" '[99999500000000,100000500000000]'
    same "$(times d..2.123456789012 d..21123456789013)" '[123456789012,123456789013]'
}

@test "the latency format, of the kernel and of trace-cmd" {
    tl-decode "$FIXTURES/kernel/latency.txt" | tl-join-names >out
    same "$(pick span '[.name, .ts / 1000, .dur / 1000, .tid, .cpu, .wakeup]' <out)" \
        '[["long-named task",12,12333,21,10,9000],["draw",40,160,21,null,null]]'
    same "$(pick problem '[.what, .count]' <out)" '[["unread_kernel_event",1]]'
    same "$(echo '     a-b-7       2d..1. 50.000002: print:    tracing_mark_write: I|7|x' | tl-decode | tl-join-names | pick span '[.ts, .thread, .tid]')" \
        '[[50000002000,"a-b",7]]'
}

@test "layouts that are not read are refused with what to change" {
    run -1 --separate-stderr tl-decode <<EOF
# tracer: nop
     bash    7   0 0 00000000 00000000 [0001e240] 0.003ms (+0.001ms): sched_waking: comm=a pid=8 prio=120 target_cpu=000
EOF
    # shellcheck disable=SC2154
    contains "$stderr" 'options verbose'
}

@test "a thread id that is used again does not keep its process" {
    for between in '1 40 task_newtask: pid=8 comm=task clone_flags=0 oom_score_adj=0' '1 40 sched_process_free: comm=task pid=8 prio=120'; do
        same "$(lines "$(switch 0 10 8)" '8 15 print: I|7|a' "$(switch 8 20 0)" "$between" "$(switch 0 50 8)" "$(switch 8 55 0)" |
            tl-decode | pick span 'select(.tid) | [.pid, .dur, .sleeping]')" '[[7,10000,null],[null,5000,null]]'
    done
}

@test "systemTraceEvents moves to the JSON's clock if its note tells of another" {
    moved() {
        jq -n --arg text "$(lines "7 0 0: trace_event_clock_sync: parent_ts=$1" '7 5 0: I|7|x')" '{traceEvents: [], systemTraceEvents: $text}' |
            tl-decode | pick span .ts
    }
    same "$(moved 0.25) $(moved 0.999997) $(moved 0)" '[250005000] [1000005000] [1000005000]'
}

@test "interrupts" {
    same "$(lines '0 1 softirq_entry: vec=1 [action=TIMER]' '0 2 irq_handler_entry: irq=9 name=i2c bus' '0 4 irq_handler_exit: irq=9 ret=handled' \
        '0 9 softirq_exit: vec=1 [action=TIMER]' | tl-decode | pick span '[.name, .dur]')" '[["TIMER",8000],["IRQ (i2c bus)",2000]]'
}
