//! What agents do with a memory tool. Each step checks its answer.

use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::corpus::{Large, entity, is_reverted, texts};
use crate::support::{DECIDECTL, Heard, Mcp};

pub trait Contender {
    fn corpus(&self) -> &Large;
    fn allow_edit(&self, round: usize);
    fn deny_edit(&self, round: usize);
    fn start_session(&self, round: usize);
    fn blame(&self, round: usize);
    fn mcp(&self) -> Mcp;
    /// Stores a change to an entity, and returns once that is acknowledged.
    fn writer(&self) -> fn(&mut Mcp, &str, &str);
    fn prior_attempts(&self, mcp: &mut Mcp, round: usize);
    fn watch(&self) -> Command;
    /// The processes that serve all agents.
    fn daemons(&self) -> Vec<i32>;

    fn search(&self, mcp: &mut Mcp, round: usize) {
        let (word, name) = self.corpus().rare_word(round);
        assert!(mcp.call("search", json!({ "query": word })).contains(&name));
    }

    fn write(&self, mcp: &mut Mcp, round: usize) {
        self.writer()(mcp, &self.unread(round), &new_reasoning());
    }

    /// An entity whose standing no other step checks for a revert.
    fn unread(&self, round: usize) -> String {
        entity(self.corpus().pick(round) | 1)
    }
}

/// Real text that has not been written before.
pub fn new_reasoning() -> String {
    static TEXTS: LazyLock<Vec<Value>> = LazyLock::new(texts);
    static WRITTEN: AtomicUsize = AtomicUsize::new(0);
    let number = WRITTEN.fetch_add(1, Ordering::Relaxed);
    format!("Note {number}. {}", TEXTS[number * 31 % TEXTS.len()]["reasoning"].as_str().unwrap())
}

pub fn innocent_edit(round: usize) -> Value {
    let old = format!("return value + {}\n", round % 75);
    json!({ "file_path": "src/handlers.py", "old_string": old, "new_string": format!("return value - {round}\n") })
}

/// A migration that adds a column again, as its path and its text.
pub fn migration(name: &str, round: usize) -> (String, String) {
    let (table, column) = name.split_once('.').unwrap();
    (format!("migrations/{round}.sql"), format!("ALTER TABLE {table} ADD COLUMN {column} TEXT;"))
}

/// A name for a session that has been told nothing yet.
pub fn new_session() -> String {
    static SESSIONS: AtomicUsize = AtomicUsize::new(0);
    format!("agent-{}", SESSIONS.fetch_add(1, Ordering::Relaxed))
}

impl Contender for Large {
    fn corpus(&self) -> &Large {
        self
    }

    fn allow_edit(&self, round: usize) {
        assert_eq!(self.project().agent("tools").before("Edit", innocent_edit(round)), Heard::Nothing);
    }

    fn deny_edit(&self, round: usize) {
        let name = self.reverted(round);
        let (path, text) = migration(&name, round);
        let denial = self.project().agent(&new_session()).before_write(&path, &text).denial();
        assert!(denial.contains(&format!("{name}: reverted")));
    }

    fn start_session(&self, _: usize) {
        assert!(self.project().agent(&new_session()).start("startup").context().contains("Rejected or reverted"));
    }

    fn blame(&self, round: usize) {
        let (number, name) = (self.pick(round), entity(self.pick(round)));
        let standing = if is_reverted(number) { "reverted" } else { "live" };
        assert!(self.project().ctl(&["blame", &name]).ok().starts_with(&format!("{name}: {standing}\n")));
    }

    fn mcp(&self) -> Mcp {
        self.project().mcp("bench")
    }

    fn writer(&self) -> fn(&mut Mcp, &str, &str) {
        |mcp, entity, reasoning| {
            let reply = mcp.call("record", json!({ "entity": entity, "type": "modify", "reasoning": reasoning }));
            assert!(reply.starts_with("Recorded"), "{reply}");
        }
    }

    fn prior_attempts(&self, mcp: &mut Mcp, round: usize) {
        let name = self.reverted(round);
        assert!(mcp.call("prior_attempts", json!({ "entity": name })).contains(&format!("{name}: reverted\n  tried")));
    }

    fn watch(&self) -> Command {
        let mut command = self.project().command(DECIDECTL);
        command.arg("watch");
        command
    }

    fn daemons(&self) -> Vec<i32> {
        vec![self.project().home.pid()]
    }
}
