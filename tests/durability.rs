//! Acknowledged means on disk, once.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rustix::process::Signal;

use crate::support::*;

#[test]
fn thirty_two_shims_lose_and_repeat_nothing_while_the_daemon_is_killed() {
    const SHIMS: usize = 32;
    const EACH: usize = 200;
    let project = Project::new();
    let mut watch = Process::spawn(project.command(DECIDECTL).args(["watch", "--from", "0", "--json"]));
    let watched = watch.lines();
    let written = &AtomicUsize::new(0);

    let acknowledged: Vec<Vec<String>> = thread::scope(|scope| {
        let write = |shim: usize| {
            let mut mcp = project.mcp(&format!("agent-{shim}"));
            scope.spawn(move || {
                let record = |number| {
                    written.fetch_add(1, Ordering::Relaxed);
                    mcp.record(&format!("t{shim}.c{number}"), "add", &format!("Column {number} of table {shim}"))
                };
                (0..EACH).map(record).collect()
            })
        };
        let writers: Vec<_> = (0..SHIMS).map(write).collect();
        for kill in 1..=5 {
            wait_for("more records", || (written.load(Ordering::Relaxed) >= kill * 1000).then_some(()));
            signal(project.home.daemon("start")["pid"].as_i64().unwrap() as i32, Signal::KILL);
        }
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    });

    let last = project.log("end", "fact", "Nothing follows this");
    let mut stored = project.list(&["history", "-n", "0"], "/id");
    stored.reverse();
    assert_eq!(stored.len(), SHIMS * EACH + 1);
    assert_eq!(stored.iter().collect::<HashSet<_>>(), acknowledged.iter().flatten().chain([&last]).collect());
    for (seq, id) in (1..).zip(&stored) {
        let entry = watched.json();
        assert_eq!((entry["seq"].as_u64(), entry["id"].as_str()), (Some(seq), Some(id.as_str())));
    }
    project.ctl(&["doctor"]).ok();
}
