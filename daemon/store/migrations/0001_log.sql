PRAGMA application_id = 0x44434944; -- "DCID"
PRAGMA user_version = 1;

CREATE TABLE projects (
    key  INTEGER PRIMARY KEY,
    id   TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL
) STRICT;

-- The user's global records.
INSERT INTO projects VALUES (0, 'global', 'global');

-- The log. Rows are only ever added, except that erasing an entry sets `salt` and `body` to NULL.
-- Times are microseconds since 1970.
CREATE TABLE entries (
    seq        INTEGER PRIMARY KEY,
    project    INTEGER NOT NULL REFERENCES projects,
    id         TEXT NOT NULL,
    type       TEXT NOT NULL,    -- a record's type, or a revision's action
    target     TEXT,             -- NULL for a record
    created_at INTEGER NOT NULL,
    stored_at  INTEGER NOT NULL, -- strictly increasing
    digest     BLOB NOT NULL,    -- of salt and body
    link       BLOB NOT NULL,    -- of the previous link and the columns above
    salt       BLOB,
    body       TEXT,             -- the entry, as JSON
    UNIQUE (project, id)
) STRICT;

CREATE TABLE state (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
