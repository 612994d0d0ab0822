PRAGMA user_version = 4;

-- What this machine knows of its worktrees, and of where entries were made. It cannot be worked out
-- from the log, and it never travels.

CREATE TABLE worktrees (
    root    TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects,
    body    TEXT NOT NULL -- how far git's history has been read, as JSON
) STRICT, WITHOUT ROWID;

-- Entries whose work has not reached a main line. The row goes when it does.
CREATE TABLE unlanded (
    project INTEGER NOT NULL,
    id      TEXT NOT NULL,
    body    TEXT NOT NULL, -- its branch, commits and file, as JSON
    PRIMARY KEY (project, id)
) STRICT, WITHOUT ROWID;

-- The last few days' records, by the worktree whose commits may carry them.
CREATE TABLE awaiting (
    root    TEXT NOT NULL,
    at      INTEGER NOT NULL,
    project INTEGER NOT NULL,
    id      TEXT NOT NULL,
    PRIMARY KEY (root, at, id)
) STRICT, WITHOUT ROWID;

-- The file that each shared entry came from or went to.
CREATE TABLE shared (
    project INTEGER NOT NULL,
    name    TEXT NOT NULL,
    id      TEXT NOT NULL,
    digest  TEXT, -- of its text; NULL until it is written
    owed_to TEXT, -- the worktree that it has yet to be written in
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX shared_owed ON shared (owed_to) WHERE owed_to IS NOT NULL;

-- The code that a record is about, or that it expires with, as it was when the record was right.
CREATE TABLE anchors (
    project INTEGER NOT NULL,
    id      TEXT NOT NULL,
    entity  TEXT NOT NULL,
    path    TEXT NOT NULL,
    version INTEGER NOT NULL, -- of the prints; 0 while they have yet to be taken from `base`
    print   INTEGER,          -- NULL when there was no such code
    former  INTEGER,          -- the print before the record was last confirmed
    base    TEXT,             -- a commit
    open    INTEGER NOT NULL, -- whether the edit that the record describes may not be finished
    session TEXT,             -- whose edits are part of that, until they are committed
    PRIMARY KEY (project, id, entity)
) STRICT, WITHOUT ROWID;
CREATE INDEX anchors_by_session ON anchors (project, session, path) WHERE session IS NOT NULL;
