-- Everything here follows from the log. When this file or `derive::RULES` changes, the daemon
-- drops these tables and builds them again.

DROP TABLE IF EXISTS records;
CREATE TABLE records (
    seq       INTEGER PRIMARY KEY,
    project   INTEGER NOT NULL,
    type      TEXT NOT NULL,
    at        INTEGER NOT NULL,
    agent     TEXT,
    changeset TEXT,
    session   TEXT,
    status    TEXT NOT NULL,
    priority  INTEGER NOT NULL, -- 0 is critical
    area      TEXT,
    tags      TEXT NOT NULL     -- a JSON array
) STRICT;
CREATE INDEX records_by_time ON records (project, at);
CREATE INDEX records_by_type ON records (project, type, at);
CREATE INDEX records_by_changeset ON records (project, changeset, at) WHERE changeset IS NOT NULL;
CREATE INDEX records_by_session ON records (project, session, at) WHERE session IS NOT NULL;

-- Each entity that a record names, as it was called then.
DROP TABLE IF EXISTS mentions;
CREATE TABLE mentions (
    project INTEGER NOT NULL,
    entity  TEXT NOT NULL,
    weight  INTEGER NOT NULL, -- 0 leaves the standing alone, 1 can change it, 2 ends or rules out an attempt
    seq     INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    PRIMARY KEY (project, entity, weight, seq)
) STRICT, WITHOUT ROWID;

-- Each rename, under its old and its new name.
DROP TABLE IF EXISTS renames;
CREATE TABLE renames (
    project INTEGER NOT NULL,
    entity  TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    PRIMARY KEY (project, entity, seq)
) STRICT, WITHOUT ROWID;

-- Entry `seq` points to the id `target`, which may not have arrived yet.
DROP TABLE IF EXISTS links;
CREATE TABLE links (
    project INTEGER NOT NULL,
    target  TEXT NOT NULL,
    revises INTEGER NOT NULL, -- 0 for `related`
    seq     INTEGER NOT NULL,
    PRIMARY KEY (project, target, revises, seq)
) STRICT, WITHOUT ROWID;

-- Terms from `recall::terms`, by `seq`. Each starts with its project's key, so that a query never
-- reads another project's postings.
DROP TABLE IF EXISTS words;
CREATE VIRTUAL TABLE words USING fts5 (
    heading, body, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#'"
);
