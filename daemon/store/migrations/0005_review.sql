PRAGMA user_version = 5;

-- Pairs of records that say much the same, until review has dealt with them.
CREATE TABLE twins (
    project INTEGER NOT NULL,
    newer   TEXT NOT NULL,
    older   TEXT NOT NULL,
    how     TEXT NOT NULL, -- `words` or `meaning`
    PRIMARY KEY (project, newer, older)
) STRICT, WITHOUT ROWID;

-- The hashes that records with like words share, four bytes each.
CREATE TABLE sketches (
    seq   INTEGER PRIMARY KEY,
    bands BLOB NOT NULL
) STRICT;

-- What `capture` found. The row stays without its body once it is settled, so that it is not found again.
CREATE TABLE inbox (
    project INTEGER NOT NULL,
    id      TEXT NOT NULL,
    at      INTEGER NOT NULL,
    body    TEXT,
    PRIMARY KEY (project, id)
) STRICT, WITHOUT ROWID;
