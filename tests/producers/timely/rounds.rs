for round in 0..rounds {
    for to in (round * batch..(round + 1) * batch)
        .skip(worker.index())
        .step_by(worker.peers())
    {
        input.insert((to / 4, to));
    }
    input.advance_to(round + 1);
    input.flush();
    while probe.less_than(input.time()) {
        worker.step_or_park(None);
    }
    if std::env::var("PAUSE_AFTER") == Ok(round.to_string()) {
        println!("pausing");
        let until = std::time::Instant::now() + std::time::Duration::from_secs(13);
        while let Some(left) = until.checked_duration_since(std::time::Instant::now()) {
            worker.step_or_park(Some(left));
        }
    }
}
