//! The rules of the memory. Nothing here does IO or knows the wire format.

mod base64;
mod disputes;
mod entity;
mod entry;
mod excerpt;
mod expiry;
mod filter;
pub mod gate;
mod guard;
mod id;
mod known;
pub mod likeness;
mod lineage;
mod names;
mod order;
pub mod planted;
pub mod quality;
mod repeats;
mod revision;
pub mod secrets;
pub mod session;
mod thread;
mod time;
mod unmerged;

#[cfg(test)]
mod tests;

pub use entity::Entity;
pub use entry::{AUDIT, Draft, Entry, GIT, Record, UNDOES};
pub use excerpt::{Excerpt, Lift, Logged};
pub use expiry::Expiry;
pub use filter::Filter;
pub use guard::Worded;
pub use id::Id;
pub use known::Known;
pub use lineage::{Alias, Lineage};
pub(crate) use names::names;
pub use names::{Action, Effect, EntityType, Flag, Outcome, Priority, RecordType, Standing, Status};
pub use revision::{Concern, Revision, Verdict};
pub use thread::{ATTEMPT_WINDOW, Attempt, Thread};
pub use time::{Age, Moment, Time};
pub use unmerged::{Unmerged, Whose};
