//! Large projects made of real text.

use std::cell::OnceCell;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};

use crate::measure::{peak_mib, time};
use crate::support::Project;
pub use crate::support::real;

const RECORDS_PER_ENTITY: usize = 5;

/// One record in this many has a word that no other has.
const RARE: usize = 100;

pub fn entity(number: usize) -> String {
    format!("table_{}.column_{number}", number / 8)
}

/// A tenth of the entities end in a revert.
pub fn is_reverted(number: usize) -> bool {
    number.is_multiple_of(10)
}

pub fn texts() -> Vec<Value> {
    ["records.jsonl", "more-peps.jsonl", "keps.jsonl"].map(real).concat()
}

/// A project of this many records, which is made when it is first needed.
pub struct Large {
    pub records: usize,
    loaded: OnceCell<Loaded>,
}

pub struct Loaded {
    pub project: Project,
    /// The records, as `jsonl`.
    pub file: PathBuf,
    pub import: Duration,
    /// The most that the daemon had held when the import ended.
    pub import_mib: f64,
    /// Comparing all the records for duplicates.
    pub first_scan: Duration,
}

impl Default for Large {
    fn default() -> Large {
        Large::of(env::var("BENCH_RECORDS").map_or(100_000, |count| count.parse().unwrap()))
    }
}

impl Large {
    pub fn of(records: usize) -> Large {
        Large { records, loaded: OnceCell::new() }
    }

    pub fn entities(&self) -> usize {
        self.records / RECORDS_PER_ENTITY
    }

    /// Strides through the entities, so that no round finds its pages warm from the last.
    pub fn pick(&self, round: usize) -> usize {
        round * 7919 % self.entities()
    }

    pub fn reverted(&self, round: usize) -> String {
        entity(self.pick(round) / 10 * 10)
    }

    /// A word that one record has, and that record's entity.
    pub fn rare_word(&self, round: usize) -> (String, String) {
        let place = round * 7919 % (self.records / RARE) * RARE;
        (format!("ticket{place}x"), entity(place % self.entities()))
    }

    pub fn project(&self) -> &Project {
        &self.loaded().project
    }

    pub fn loaded(&self) -> &Loaded {
        self.loaded.get_or_init(|| self.load(Project::new()))
    }

    /// The same records, in a repository that already has a home.
    pub fn within(self, project: Project) -> Large {
        Large { loaded: self.load(project).into(), ..self }
    }

    fn load(&self, project: Project) -> Loaded {
        let function = |number| {
            format!(
                "def handler_{number}(request):\n    value = request.get('k{number}')\n    return value + {number}\n\n"
            )
        };
        project.write("src/handlers.py", (0..75).map(function).collect::<String>());
        project.commit(&format!("A file of 300 lines, for {} records", self.records));
        let file = project.path.with_extension("jsonl");
        self.write(&file);
        let import = time(|| assert_eq!(project.json(&["import", file.to_str().unwrap()])["imported"], self.records));
        let import_mib = peak_mib(project.home.pid());
        // The daemon would do these in the background, in the middle of what is being timed.
        let first_scan = time(|| drop(project.json(&["maintain", "--set", "backup_keep_last=0"])));
        project.ctl(&["stale", "-n", "1"]).ok();
        Loaded { project, file, import, import_mib, first_scan }
    }

    /// An entity's records lie far apart in the log, as they do in life.
    fn write(&self, path: &Path) {
        let (mut out, texts) = (BufWriter::new(fs::File::create(path).unwrap()), texts());
        let start: jiff::Timestamp = "2024-01-01T00:00:00Z".parse().unwrap();
        for place in 0..self.records {
            let (round, number, text) = (place / self.entities(), place % self.entities(), &texts[place % texts.len()]);
            let kinds =
                ["add", "decision", "discovery", "warning", if is_reverted(number) { "revert" } else { "modify" }];
            let rare = if place.is_multiple_of(RARE) { format!(" See ticket{place}x.") } else { String::new() };
            let line = json!({
                "type": kinds[round % RECORDS_PER_ENTITY],
                "entity": entity(number),
                "title": text["title"],
                "reasoning": format!("{}{rare}", text["reasoning"].as_str().unwrap()),
                "agent": (["claude-code", "codex", "gemini"][place % 3]),
                "created_at": (start + jiff::SignedDuration::from_secs(60 * place as i64)).to_string(),
                "revisit_after": (place % 100 == 7).then_some("180d"),
                "stale_when": (place % 200 == 10).then_some(&text["title"]),
            });
            writeln!(out, "{line}").unwrap();
        }
    }
}
