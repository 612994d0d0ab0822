//! Moving entries in and out of the store.

mod backlog;
mod claims;
pub mod commits;
mod export;
mod feed;
mod files;
mod import;
pub mod jsonl;
mod numbers;
mod read;
pub mod shared;
mod write;

pub use export::{Export, Format, Part};
pub use files::{Files, Label};
pub use import::{Options, Problem, Progress, import};

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the built-in patterns are valid")
}
