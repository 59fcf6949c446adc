#!/usr/bin/env bats
# Perfetto's protobuf. Traces are written by field number: see protobuf.py.
load common

THREAD='10:1 13:1 59{11{11:1}} 60{1:1 4{1:5 2:6 5:"main"}}'

encode() {
    "$ROOT/tests/protobuf.py"
}

decode() {
    encode | tl-decode | tl-join-names >out
}

@test "interning is per sequence, may follow its use, and ends with a clear" {
    decode <<EOF
$THREAD
10:2 13:1 12{2{1:1 2:"other"}}
8:10 10:1 13:2 11{9:1 10:1 3:[1,2]} 12{2{1:1 2:"first"} 1{1:1 2:"a"} 1{1:2 2:"b"}}
8:20 10:1 13:2 11{9:2}
$THREAD 12{2{1:1 2:"second"}}
8:30 10:1 13:2 11{9:3 10:1}
8:40 10:1 13:2 42:1 11{9:3 10:1}
EOF
    same "$(pick span '[.name, .cat, .dur, .pid, .tid, .thread]' <out)" '[["first","a,b",10,5,6,"main"],["second",null,0,5,6,"main"]]'
    same "$(pick problem .what <out)" '["lost_packets","lost_state"]'
}

@test "incremental clocks convert through snapshots, even late ones" {
    decode <<EOF
10:1 13:1 59{58:64 11{11:1}} 6{1{1:3 2:5000} 1{1:64 2:100 3:1 4:1000}}
8:1 10:1 60{1:1 4{1:5 2:6}}
8:2 10:1 11{9:1 23:"a" 4{10:"k" 4:1}}
10:9 6{1{1:3 2:0} 1{1:6 2:1000000}}
8:4 10:1 11{9:2}
8:7 58:200 10:1 11{9:3 23:"nowhere"}
EOF
    same "$(pick span '[.name, .ts, .dur, .args]' <out)" '[["a",1008000,4000,{"k":1}]]'
    same "$(pick problem .what <out)" '["unknown_clock"]'
}

@test "annotations of every kind become arguments" {
    decode <<EOF
$THREAD 12{3{1:1 2:"key"} 29{1:1 2:"shared"} 4{1:1 2:"a.cc" 3:"f" 4:3}}
8:1 10:1 11{9:3 5{1:1} 4{1:1 17:1} 4{10:"b" 2:1} 4{10:"u" 3:-1} 4{10:"i" 4:-2} 4{10:"d" 5:0.5} 4{10:"p" 7:255}
 4{10:"j" 9:"[1, 2]"} 4{10:"bad" 9:"[1"} 4{10:"o" 11{10:"l" 12{4:1} 12{6:"q\"\n"}}} 4{10:"n" 8{1:1 2:"x" 3{5:4}}}}
EOF
    same "$(pick span .args <out)" '[{"src_file":"a.cc","src_func":"f","src_line":3,"key":"shared","b":true,"u":"18446744073709551615","i":-2,"d":0.5,"p":"0xff","j":[1,2],"bad":"[1","o":{"l":[1,"q\"\n"]},"n":{"x":4}}]'
}

@test "counters scale and add up, and thread time becomes cpu_dur" {
    decode <<EOF
10:1 13:1 59{11{11:1 31:2}} 60{1:1 4{1:5 2:6}}
60{1:2 5:1 8{1:1 4:1000 5:1}}
60{1:3 5:1 2:"queue" 8{3:3 4:2 5:1}}
8:10 10:1 11{9:1 23:"a" 12:7}
8:11 10:1 11{9:4 11:3 30:5}
8:12 10:1 11{9:4 11:3 44:-0.25}
8:9000 10:1 11{9:2 12:3}
EOF
    same "$(pick span .cpu_dur <out)" '[3000]'
    same "$(pick counter '[.name, .unit, .tid, .value]' <out)" '[["queue","bytes",6,10],["queue","bytes",6,9.5]]'
}

@test "named tracks are async, a descriptor may come last, and flows chain" {
    decode <<EOF
60{1:9 3{1:5 6:"app"}}
60{1:2 5:9 2:"net"}
60{1:3 5:9 2:"net"}
8:1 10:1 11{9:1 11:2 23:"a" 47:x7}
8:2 10:1 11{9:1 11:3 23:"b" 47:x7}
8:3 10:1 11{9:2 11:2}
8:4 10:1 11{9:2 11:3}
8:5 10:1 11{9:3 11:1 23:"c" 48:x7}
60{1:1 4{1:5 2:6}}
EOF
    same "$(pick span '[.name, .dur, .depth, .kind, .process]' <out)" '[["a",2,0,"async","app"],["b",2,0,"async","app"],["c",0,0,"thread","app"]]'
    same "$(tl-flowpair out | pick flow '.from_name + .to_name')" '["ab","bc"]'
}

@test "legacy events and times" {
    decode <<EOF
10:1 41:1 44{1:5 2:6 6:100}
10:1 11{1:1 23:"x" 6{2:88 3:10 4:2}}
10:1 11{1:1 23:"job" 22:"c" 6{2:83 6:4}}
10:1 11{16:150 23:"job" 22:"c" 6{2:70 6:4}}
10:1 11{1:1 23:"thread_name" 4{10:"name" 6:"main"} 6{2:77}}
EOF
    same "$(pick span '[.name, .ts, .dur, .cpu_dur, .kind, .thread]' <out)" '[["x",101000,10000,2000,"thread","main"],["job",102000,48000,null,"async",null]]'
}

@test "compact scheduling, in a compressed packet, after tracing has started" {
    decode <<EOF
50<1{1{1:2 4{5:"a" 5:"b" 1:[90,20,10,30,5] 2:[0,0,1,256,2] 3:[8,7,8,7,0] 4:[1,1,1,1,1] 6:[1,0,1,0,0] 7:[115] 8:[8]}}}>
8:100 69{2:1}
8:100 2{1{1:7 3:"/bin/app --flag"} 2{1:8 2:"listed" 3:7}}
EOF
    same "$(pick span '[.cpu, .ts, .dur, .pid, .tid, .process, .name, .wakeup, .sleeping, .args]' <out)" \
        '[[2,120,30,7,8,"/bin/app","listed",5,null,{"prio":1,"end_state":"R+","waker":7}],[2,150,5,7,7,"/bin/app","a",null,30,{"prio":1,"end_state":"D"}]]'
}

@test "a thread id that is used again belongs to its new process" {
    decode <<EOF
8:1 2{2{1:8 3:7}}
1{1:0 2{1:10 2:0 4{5:"old" 6:8}} 2{1:20 2:8 4{1:"old" 2:8 4:16}} 2{1:21 2:0 240{2:8}} 2{1:30 2:3 235{1:8 2:"new" 3:0}}
 2{1:40 2:0 4{5:"new" 6:8}} 2{1:41 2:8 3{2:"B|8|work\n"}} 2{1:42 2:8 3{2:"E|8\n"}} 2{1:45 2:8 4{1:"new" 2:8 4:1}}}
EOF
    same "$(pick span '[.name, .pid, .dur]' <out)" '[["old",7,10],["new",8,5],["work",8,1]]'
}

@test "statistics and system info are read, and the rest is named" {
    decode <<EOF
8:1 9{1{1:5 3:2 10:-900}}
8:2 7{1{1:2 2:3} 2{1:1 2:4} 3{1:1 2:50} 11:[7,8]}
45{1{3:"6.1"} 8:4}
66{1:1}
66{1:1}
1{1:0 2{1:1 2:1 329{1:1}}}
EOF
    same "$(pick counter '[.name, .pid // .cpu, .value]' <out)" \
        '[["mem.rss",5,2048],["oom_score_adj",5,-900],["MemFree",null,3072],["nr_free_pages",null,4],["cpu_time.user",1,50],["cpu_frequency",0,7],["cpu_frequency",1,8]]'
    same "$(pick info '[.key, .value]' <out)" '[["kernel","6.1"],["processors",4]]'
    same "$(pick problem '[.count, (.message | sub(".*: "; ""))]' <out)" '[[2,"perf_sample (2)"],[1,"sys_enter (1)"]]'
}

@test "damage is located, and the packets around it are kept" {
    { echo "$THREAD" && printf '8:%s 10:1 11{9:3 23:"a"}\n' 1 2 3 4 5; } | encode >whole
    head -c -2 whole >short
    run -1 --separate-stderr tl-decode short
    # shellcheck disable=SC2154
    contains "$stderr" "short:$(($(wc -c <whole) - 14)): the input ends inside this packet"
    same "$(pick span .ts <<<"$output")" '[1,2,3,4]'
    { cat whole && printf '\377\377junk' && cat whole; } >garbled
    run -1 --separate-stderr tl-decode garbled
    contains "$stderr" "garbled:$(wc -c <whole): expected a packet"
    same "$(pick span .ts <<<"$output" | jq length)" 10
}

@test "a large trace gives the same bytes on any number of threads" {
    printf '%s\n' "$THREAD" '8:1 10:1 11{9:1 23:"a" 4{10:"k" 6:"some words to fill the blocks"}}' '8:2 10:1 11{9:2}' \
        '1{1:0 2{1:1 2:6 3{2:"C|5|n|1"}}}' | encode >big
    for _ in {1..15}; do cat big big >twice && mv twice big; done
    tl-decode --threads 1 big >one
    same "$(grep -c '"type":"span"' one) $(grep -c '"type":"counter"' one)" '32768 32768'
    tl-decode --threads 3 big | cmp - one
}

@test "the trace keeps its clock once an event is on it" {
    decode <<EOF
$THREAD
6{1{1:6 2:5000} 1{1:3 2:100}}
8:200 58:3 10:1 11{9:1 23:"a"}
6{1{1:6 2:5200} 1{1:3 2:300} 2:3}
8:2000 58:3 10:1 11{9:2}
EOF
    same "$(pick span '[.ts, .dur]' <out)" '[[5100,1800]]'
}

@test "kernel events on another clock, and the start of tracing, meet in boot time" {
    marks='2{1:200 2:7 3{2:"I|7|early"}} 2{1:300 2:7 3{2:"I|7|kept"}}'
    printf '%s\n' '6{1{1:6 2:5000} 1{1:5 2:100}}' '8:5150 69{2:1}' "1{1:0 5:4 $marks}" | decode
    same "$(pick span '[.name, .ts]' <out)" '[["kept",5200]]'
    decode <<<"1{1:0 5:2 6:100 7:5000 10:250 $marks}"
    same "$(pick span '[.name, .ts]' <out)" '[["kept",5200]]'
}

@test "old delta times mean nothing after a loss" {
    decode <<EOF
10:1 41:1 44{1:5 2:6 6:100}
10:1 11{1:1 23:"kept" 9:3}
10:1 42:1 11{1:1 23:"adrift" 9:3}
EOF
    same "$(pick span .name <out)" '["kept"]'
    same "$(pick problem .what <out)" '["lost_packets","no_time"]'
}

@test "drivers' markers, throttled memory, and a binder call that fails" {
    decode <<EOF
8:1 2{1{1:7 3:"app"} 1{1:9 3:"kworker/0:1-events"} 2{1:9 2:"kworker/0:1-events" 3:9}}
1{1:0 2{1:1 2:9 348{1:1 4:"commit" 5:66}} 2{1:2 2:9 350{1:"power" 2:7 3:67 4:-3}} 2{1:4 2:9 333{5:0}}
 2{1:5 2:7 359{1:1 2:1 3:44 4:4096}} 2{1:6 2:9 359{1:0 2:1 3:44 4:0}} 2{1:7 2:7 50{1:1}} 2{1:9 2:7 486{1:29201}}}
EOF
    same "$(pick span '[.name, .dur, .thread]' <out)" '[["commit",3,"kworker/0:1"],["binder transaction",2,"app"]]'
    same "$(pick counter '[.name, .pid, .value]' <out)" '[["power",7,-3],["mem.rss.anon",7,4096],["mem.rss.anon",7,0]]'
}

@test "batteries and machines are kept apart" {
    decode <<EOF
8:1 38{5:"BAT0" 1:10}
8:1 38{5:"BAT1" 1:20}
8:2 7{4:5 14{1:1 2:3}}
8:3 98:2 7{4:900}
EOF
    same "$(pick counter '[.name, .value]' <out)" '[["battery.BAT0.charge",10],["battery.BAT1.charge",20],["forks",5]]'
    contains "$(pick problem .message <out)" 'sys_stats.psi (1), system data of other machines (1)'
}

@test "a counter's samples wait for its descriptor" {
    decode <<EOF
10:1 13:1
8:1 10:1 11{9:4 11:3 30:5}
8:2 10:1 11{9:4 11:4 30:9}
8:3 10:1 11{9:4 11:3 30:1}
60{1:3 2:"queue" 8{4:1000 5:1}}
8:4 10:1 11{9:4 11:3 30:2}
EOF
    same "$(pick counter '[.name, .ts, .value]' <out)" '[["queue",1,5000],["queue",3,6000],["queue",4,8000]]'
    same "$(pick problem '[.what, .count]' <out)" '[["undeclared_counter",1]]'
}

@test "ids in containers become the host's, whether the process tree comes first or last" {
    tree='8:1 2{1{1:500 3:"one" 6:40 6:1} 2{1:501 3:500 4:41 4:2} 1{1:600 3:"two" 6:1} 2{1:602 3:600 4:2}}'
    events='10:1 79:500 60{1:1 4{1:1 2:2 5:"first"}}
10:2 79:600 60{1:2 4{1:1 2:2 5:"second"}}
10:2 79:600 60{1:3 3{1:1 6:"named"}}
10:2 79:600 60{1:4 5:3 2:"queue" 8{}}
8:10 10:1 11{9:1 11:1 23:"a"}
8:11 10:2 11{9:1 11:2 23:"b"}
1{1:0 2{1:12 2:501 3{2:"B|500|marker"}} 2{1:14 2:501 3{2:"E|500"}}}
8:20 10:1 11{9:2 11:1}
8:31 10:2 11{9:2 11:2}
8:32 10:2 11{9:4 11:4 30:1}'
    for trace in "$tree"$'\n'"$events" "$events"$'\n'"$tree"; do
        decode <<<"$trace"
        same "$(pick span '[.name, .pid, .tid, .process, .thread, .self]' <out)" \
            '[["a",500,501,"one","first",8],["b",600,602,"named","second",20],["marker",500,501,"one","first",2]]'
        same "$(pick counter .pid <out)" '[600]'
    done
    decode <<<"$events"
    same "$(pick span 'select(.name != "marker") | [.pid, .tid, .thread, .dur]' <out)" '[[1,2,"first",10],[1,2,"second",20]]'
}

@test "a sandboxed tid is translated if it is listed, and is never taken for the kernel's" {
    decode <<EOF
8:1 2{1{1:500 6:1} 2{1:501 3:500 4:2}}
10:1 79:500 60{1:1 4{1:500 2:2 5:"listed"} 7{3:1}}
10:2 60{1:2 4{1:700 2:3 5:"unlisted"} 7{3:1}}
1{1:0 2{1:10 2:0 4{5:"x" 6:501}} 2{1:20 2:501 4{1:"x" 2:501 5:"rcu" 6:3}} 2{1:25 2:3 4{1:"rcu" 2:3}}}
EOF
    same "$(pick span '[.name, .pid, .tid, .dur]' <out)" '[["listed",500,501,10],["rcu",null,3,5]]'
}

@test "interrupts are spans of their CPU" {
    decode <<EOF
1{1:2 2{1:10 2:0 24{1:3}} 2{1:12 2:0 36{1:9 2:"eth0"}} 2{1:15 2:0 37{1:9 2:1}} 2{1:20 2:0 25{1:3}} 2{1:21 2:0 559{}} 2{1:22 2:0 560{}}}
1{1:3 2{1:11 2:0 24{1:9}} 2{1:30 2:0 25{1:9}}}
EOF
    same "$(pick span '[.name, .dur, .depth]' <out)" '[["NET_RX",10,0],["RCU",19,0],["IRQ (eth0)",3,0],["IRQ (LocalTimer)",1,0]]'
    same "$(pick track .name <out)" '["softirq on CPU 2","softirq on CPU 3","irq on CPU 2"]'
}

@test "the frame timeline, where two layers expect one frame" {
    decode <<EOF
8:10 76{3{1:1 2:70 3:80 4:5 5:"a"}}
8:26 76{5{1:1}}
8:10 76{3{1:2 2:70 3:80 4:5 5:"b"}}
8:26 76{5{1:2}}
8:11 76{4{1:3 2:70 3:80 4:5 5:"a" 6:2 7:0 8:1 9:192}}
8:41 76{5{1:3}}
8:42 76{2{1:4 2:80 3:9 4:1 5:1 7:1}}
8:50 76{5{1:4}}
EOF
    same "$(pick span '[.name, .pid, .dur, .args.token, .args.layer]' <out)" \
        '[["expected frame",5,16,70,"a"],["actual frame",5,30,70,"a"],["actual display frame",9,8,80,null]]'
    same "$(pick span .activity <out)" '["derived",null,null]'
    same "$(pick span '.args | select(.jank) | [.present, .on_time_finish, .gpu_composition, .jank]' <out)" \
        '[["late",false,true,"app deadline, buffer stuffing"],["on time",true,false,"none"]]'
    same "$(pick problem .what <out)" '[]'
}
