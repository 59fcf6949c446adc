//! Reachability in a graph that gains BATCH distinct edges in each of ROUNDS rounds.
//! It idles for 13 seconds after round PAUSE_AFTER, if that is set.
//! files.rs and sockets.rs are the lines of tl-inputs(7).
use differential_dataflow::input::Input;
use differential_dataflow::operators::*;

fn setting(name: &str) -> u64 {
    std::env::var(name).unwrap().parse().unwrap()
}

fn main() {
    timely::execute_from_args(std::env::args(), |worker| {
        if std::env::var("TIMELY_WORKER_LOG_ADDR").is_ok() {
            include!("sockets.rs")
        } else {
            include!("files.rs")
        }
        let (rounds, batch) = (setting("ROUNDS"), setting("BATCH"));
        let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
            let (input, edges) = scope.new_collection::<(u64, u64), isize>();
            let roots = edges.clone().filter(|edge| edge.0 == 0).map(|edge| edge.0);
            let edges = edges.arrange_by_key_named("Edges");
            let reached = roots.clone().iterate(|scope, reached| {
                let next = reached.map(|node| (node, ()));
                let next = next.join_core(edges.enter(scope), |_, _, to| Some(*to));
                next.concat(roots.enter(scope)).distinct()
            });
            (input, reached.probe().0)
        });
        include!("rounds.rs")
    })
    .unwrap();
}
