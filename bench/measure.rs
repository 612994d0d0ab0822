//! Timing, and the lines of the report.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::run;

pub const ROUNDS: usize = 500;

pub fn time(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

#[derive(Default)]
pub struct Report {
    pub misses: usize,
}

impl Report {
    pub fn line(&mut self, what: &str, measured: &str, target: &str, is_met: bool) {
        self.misses += usize::from(!is_met);
        println!("{what:44} {measured:32} target {target:12} {}", if is_met { "met" } else { "MISSED" });
    }

    /// Times a call that takes the number of its round.
    pub fn within(&mut self, what: &str, target: Duration, mut call: impl FnMut(usize)) {
        self.took(what, median((0..ROUNDS).map(|round| time(|| call(round))).collect()), target);
    }

    pub fn took(&mut self, what: &str, measured: Duration, target: Duration) {
        self.line(what, &format!("{measured:.2?}"), &format!("< {target:?}"), measured < target);
    }

    /// Times a whole process in turns with one that does nothing, so that the machine's mood hits both.
    pub fn spawns(&mut self, what: &str, target: f64, mut process: impl FnMut(usize)) {
        let nothing =
            ["/bin/true", "/usr/bin/true"].into_iter().find(|path| std::path::Path::new(path).exists()).unwrap();
        let pair = |round| (time(|| drop(run(Command::new(nothing).env_clear()))), time(|| process(round)));
        let (floor, measured) = (0..ROUNDS).map(pair).unzip();
        let (floor, measured) = (median(floor), median(measured));
        let ratio = measured.as_secs_f64() / floor.as_secs_f64();
        self.line(
            what,
            &format!("{measured:.2?} = {ratio:.1} × {floor:.2?}"),
            &format!("< {target} ×"),
            ratio < target,
        );
    }
}
