//! When a match is more than chance.
//!
//! No fixed score will do: the best of 20,000 unrelated records scores higher than a true match among
//! 20. But the runners-up rise with it, so what counts is a match's lead over them.

use std::collections::HashMap;

use crate::memory::Entity;

const RUNNERS_UP: usize = 10;

/// Chance evens out with the square root of a query's terms, up to about this many.
const MAX_TERMS: usize = 8;

/// The constants for one kind of score. `docs/recall.md` says how they were chosen.
pub struct Rule {
    /// How much of the runners-up's score is chance. By meaning, part of it is the subject that they share.
    chance: f64,
    /// The lead that a query of one term needs.
    lead: f64,
    /// Runners-up that score above this are on the subject too, and raise the bar no further.
    ceiling: f64,
}

pub const BY_WORDS: Rule = Rule { chance: 1.0, lead: 0.45, ceiling: 0.3 };
pub const BY_MEANING: Rule = Rule { chance: 0.5, lead: 0.8, ceiling: 0.4 };

impl Rule {
    /// The score from which a match is confident. `stand_ins` are runners-up that even a tiny project has.
    pub fn bar<'a>(&self, scores: impl Iterator<Item = (&'a Entity, f64)>, stand_ins: Vec<f64>, terms: usize) -> f64 {
        // The records of one entity tell one story, and do not compete with each other.
        let mut best: HashMap<&Entity, f64> = HashMap::new();
        for (entity, score) in scores {
            best.entry(entity).and_modify(|best| *best = best.max(score)).or_insert(score);
        }
        let mut rivals: Vec<f64> = best.into_values().collect();
        rivals.sort_by(|a, b| b.total_cmp(a));
        rivals.splice(..rivals.len().min(1), stand_ins);
        rivals.sort_by(|a, b| b.total_cmp(a));
        let background = rivals.iter().take(RUNNERS_UP).sum::<f64>() / RUNNERS_UP as f64;
        self.chance * background.min(self.ceiling) + self.lead / (terms.clamp(1, MAX_TERMS) as f64).sqrt()
    }
}
