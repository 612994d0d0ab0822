PRAGMA user_version = 2;

-- Each repository or folder on this machine, and the project that it belongs to.
CREATE TABLE checkouts (
    key         TEXT PRIMARY KEY, -- `stamp:ID`, or `path:FOLDER` where there is no stamp
    project     INTEGER NOT NULL REFERENCES projects,
    root        TEXT NOT NULL,    -- where it was last seen
    git_dir     TEXT,             -- git's common folder; NULL outside git
    remote      TEXT,             -- without scheme or credentials
    root_commit TEXT,
    config_at   INTEGER           -- when git's config had last changed, as `remote` was read
) STRICT, WITHOUT ROWID;
