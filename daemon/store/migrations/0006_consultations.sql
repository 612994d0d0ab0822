PRAGMA user_version = 6;

-- Conversations with outside models. They are no records: not chained, shared or searched.

CREATE TABLE consultations (
    project    INTEGER NOT NULL REFERENCES projects,
    id         TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    body       TEXT NOT NULL, -- the consultation, as JSON
    PRIMARY KEY (project, id)
) STRICT;

CREATE TABLE consultation_messages (
    seq          INTEGER PRIMARY KEY, -- orders a consultation's messages
    project      INTEGER NOT NULL REFERENCES projects,
    consultation TEXT NOT NULL,
    id           TEXT NOT NULL,
    body         TEXT NOT NULL,       -- the message, as JSON
    UNIQUE (project, consultation, id)
) STRICT;
