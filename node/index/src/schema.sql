-- The vault entries that have been taken in.
CREATE TABLE entries (id BLOB PRIMARY KEY, scope BLOB NOT NULL) WITHOUT ROWID;
CREATE INDEX entries_by_scope ON entries (scope);

-- `strand` is where a claim's position lies, once that has arrived.
CREATE TABLE sessions (
    scope BLOB NOT NULL,
    key INTEGER NOT NULL,
    machine BLOB NOT NULL,
    native TEXT NOT NULL,
    project TEXT NOT NULL,
    generation INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    claim_len INTEGER,
    strand INTEGER,
    record TEXT NOT NULL,
    PRIMARY KEY (scope, key)
);
CREATE INDEX sessions_by_native ON sessions (native);
CREATE INDEX sessions_by_machine ON sessions (machine, scope);

-- `last_item` is the highest key of its items.
CREATE TABLE files (key INTEGER PRIMARY KEY, scope BLOB NOT NULL, name TEXT NOT NULL, last_item INTEGER NOT NULL, UNIQUE (scope, name));

-- `offset` is where its bytes begin in the entry's content. `waits` is the length of the position
-- that it builds on, until that position and its session have arrived.
CREATE TABLE saves (
    key INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    entry BLOB NOT NULL,
    offset INTEGER NOT NULL,
    session INTEGER NOT NULL,
    start BLOB NOT NULL,
    end BLOB NOT NULL,
    replaces BLOB,
    at INTEGER NOT NULL,
    waits INTEGER
);
CREATE INDEX saves_by_file ON saves (file, waits);
CREATE INDEX saves_by_entry ON saves (entry);

-- The tree of a file's lines; see pan_model::tree. `conversation` is the one whose own it is.
CREATE TABLE strands (
    key INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    parent INTEGER,
    start BLOB NOT NULL,
    first BLOB NOT NULL,
    end BLOB NOT NULL,
    substance INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    conversation TEXT
);
CREATE INDEX strands_by_file ON strands (file);

-- Which save holds which bytes of a strand. Extents may overlap.
CREATE TABLE extents (
    strand INTEGER NOT NULL REFERENCES strands ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    save INTEGER NOT NULL REFERENCES saves ON DELETE CASCADE,
    PRIMARY KEY (strand, end, save)
) WITHOUT ROWID;
CREATE INDEX extents_by_save ON extents (save);

-- An item is the `part`th of the line `start..end`. Keys rise with time, which orders search hits.
-- `at` is 0 where the line has no time.
CREATE TABLE items (
    key INTEGER PRIMARY KEY,
    strand INTEGER NOT NULL REFERENCES strands ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    tag INTEGER NOT NULL,
    part INTEGER NOT NULL,
    at INTEGER NOT NULL
);
CREATE INDEX items_in_order ON items (strand, end, part);
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'ascii');
-- Merging more segments at a time rewrites each word fewer times.
INSERT INTO words (words, rank) VALUES ('automerge', 12), ('crisismerge', 32);

-- The few lines that shape a conversation: prompts, the bounds of turns, compactions, titles. `tag` is that of `start`.
CREATE TABLE landmarks (
    strand INTEGER NOT NULL REFERENCES strands ON DELETE CASCADE,
    kind INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    tag INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX landmarks_in_order ON landmarks (strand, kind, end);

-- The lines that a later one may go on from, by a digest of the agent's own id.
CREATE TABLE nodes (
    strand INTEGER NOT NULL REFERENCES strands ON DELETE CASCADE,
    end INTEGER NOT NULL,
    node INTEGER NOT NULL,
    PRIMARY KEY (strand, end)
) WITHOUT ROWID;

CREATE TABLE agent_titles (scope BLOB, count INTEGER, text TEXT, PRIMARY KEY (scope, count, text)) WITHOUT ROWID;
CREATE TABLE changes (scope BLOB, bytes BLOB, PRIMARY KEY (scope, bytes)) WITHOUT ROWID;
-- What a scope's changes add up to.
CREATE TABLE catalogs (scope BLOB PRIMARY KEY, preferences INTEGER NOT NULL, facts TEXT NOT NULL);
CREATE INDEX catalogs_of_preferences ON catalogs (scope) WHERE preferences;

CREATE TABLE attachments (
    scope BLOB NOT NULL,
    name TEXT NOT NULL,
    entry BLOB NOT NULL,
    offset INTEGER NOT NULL,
    len INTEGER NOT NULL,
    PRIMARY KEY (scope, name, entry)
) WITHOUT ROWID;
CREATE INDEX attachments_by_entry ON attachments (entry);
CREATE TABLE asides (scope BLOB, at INTEGER, record TEXT, PRIMARY KEY (scope, at, record)) WITHOUT ROWID;

CREATE TABLE checkpoints (
    scope BLOB NOT NULL,
    session INTEGER NOT NULL,
    folder TEXT NOT NULL,
    count INTEGER NOT NULL,
    position BLOB NOT NULL,
    code BLOB NOT NULL,
    snapshot INTEGER NOT NULL,
    PRIMARY KEY (scope, session, folder, count, snapshot)
) WITHOUT ROWID;
CREATE INDEX checkpoints_by_code ON checkpoints (code, snapshot);
CREATE TABLE turn_marks (scope BLOB, count INTEGER, record TEXT, PRIMARY KEY (scope, count, record)) WITHOUT ROWID;
CREATE TABLE snapshots (
    scope BLOB NOT NULL,
    key INTEGER NOT NULL,
    entry BLOB NOT NULL,
    offset INTEGER NOT NULL,
    base INTEGER,
    number INTEGER NOT NULL,
    state BLOB NOT NULL,
    pack_len INTEGER NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (scope, key)
);
CREATE INDEX snapshots_by_entry ON snapshots (entry);

-- `session` is the owner's. `leaf` is null while there is no transcript. `decisions` is null if there are none.
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    scope BLOB NOT NULL,
    parent TEXT,
    leaf INTEGER,
    tip BLOB NOT NULL,
    session INTEGER NOT NULL,
    machine BLOB NOT NULL,
    project TEXT NOT NULL,
    title TEXT NOT NULL,
    prompts INTEGER NOT NULL,
    in_turn INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    harness TEXT NOT NULL,
    compactions INTEGER NOT NULL,
    answer TEXT,
    answered_at INTEGER,
    taken_up INTEGER NOT NULL,
    decisions TEXT,
    preview TEXT NOT NULL,
    turns INTEGER NOT NULL
);
CREATE INDEX conversations_by_scope ON conversations (scope);
CREATE INDEX conversations_by_parent ON conversations (parent) WHERE parent IS NOT NULL;
CREATE INDEX conversations_by_time ON conversations (updated_at, id);
CREATE INDEX conversations_by_project ON conversations (project, updated_at, id);
CREATE INDEX conversations_taken_up ON conversations (updated_at) WHERE taken_up;

-- The conversations that were deleted, until their scope is erased.
CREATE TABLE deleted AS SELECT * FROM conversations;
CREATE UNIQUE INDEX deleted_by_id ON deleted (id);
CREATE INDEX deleted_by_scope ON deleted (scope);
