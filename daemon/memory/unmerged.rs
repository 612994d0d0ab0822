//! The entries whose work has not landed in the checkout that is asking.

use std::collections::HashMap;

use super::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whose {
    Own,
    Teammate,
}

#[derive(Debug, Default)]
pub struct Unmerged {
    entries: HashMap<Id, Whose>,
    /// The records that those entries revise or supersede.
    targets: Vec<Id>,
}

impl Unmerged {
    pub fn insert(&mut self, id: Id, whose: Whose, revises: Vec<Id>) {
        self.entries.insert(id, whose);
        self.targets.extend(revises);
    }

    /// `None` for an entry that has landed.
    pub fn whose(&self, id: &Id) -> Option<Whose> {
        self.entries.get(id).copied()
    }

    /// The records that may stand here though the whole log says otherwise.
    pub fn targets(&self) -> &[Id] {
        &self.targets
    }

    /// Whether what the entry `id` says of the record `target` counts here. Unmerged work can only take back its own.
    pub fn lets(&self, id: &Id, target: &Id) -> bool {
        match (self.whose(id), self.whose(target)) {
            (None, _) | (Some(Whose::Own), Some(_)) | (_, Some(Whose::Teammate)) => true,
            (Some(_), None) | (Some(Whose::Teammate), Some(Whose::Own)) => false,
        }
    }
}
