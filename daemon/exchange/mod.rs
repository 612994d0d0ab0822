//! Moving entries in and out of the store.

pub mod commits;
mod import;
pub mod jsonl;
pub mod shared;

pub use import::{Options, Progress, import};

use crate::memory::names;

names!(Format, "a format" {
    Jsonl = "jsonl",
});
