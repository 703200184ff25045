-- The tables are strict, so that a check finds a value whose type was damaged.
-- `seq` is the order of arrival here. `live` is false while the author is not trusted with the entry.
-- `shared` is true while another member made it, or a holder is known to have its work on disk.
CREATE TABLE entries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id BLOB NOT NULL UNIQUE,
    kind INTEGER NOT NULL,
    machine BLOB NOT NULL,
    scope BLOB NOT NULL,
    at INTEGER NOT NULL,
    size INTEGER NOT NULL CHECK (size >= 0),
    cover BLOB NOT NULL,
    wide INTEGER NOT NULL,
    live INTEGER NOT NULL,
    shared INTEGER NOT NULL
) STRICT;
CREATE INDEX entries_by_scope ON entries (scope, wide);
CREATE INDEX entries_unshared ON entries (scope, wide, cover) WHERE NOT shared;
CREATE INDEX entries_set_aside ON entries (machine, size) WHERE NOT live;
CREATE INDEX entries_forgetting ON entries (scope) WHERE kind = 5;
CREATE TABLE bytes (seq INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, bytes BLOB NOT NULL) STRICT;
CREATE TABLE needs (
    seq INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    object BLOB NOT NULL,
    PRIMARY KEY (seq, object)
) WITHOUT ROWID, STRICT;
CREATE INDEX needs_by_object ON needs (object);
CREATE TABLE superseded (
    old INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    new INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    PRIMARY KEY (new, old)
) WITHOUT ROWID, STRICT;
CREATE INDEX superseded_by_old ON superseded (old);

-- The rest is this machine's own, and is never sent.
-- `held` is the last entry that `holdings` counts as on disk here.
CREATE TABLE flushed (seq INTEGER NOT NULL, held INTEGER NOT NULL) STRICT;
INSERT INTO flushed VALUES (0, 0);
CREATE TABLE scopes (
    scope BLOB PRIMARY KEY,
    withheld INTEGER NOT NULL DEFAULT 0,
    sent INTEGER NOT NULL DEFAULT 0,
    erased INTEGER NOT NULL DEFAULT 0,
    -- The `seq` of the forget that it is under, when that was first found here, and when by a clock that had gone back.
    forget INTEGER,
    since INTEGER,
    again INTEGER
) WITHOUT ROWID, STRICT;
-- What each holder, this machine included, has on disk. `stamp` is the order of change here.
CREATE TABLE holdings (
    scope BLOB NOT NULL,
    holder BLOB NOT NULL,
    era INTEGER NOT NULL CHECK (era >> 32 = 0),
    cover BLOB NOT NULL,
    stamp INTEGER NOT NULL,
    PRIMARY KEY (scope, holder)
) WITHOUT ROWID, STRICT;
CREATE INDEX holdings_by_stamp ON holdings (stamp);
-- The stamp at which each run of this node began, and how far each peer's holdings have been heard.
CREATE TABLE runs (feed INTEGER NOT NULL, stamp INTEGER NOT NULL) STRICT;
CREATE TABLE heard (teller BLOB PRIMARY KEY, feed INTEGER NOT NULL, stamp INTEGER NOT NULL) WITHOUT ROWID, STRICT;
CREATE TABLE pieces (digest BLOB PRIMARY KEY, object BLOB NOT NULL, epoch BLOB NOT NULL) WITHOUT ROWID, STRICT;
CREATE INDEX pieces_by_object ON pieces (object);
CREATE TABLE notes (key BLOB PRIMARY KEY, scope BLOB NOT NULL, tag BLOB, value BLOB NOT NULL) WITHOUT ROWID, STRICT;
CREATE INDEX notes_by_scope ON notes (scope, tag);
