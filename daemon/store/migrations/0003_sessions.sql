PRAGMA user_version = 3;

-- What hooks observe and deliver. None of it is a record: it is not chained, shared or searched.

CREATE TABLE sessions (
    project    INTEGER NOT NULL REFERENCES projects,
    id         TEXT NOT NULL,
    agent      TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    seen_at    INTEGER NOT NULL,
    hooked_at  INTEGER,       -- when a hook of it last fired
    body       TEXT NOT NULL, -- the session, as JSON
    PRIMARY KEY (project, id, agent)
) STRICT;
CREATE INDEX sessions_by_time ON sessions (project, seen_at);

CREATE TABLE activity (
    project INTEGER NOT NULL REFERENCES projects,
    at      INTEGER NOT NULL,
    kind    TEXT NOT NULL, -- a kind of event, or `receipt`
    agent   TEXT,
    session TEXT,
    subject TEXT NOT NULL,
    body    TEXT NOT NULL  -- the rest, as JSON
) STRICT;
CREATE INDEX activity_by_time ON activity (project, kind, at);

CREATE TABLE checkpoints (
    project INTEGER NOT NULL REFERENCES projects,
    id      TEXT NOT NULL,
    at      INTEGER NOT NULL,
    session TEXT,
    body    TEXT NOT NULL, -- the checkpoint, as JSON
    PRIMARY KEY (project, id)
) STRICT;
