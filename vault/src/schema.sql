-- `seq` is the order of arrival here. `live` is false while the author is not trusted with the entry.
-- `shared` is true once another machine is known to have it on disk.
CREATE TABLE entries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id BLOB NOT NULL UNIQUE,
    kind INTEGER NOT NULL,
    machine BLOB NOT NULL,
    scope BLOB NOT NULL,
    at INTEGER NOT NULL,
    size INTEGER NOT NULL,
    cover BLOB NOT NULL,
    wide INTEGER NOT NULL,
    live INTEGER NOT NULL,
    shared INTEGER NOT NULL
);
CREATE INDEX entries_by_scope ON entries (scope, wide);
CREATE INDEX entries_unshared ON entries (scope) WHERE NOT shared;
CREATE TABLE bytes (seq INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, bytes BLOB NOT NULL);
CREATE TABLE needs (
    seq INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    object BLOB NOT NULL,
    PRIMARY KEY (seq, object)
) WITHOUT ROWID;
CREATE INDEX needs_by_object ON needs (object);
CREATE TABLE superseded (
    old INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    new INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    PRIMARY KEY (new, old)
) WITHOUT ROWID;
CREATE INDEX superseded_by_old ON superseded (old);

-- The rest is this machine's own, and is never sent.
CREATE TABLE flushed (seq INTEGER NOT NULL);
INSERT INTO flushed VALUES (0);
CREATE TABLE scopes (
    scope BLOB PRIMARY KEY,
    withheld INTEGER NOT NULL DEFAULT 0,
    sent INTEGER NOT NULL DEFAULT 0,
    erased INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE TABLE pieces (digest BLOB PRIMARY KEY, object BLOB NOT NULL, epoch BLOB NOT NULL) WITHOUT ROWID;
CREATE INDEX pieces_by_object ON pieces (object);
CREATE TABLE notes (key BLOB PRIMARY KEY, scope BLOB NOT NULL, tag BLOB, value BLOB NOT NULL) WITHOUT ROWID;
CREATE INDEX notes_by_scope ON notes (scope, tag);
