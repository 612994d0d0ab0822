//! No damage to a file makes a reader panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::row::Document;
use super::{Source, detect};
use crate::memory::Time;

macro_rules! samples {
    ($($source:ident $path:literal,)*) => {
        [$((Source::$source, include_bytes!(concat!("../../../tests/fixtures/", $path)).as_slice()),)*]
    };
}

const SAMPLES: [(Source, &[u8]); 11] = samples![
    Sql "migrations/postgres/V2__accounts.sql",
    Sql "migrations/postgres/V10__tokens.sql",
    Sql "migrations/mysql/20240115093000_orders.sql",
    Sql "migrations/sqlite/20240601000000_drop_colour/migration.sql",
    Alembic "migrations/alembic/0a02_tokens.py",
    Adr "adr/0001-keep-carts-in-postgres.md",
    Adr "adr/0002-send-mail-at-once.md",
    Csv "stores/selvedge-export.csv",
    AgentTrace "stores/selvedge-agent-trace.ndjson",
    Engram "stores/engram-query.json",
    Sedimem "stores/sedimem/items/repo+tillpoint.jsonl",
];

const MARKS: &str = r#"[-\[\](){}<>"'`,;.:#*\\\n\r İé订]{0,4}"#;

proptest! {
    #[test]
    fn no_damage_panics(
        place in select(Vec::from_iter(0..SAMPLES.len())),
        edits in prop::collection::vec((any::<Index>(), 0..24_usize, MARKS), 1..8),
    ) {
        let (source, sample) = SAMPLES[place];
        let mut bytes = sample[..sample.len().min(3000)].to_vec();
        for (at, length, text) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + length), text.bytes());
        }
        let lines = 1 + bytes.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count() as u64;
        let document = Document { name: "0001-sample".into(), bytes, added_at: None };
        detect::source(&document, true);
        source.read(&[document], Time::MIN, &mut |_, line, _| assert!(line <= lines, "line {line} of {lines}"));
    }
}
