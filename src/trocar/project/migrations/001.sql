-- Frames are 0-based. Spans of frames and boxes are half-open. Times of day are UTC.

CREATE TABLE operations (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    split TEXT NOT NULL CHECK (split IN ('train', 'test'))
) STRICT;

CREATE TABLE videos (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    operation_id INTEGER NOT NULL REFERENCES operations,
    kind TEXT NOT NULL,
    path TEXT NOT NULL,  -- relative to the project where it lies inside it
    content_hash TEXT NOT NULL UNIQUE,
    frames INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    fps REAL NOT NULL,
    import_id INTEGER REFERENCES imports ON DELETE SET NULL  -- the import that brought it along, if one did
) STRICT;
CREATE INDEX videos_by_operation ON videos (operation_id);

-- Content that was removed or has grown since. A model may have trained on it, and so on its operation.
CREATE TABLE former_videos (
    content_hash TEXT PRIMARY KEY,
    operation_id INTEGER NOT NULL REFERENCES operations
) STRICT, WITHOUT ROWID;

-- Apart from videos, so that listing those reads no blobs.
CREATE TABLE frame_tables (
    video_id INTEGER PRIMARY KEY REFERENCES videos ON DELETE CASCADE,
    content BLOB NOT NULL
) STRICT;

-- Frames that training may not use: a held-out block, the margin around one, or footage that nothing may use.
CREATE TABLE stretches (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('test', 'margin', 'excluded')),
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL CHECK (stop > start)
) STRICT;

-- Rectangles over burnt-in patient details.
CREATE TABLE masks (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    is_shared INTEGER NOT NULL  -- with every video of the same size, as from the same recorder
) STRICT;

-- In the order of their ids.
CREATE TABLE classes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    import_id INTEGER REFERENCES imports ON DELETE SET NULL  -- the import that introduced it, if one did
) STRICT;

-- The names of renamed and merged classes, which label files and models go on using.
CREATE TABLE former_classes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    class_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE
) STRICT;
CREATE TRIGGER remember_class_name AFTER UPDATE OF name ON classes
BEGIN INSERT INTO former_classes (name, class_id) VALUES (old.name, old.id); END;

CREATE TABLE annotators (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

-- Active time, one row per action.
CREATE TABLE work (
    id INTEGER PRIMARY KEY,
    annotator_id INTEGER NOT NULL REFERENCES annotators,
    video_id INTEGER REFERENCES videos ON DELETE SET NULL,
    frame INTEGER NOT NULL,
    action TEXT NOT NULL,
    seconds REAL NOT NULL CHECK (seconds >= 0),
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;

-- The held-out score of the studio's teacher after a refit, and the minutes that its labels had cost.
CREATE TABLE refits (
    id INTEGER PRIMARY KEY,
    minutes REAL NOT NULL,
    map50 REAL NOT NULL
) STRICT;

-- One row per run of `import`.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    files TEXT NOT NULL  -- a JSON list of path and format
) STRICT;

-- The id is the model's number, and names its folder.
CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recipe TEXT NOT NULL,
    last_revision INTEGER NOT NULL,  -- of the labels that it learned from
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;

CREATE TABLE model_operations (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    operation_id INTEGER NOT NULL REFERENCES operations,
    PRIMARY KEY (model_id, operation_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE evaluations (
    id INTEGER PRIMARY KEY,
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    map REAL,
    map50 REAL,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;

-- Labels are only ever added. Each belongs to a revision, which has exactly one origin; the latest one holds.
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    annotator_id INTEGER REFERENCES annotators,
    import_id INTEGER REFERENCES imports ON DELETE CASCADE,
    model_id INTEGER REFERENCES models ON DELETE CASCADE,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CHECK ((annotator_id IS NOT NULL) + (import_id IS NOT NULL) + (model_id IS NOT NULL) = 1)
) STRICT;

-- A row says that every instance of a class on a frame is in `boxes`. There may be none.
CREATE TABLE coverage (
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    class_id INTEGER NOT NULL REFERENCES classes,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    PRIMARY KEY (video_id, frame, class_id, revision_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE boxes (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    class_id INTEGER NOT NULL,
    revision_id INTEGER NOT NULL,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    score REAL NOT NULL,
    is_ignored INTEGER NOT NULL,
    track INTEGER,  -- one object's boxes share a number within their video
    CHECK (x2 > x1 AND y2 > y1),
    FOREIGN KEY (video_id, frame, class_id, revision_id) REFERENCES coverage ON DELETE CASCADE
) STRICT;
CREATE INDEX boxes_by_coverage ON boxes (video_id, frame, class_id, revision_id);

-- A tag holds on frames start, start + step, ... below stop, and says nothing of those between.
CREATE TABLE tags (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    class_id INTEGER NOT NULL REFERENCES classes,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    is_present INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL CHECK (stop > start),
    step INTEGER NOT NULL CHECK (step > 0)
) STRICT;
CREATE INDEX tags_by_video ON tags (video_id);

-- A person's word on one box that a model proposed.
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    class_id INTEGER NOT NULL REFERENCES classes,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    is_right INTEGER NOT NULL
) STRICT;

-- Frames waiting for boxes, in the order of their ids. Each split has a queue of its own.
CREATE TABLE queue (
    id INTEGER PRIMARY KEY,
    split TEXT NOT NULL CHECK (split IN ('train', 'test')),
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    score REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'begun', 'passed', 'skipped')),
    draft TEXT,  -- as JSON, boxes that nobody has accepted yet, so not labels
    revision_id INTEGER REFERENCES revisions,  -- of the last change to state or draft
    UNIQUE (video_id, frame)
) STRICT;

-- A model's label never replaces another and is never truth, so these views leave it out.
CREATE VIEW current_coverage AS
SELECT video_id, frame, class_id, max(revision_id) AS revision_id
FROM coverage JOIN revisions ON revisions.id = revision_id
WHERE model_id IS NULL
GROUP BY video_id, frame, class_id;

CREATE VIEW current_tags AS
SELECT tags.* FROM tags JOIN revisions ON revisions.id = revision_id WHERE model_id IS NULL;
