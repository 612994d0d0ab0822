//! The formats that entries go out in, apart from `jsonl`. Nothing here does IO.

pub mod digest;
mod markup;
pub mod table;
pub mod trace;
