//! A large project made of real text.

use std::cell::OnceCell;
use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};
use std::{env, fs};

use serde_json::json;

use crate::support::Project;
pub use crate::support::real;

const RECORDS_PER_ENTITY: usize = 5;

pub fn entity(number: usize) -> String {
    format!("table_{}.column_{number}", number / 8)
}

/// A tenth of the entities end in a revert.
pub fn is_reverted(number: usize) -> bool {
    number.is_multiple_of(10)
}

/// 100,000 records, or `BENCH_RECORDS`, imported when they are first needed.
#[derive(Default)]
pub struct Large(OnceCell<Project>, OnceCell<Duration>);

impl Large {
    pub fn records(&self) -> usize {
        env::var("BENCH_RECORDS").map_or(100_000, |count| count.parse().unwrap())
    }

    pub fn entities(&self) -> usize {
        self.records() / RECORDS_PER_ENTITY
    }

    /// How long it took to compare all the records for duplicates.
    pub fn first_scan(&self) -> Duration {
        self.project();
        self.1.get().copied().unwrap()
    }

    pub fn project(&self) -> &Project {
        self.0.get_or_init(|| {
            let project = Project::new();
            project.commit("First");
            let path = project.home.path.join("records.jsonl");
            self.write(&mut BufWriter::new(fs::File::create(&path).unwrap()));
            let started = Instant::now();
            assert_eq!(project.json(&["import", path.to_str().unwrap()])["imported"], self.records());
            println!("Imported {} records in {:.1?}.\n", self.records(), started.elapsed());
            // The daemon would do this in the background, in the middle of what is being timed.
            let started = Instant::now();
            project.json(&["maintain", "--set", "backup_keep_last=0"]);
            self.1.set(started.elapsed()).ok();
            project
        })
    }

    /// An entity's records lie far apart in the log, as they do in life.
    fn write(&self, out: &mut impl Write) {
        let texts = ["records.jsonl", "more-peps.jsonl", "keps.jsonl"].map(real).concat();
        let start: jiff::Timestamp = "2024-01-01T00:00:00Z".parse().unwrap();
        for place in 0..self.records() {
            let (round, number, text) = (place / self.entities(), place % self.entities(), &texts[place % texts.len()]);
            let kinds =
                ["add", "decision", "discovery", "warning", if is_reverted(number) { "revert" } else { "modify" }];
            let line = json!({
                "type": kinds[round % RECORDS_PER_ENTITY],
                "entity": entity(number),
                "title": text["title"],
                "reasoning": text["reasoning"],
                "agent": (["claude-code", "codex", "gemini"][place % 3]),
                "created_at": (start + jiff::SignedDuration::from_secs(60 * place as i64)).to_string(),
                "revisit_after": (place % 100 == 7).then_some("180d"),
                "stale_when": (place % 200 == 10).then_some(&text["title"]),
            });
            writeln!(out, "{line}").unwrap();
        }
    }
}
