//! The full-text index.

use std::fmt::Write;

use super::sql::{Value, sql};
use super::{ProjectKey, Reader};
use crate::fault::Result;
use crate::memory::{Filter, Record};
use crate::recall::terms;

/// A record's row in `words`.
pub struct Words {
    heading: String,
    body: String,
}

impl Words {
    pub fn of(project: ProjectKey, record: &Record) -> Words {
        let prefix = prefix(project);
        let column = |texts: &mut dyn Iterator<Item = &str>| {
            let mut column = String::new();
            for text in texts {
                terms::each(text, |term| column.extend([prefix.as_str(), term, " "]));
            }
            column
        };
        Words { heading: column(&mut terms::heading(record)), body: column(&mut terms::body(record)) }
    }

    pub fn row(self, seq: u64) -> [Value; 3] {
        [seq.into(), self.heading.into(), self.body.into()]
    }
}

fn prefix(project: ProjectKey) -> String {
    format!("{}x", project.0)
}

impl Reader<'_> {
    /// The records with any of `terms`, best first by BM25, each with its score.
    pub async fn matches(&self, terms: &[String], filter: &Filter, limit: usize) -> Result<Vec<(u64, f64)>> {
        let mut query = String::new();
        for project in [self.project, ProjectKey::GLOBAL].into_iter().filter(|&project| project != ProjectKey::NONE) {
            for term in terms {
                // A term has no quote in it, so nothing that a user types is FTS5 syntax.
                write!(query, "{}\"{}{term}\"", if query.is_empty() { "" } else { " OR " }, prefix(project)).ok();
            }
        }
        if query.is_empty() {
            return Ok(Vec::new());
        }
        let select = sql!(
            "SELECT r.seq, -bm25(words, 2.0, 1.0) AS score FROM words CROSS JOIN records r ON r.seq = words.rowid
             WHERE words MATCH ?",
            query
        );
        let ranked = sql!("ORDER BY score DESC, r.at DESC LIMIT ?", limit);
        self.pool.fetch(select.then(self.about(filter)).then(self.conditions(filter)).then(ranked)).await
    }
}
