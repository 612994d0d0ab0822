//! Finding records by what they say, and attempts by what they were.

mod attempts;
mod prompt;
pub mod terms;

use std::sync::Arc;

pub use attempts::{Candidate, Question, prior_attempts};
pub use prompt::for_prompt;

use crate::fault::Result;
use crate::memory::{Filter, Known, names};
use crate::store::Reader;

const MAX_QUERY_BYTES: usize = 16 * 1024;
const MAX_QUERY_TERMS: usize = 64;

/// What is left of the score of a record that no longer stands.
const RETIRED: f64 = 0.5;

names!(
    /// How a record was found.
    Match, "a kind of match" {
    Entity = "entity",
    Words = "words",
    Meaning = "meaning",
});

pub struct Hit {
    pub known: Arc<Known>,
    pub score: f64,
    pub how: Option<Match>,
    /// Whether it is surely about what was asked, rather than only possibly.
    pub confident: bool,
}

/// The records that best match a plain sentence, best first.
pub async fn search(reader: &Reader<'_>, query: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
    let wanted = terms::of_query(&query[..query.floor_char_boundary(MAX_QUERY_BYTES)], MAX_QUERY_TERMS);
    let scores = reader.matches(&wanted, filter, limit * 2 + 20).await?;
    let seqs: Vec<u64> = scores.iter().map(|&(seq, _)| seq).collect();
    let mut hits = Vec::new();
    for known in reader.excerpt(&seqs).await?.pick(&seqs).into_iter().filter(|known| filter.admits(known)) {
        let score = scores.iter().find(|(seq, _)| *seq == known.seq).map_or(0.0, |&(_, score)| score);
        let mut found = vec![false; wanted.len()];
        for text in terms::heading(&known.record).chain(terms::body(&known.record)) {
            terms::each(text, |term| {
                wanted.iter().position(|wanted| wanted == term).into_iter().for_each(|at| found[at] = true)
            });
        }
        hits.push(Hit {
            score: if known.status.stands() { score } else { score * RETIRED },
            how: Some(Match::Words),
            confident: found.iter().filter(|&&found| found).count() * 2 > wanted.len(),
            known,
        });
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit);
    Ok(hits)
}
