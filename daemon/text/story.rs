//! What was tried, how it ended, and what would re-open it.

use std::fmt::Write;

use super::{BOLD, DIM, Voice, brief, count, says};
use crate::memory::{Attempt, Effect, Entity, Id, Known, Lift, Outcome, Record, Standing, Time, quality};
use crate::recall::Candidate;
use crate::service::Blame;

/// The width of a row's label.
const LABEL: usize = 11;

impl Voice {
    fn reason_bytes(self) -> usize {
        if self == Voice::Agent { 600 } else { 1000 }
    }

    fn row(self, label: &str, text: &str) -> String {
        format!("  {} {text}\n", self.word(label, LABEL))
    }

    fn signature(self, at: Time, agent: Option<&str>, id: &Id) -> String {
        let by = agent.map(|agent| format!(" by {}", brief(agent, 40))).unwrap_or_default();
        self.paint(DIM, format_args!("{}{by} [{id}]", at.date()))
    }

    /// A record as one step in the story of `entity`.
    fn step(self, label: &str, known: &Known, entity: &Entity) -> String {
        let record = &known.record;
        let mut text = self.signature(record.created_at, record.agent.as_deref(), &record.id);
        if let Some(from) = &record.renamed_from {
            write!(text, " {} → {}", brief(from.as_str(), 120), brief(record.entity.as_str(), 120)).ok();
        } else if record.entity != *entity {
            write!(text, " on {}", brief(record.entity.as_str(), 120)).ok();
        }
        if !record.also.is_empty() {
            let also: Vec<&str> = record.also.iter().map(Entity::as_str).collect();
            write!(text, " (also {})", brief(&also.join(", "), 120)).ok();
        }
        self.row(label, &format!("{text}{}: {}", self.marks(known), says(record, self.reason_bytes())))
    }

    /// The rows that say when to think again.
    fn conditions(self, known: &Known) -> String {
        let (record, due) = (&known.record, known.revisit_due().map(|due| due.date().to_string()));
        let stale = if record.kind.closes() { "re-open if" } else { "stale if" };
        let rows = [
            ("constraint", &record.constraint),
            (stale, &record.stale_when),
            ("expires", &record.expires_when),
            ("revisit", &due),
        ];
        rows.iter().filter_map(|(label, text)| Some(self.row(label, &brief(text.as_ref()?, 300)))).collect()
    }

    /// What follows a verdict: its conditions, and whether it was lifted.
    fn aftermath(self, verdict: &Known, lift: Option<&Lift>, entity: &Entity) -> String {
        let mut text = self.conditions(verdict);
        match lift {
            Some(Lift::Superseded(by)) => text.push_str(&self.step("re-opened", by, entity)),
            Some(Lift::Resolved(revision)) => {
                let signature = self.signature(revision.created_at, revision.agent.as_deref(), &revision.id);
                let reason = brief(revision.reasoning.as_deref().unwrap_or("resolved"), self.reason_bytes());
                text.push_str(&self.row("re-opened", &format!("{signature}: {reason}")));
            }
            None if quality::has_condition(&verdict.record) => text.push_str(&self.row("re-opened", "no")),
            None => text.push_str(&self.row("re-opened", "no, and nothing says what would")),
        }
        text
    }

    /// A record that stands by itself, with its conditions.
    pub fn note(self, known: &Known) -> String {
        let record = &known.record;
        let heading = self.paint(BOLD, brief(record.entity.as_str(), 300));
        format!("{heading}:\n{}{}", self.step(ending_label(record), known, &record.entity), self.conditions(known))
    }

    /// One attempt, under a line with its outcome.
    pub fn story(self, entity: &Entity, standing: Standing, attempt: &Attempt, note: &str) -> String {
        let outcome = attempt.outcome();
        let undoes_change =
            attempt.attempt.as_ref().is_some_and(|tried| tried.record.kind.effect() == Effect::Modification);
        let now = match (outcome, standing) {
            (Outcome::Rejected, Standing::Rejected) if !attempt.decided => {
                "; but only named beside the thing rejected, so it may be what was kept".into()
            }
            (Outcome::Rejected, Standing::Live) if !attempt.decided => {
                "; an alternative to it, so it stays live".into()
            }
            (Outcome::Reverted, Standing::Live) if undoes_change && !attempt.decided => {
                "; only a change to it, so it stays live".into()
            }
            (Outcome::Active, _) => String::new(),
            _ if outcome.as_str() == standing.as_str() => String::new(),
            _ => format!("; it now stands {standing}"),
        };
        let mut text = format!(
            "{}: {}{now}{note}\n",
            self.paint(BOLD, brief(entity.as_str(), 300)),
            self.word(outcome.as_str(), 0)
        );
        match (&attempt.attempt, &attempt.verdict) {
            (Some(active), None) => {
                text.extend([self.step(active.record.kind.as_str(), active, entity), self.conditions(active)])
            }
            (tried, verdict) => {
                text.extend(tried.iter().map(|tried| self.step("tried", tried, entity)));
                if let Some(verdict) = verdict {
                    text.push_str(&self.step(ending_label(&verdict.record), verdict, entity));
                    text.push_str(&self.aftermath(verdict, attempt.lift.as_ref(), entity));
                }
            }
        }
        text
    }

    pub fn attempts(self, candidates: &[Candidate]) -> String {
        if candidates.is_empty() {
            return self.nothing("No rejected or reverted attempt is recorded for that.");
        }
        self.page(candidates.iter().enumerate().map(|(place, found)| {
            let note = if found.confident { "" } else { " (possibly related)" };
            let gap = if place > 0 { "\n" } else { "" };
            format!("{gap}{}", self.story(&found.entity, found.standing, &found.attempt, note))
        }))
    }

    pub fn blame(self, blame: &Blame) -> String {
        let Blame { thread, trail, .. } = blame;
        let entity = &thread.entity;
        let formerly = if blame.asked == *entity {
            String::new()
        } else {
            format!(" (formerly {})", brief(blame.asked.as_str(), 300))
        };
        let mut heading = format!(
            "{}{formerly}: {}\n",
            self.paint(BOLD, brief(entity.as_str(), 300)),
            self.word(thread.standing.as_str(), 0)
        );

        if thread.standing == Standing::Unknown && trail.iter().any(|known| known.record.entity != *entity) {
            heading.push_str("  (what lies inside it has a standing of its own)\n");
        }

        let ended = || thread.attempts.iter().filter_map(|attempt| Some((attempt, attempt.verdict.as_ref()?)));
        let is_listed = |seq: u64| trail.iter().any(|known| known.seq == seq);
        let step = |known: &Known| {
            if let Some((attempt, _)) = ended().find(|(_, verdict)| verdict.seq == known.seq) {
                // A lift that is in the trail is told there, in its own place.
                let aftermath = match &attempt.lift {
                    Some(Lift::Superseded(by)) if is_listed(by.seq) => self.conditions(known),
                    lift => self.aftermath(known, lift.as_ref(), entity),
                };
                return self.step(ending_label(&known.record), known, entity) + &aftermath;
            }
            let is_tried = |attempt: &Attempt| {
                attempt.ending == Outcome::Reverted
                    && attempt.attempt.as_ref().is_some_and(|tried| tried.seq == known.seq)
            };
            let is_lift =
                |attempt: &Attempt| matches!(&attempt.lift, Some(Lift::Superseded(by)) if by.seq == known.seq);
            let label = match ended().map(|(attempt, _)| attempt).find(|attempt| is_tried(attempt) || is_lift(attempt))
            {
                Some(attempt) if is_lift(attempt) => "re-opened",
                Some(_) => "tried",
                None => ending_label(&known.record),
            };
            self.step(label, known, entity) + &self.conditions(known)
        };

        // The verdict that the standing rests on is told however old it is.
        let decisive = thread.decisive().and_then(|attempt| attempt.verdict.as_ref());
        let room = if self == Voice::Agent { super::AGENT_BUDGET / 2 } else { usize::MAX };
        let (mut steps, mut used) = (Vec::new(), 0);
        for known in trail.iter().rev() {
            let step = step(known);
            used += step.len();
            if used > room && !steps.is_empty() {
                break;
            }
            steps.push((known.seq, step));
        }
        heading.extend(
            decisive.filter(|verdict| steps.iter().all(|(seq, _)| *seq != verdict.seq)).map(|verdict| step(verdict)),
        );
        if blame.has_earlier || steps.len() < trail.len() {
            writeln!(heading, "  (only the newest {} follow)", count(steps.len() as u64, "record")).ok();
        }
        self.page([heading].into_iter().chain(steps.into_iter().rev().map(|(_, step)| step)))
    }
}

pub(super) fn ending_label(record: &Record) -> &'static str {
    match record.kind.effect() {
        Effect::Rejection => "rejected",
        Effect::Reversal => "reverted",
        Effect::Removal => "removed",
        _ => record.kind.as_str(),
    }
}
