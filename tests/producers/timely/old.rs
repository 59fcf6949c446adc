//! The program of current.rs on timely 0.12, logging as programs written for ddshow do.
//! It knows nothing of tracelines.
use differential_dataflow::input::Input;
use differential_dataflow::operators::arrange::ArrangeByKey;
use differential_dataflow::operators::*;

fn setting(name: &str) -> u64 {
    std::env::var(name).unwrap().parse().unwrap()
}

fn main() {
    timely::execute_from_args(std::env::args(), |worker| {
        if let Ok(address) = std::env::var("DIFFERENTIAL_LOG_ADDR") {
            let socket = std::net::TcpStream::connect(address).unwrap();
            differential_dataflow::logging::enable(worker, socket);
        }
        if let Ok(folder) = std::env::var("SINK_FOLDER") {
            ddshow_sink::save_timely_logs_to_disk(worker, &folder).unwrap();
            ddshow_sink::save_differential_logs_to_disk(worker, &folder).unwrap();
            if std::env::var("SINK_PROGRESS").is_ok() {
                ddshow_sink::save_timely_progress_to_disk(worker, &folder).unwrap();
            }
        }
        let (rounds, batch) = (setting("ROUNDS"), setting("BATCH"));
        let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
            let (input, edges) = scope.new_collection::<(u64, u64), isize>();
            let roots = edges.filter(|edge| edge.0 == 0).map(|edge| edge.0);
            let edges = edges.arrange_by_key_named("Edges");
            let reached = roots.iterate(|reached| {
                let scope = reached.scope();
                let next = reached.map(|node| (node, ()));
                let next = next.join_core(&edges.enter(&scope), |_, _, to| Some(*to));
                next.concat(&roots.enter(&scope)).distinct()
            });
            (input, reached.probe())
        });
        include!("rounds.rs")
    })
    .unwrap();
}
