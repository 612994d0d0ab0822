//! What an agent should know about the code that it is changing. Each thing is said once per session.

use std::sync::Arc;

use super::sessions::Slot;
use super::{GateMode, mention};
use crate::code::{Effects, Touched};
use crate::fault::Result;
use crate::memory::session::{Delivered, Message};
use crate::memory::{Age, Effect, Entity, Known, RecordType};
use crate::now;
use crate::service::Context;
use crate::text::delivery as words;

const MAX_FILES: usize = 50;
const MAX_RECORDS: usize = 40;
const MAX_TOLD: usize = 3;

/// An edit longer ago than this is probably finished.
const STILL_EDITING: Age = Age::minutes(30);

/// Lower is told first.
fn rank(kind: RecordType) -> u8 {
    match kind.effect() {
        _ if kind == RecordType::Warning => 0,
        Effect::Rejection | Effect::Reversal => 1,
        Effect::Decision => 2,
        Effect::None => 3,
        Effect::Addition | Effect::Modification | Effect::Removal => 4,
    }
}

impl Context {
    pub(super) async fn advice(&self, slot: &Arc<Slot>, effects: &Effects) -> Result<Vec<Message>> {
        let touched: Vec<&Touched> = effects.touched.iter().take(MAX_FILES).collect();
        if touched.is_empty() {
            return Ok(Vec::new());
        }
        let mut messages = self.neighbours(slot, &touched).await?;
        if self.settings.gate() != GateMode::Off {
            messages.extend(self.records_on(slot, &touched).await?);
        }
        Ok(messages)
    }

    /// The other live sessions that are editing the same files.
    async fn neighbours(&self, slot: &Arc<Slot>, touched: &[&Touched]) -> Result<Vec<Message>> {
        let since = now().minus(STILL_EDITING);
        let mut messages = Vec::new();
        for other in self.live_sessions().await?.iter().filter(|other| !Arc::ptr_eq(other, slot)) {
            let is_shared =
                |path: &&str| other.with(|other| other.edits.get(*path).is_some_and(|edit| edit.last_at >= since));
            let mut shared: Vec<&str> = touched.iter().map(|file| file.path.as_str()).filter(is_shared).collect();
            if !shared.is_empty() && messages.len() < MAX_TOLD {
                let other = other.snapshot();
                shared.retain(|path| slot.with(|session| session.tell(&["neighbour", &other.id, path])));
                messages.extend(
                    (!shared.is_empty()).then(|| words::neighbour(&other, &shared, &self.checkout.root).into()),
                );
            }
        }
        Ok(messages)
    }

    /// The standing records on the files and symbols that change, and the weightier ones on their folders.
    async fn records_on(&self, slot: &Slot, touched: &[&Touched]) -> Result<Option<Message>> {
        let is_watched = self.settings.watched();
        let (mut own, mut folders): (Vec<Entity>, Vec<Entity>) = Default::default();
        for Touched { path, symbols, existed, .. } in touched.iter().filter(|file| is_watched(&file.path)) {
            let symbols = symbols.iter().take(MAX_FILES).flat_map(|symbol| {
                let class = symbol.split_once('.').map(|(class, _)| class.to_owned());
                [Some(symbol.clone()), Some(symbol.replace('.', "::")), class]
                    .into_iter()
                    .flatten()
                    .map(|symbol| format!("{path}::{symbol}"))
            });
            own.extend(symbols.chain([path.clone()]).filter(|_| *existed).filter_map(|name| name.parse().ok()));
            folders.extend(path.match_indices('/').filter_map(|(at, _)| path[..at].parse().ok()));
        }
        if own.is_empty() && folders.is_empty() {
            return Ok(None);
        }
        let reader = self.reader(None);
        let lineage = reader.lineage(&own).await?;
        let names = own
            .iter()
            .flat_map(|name| lineage.aliases(name, false))
            .map(|alias| alias.name)
            .chain(folders.iter().cloned());
        let seqs = reader.standing_on(&names.collect::<Vec<_>>(), &[], RecordType::ALL, MAX_RECORDS).await?;

        let mut found: Vec<Arc<Known>> = reader.excerpt(&seqs).await?.pick(&seqs);
        found.retain(|known| {
            let record = &known.record;
            let is_on = |names: &[Entity]| record.entities().any(|name| names.contains(&lineage.name_in(record, name)));
            let is_own_word = record.session == self.caller.session && record.agent == self.caller.agent;
            let says_something = record.reasoning.is_some() || record.title.is_some() || record.value.is_some();
            (is_on(&own) || (rank(record.kind) <= 2 && is_on(&folders)))
                && says_something
                && !is_own_word
                && slot.with(|session| {
                    !session.was_told(&["overrode", record.id.as_str()])
                        && session.tell(&["advised", record.id.as_str()])
                })
        });
        found.sort_by_key(|known| (known.record.priority, rank(known.record.kind)));
        let (told, rest) = found.split_at(found.len().min(MAX_TOLD));
        let mentions = |records: &[Arc<Known>]| {
            records.iter().map(|known| mention(known, format!("editing {}", known.record.entity))).collect()
        };
        let delivered = Delivered { shown: mentions(told), cut: mentions(rest), omitted: rest.len() as u64, bytes: 0 };
        Ok((!told.is_empty()).then(|| Message { text: words::on_file(told, rest.len()), delivered }))
    }
}
