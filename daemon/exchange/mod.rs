//! Moving entries in and out of the store.

mod import;
pub mod jsonl;

pub use import::{Options, Progress, import};

use crate::memory::names;

names!(Format, "a format" {
    Jsonl = "jsonl",
});
