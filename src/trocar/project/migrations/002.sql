-- Labels become a replay of the revisions that stand, and what protects a patient outlives the video's row.
-- `coverage`, `boxes`, `tags`, `verdicts` and `drafts` are a log, which names each class as it was at the time.
-- The `current_*` tables and views give what now holds, under the present classes.

DROP VIEW current_coverage;
DROP VIEW current_tags;

ALTER TABLE imports ADD overwrites INTEGER NOT NULL DEFAULT 0;
ALTER TABLE imports ADD digest TEXT;  -- of all that its files said. NULL if only what it changed was stored
UPDATE imports SET overwrites = 1;  -- version 1 stored only the labels that had prevailed

ALTER TABLE revisions ADD is_assisted INTEGER NOT NULL DEFAULT 0;  -- a model's proposals were on screen

-- A model's label never replaces another and is never truth, so its revisions are left out.
CREATE VIEW origins AS
SELECT revisions.id AS revision_id, import_id, annotator_id IS NOT NULL AS is_personal, is_assisted,
    coalesce(overwrites, 1) AS prevails  -- over a person's labels
FROM revisions LEFT JOIN imports ON imports.id = import_id WHERE model_id IS NULL;

-- The classes that an import's files name.
CREATE TABLE import_classes (
    import_id INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    class_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    PRIMARY KEY (import_id, class_id)
) STRICT, WITHOUT ROWID;
INSERT INTO import_classes
SELECT import_id, id FROM classes WHERE import_id NOT NULL
UNION SELECT import_id, class_id FROM (SELECT revision_id, class_id FROM coverage UNION SELECT revision_id, class_id FROM tags)
JOIN revisions ON revisions.id = revision_id WHERE import_id NOT NULL;

-- In the order of their ids.
CREATE TABLE new_classes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    is_imported INTEGER NOT NULL DEFAULT 0,  -- so that it goes with the last import that names it
    merged_into INTEGER REFERENCES classes ON DELETE CASCADE  -- the present class, after any number of merges
) STRICT;
INSERT INTO sqlite_sequence SELECT 'new_classes', seq FROM sqlite_sequence WHERE name = 'classes';
INSERT INTO new_classes SELECT id, name, import_id NOT NULL, NULL FROM classes;
DROP TABLE classes;
ALTER TABLE new_classes RENAME TO classes;
CREATE UNIQUE INDEX classes_by_name ON classes (name) WHERE merged_into IS NULL;
CREATE TRIGGER remember_class_name AFTER UPDATE OF name ON classes
BEGIN INSERT INTO former_classes (name, class_id) VALUES (old.name, old.id); END;

-- In the order of their ids.
CREATE TABLE merges (
    id INTEGER PRIMARY KEY,
    class_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    into_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    after_revision INTEGER NOT NULL
) STRICT;

-- A class's keypoints, in the order of their ids. A name may come several times, from several imports.
CREATE TABLE point_names (
    id INTEGER PRIMARY KEY,
    class_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    name TEXT NOT NULL,
    revision_id INTEGER REFERENCES revisions ON DELETE CASCADE  -- NULL if a person named it
) STRICT;
CREATE INDEX point_names_by_revision ON point_names (revision_id);
ALTER TABLE boxes ADD points TEXT;  -- as JSON, the x, y and visibility of each that is labelled

-- The files neither name the class nor list those that were looked for, so its absence is only assumed.
ALTER TABLE coverage ADD is_assumed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE coverage ADD holds INTEGER NOT NULL DEFAULT 0;  -- set by the replay
UPDATE coverage SET holds = 1 WHERE (video_id, frame, class_id, revision_id) IN (
    SELECT video_id, frame, class_id, max(revision_id) FROM coverage JOIN origins USING (revision_id)
    GROUP BY video_id, frame, class_id);

-- A tag whose `is_present` is -1 erases: the class is unknown there again.
ALTER TABLE tags ADD is_implied INTEGER NOT NULL DEFAULT 0;  -- someone watched, and marked nothing

-- Version 1 wrote a merge's tags under earlier revisions. They are replayed when they were written.
ALTER TABLE tags ADD after_revision INTEGER;
UPDATE tags SET after_revision = latest
FROM (SELECT id, max(revision_id) OVER (PARTITION BY video_id ORDER BY id) AS latest FROM tags) AS written
WHERE written.id = tags.id AND latest > revision_id;

-- Written by the replay. Where rows overlap, one that is not implied holds, and otherwise the later one.
CREATE TABLE current_tags (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    class_id INTEGER NOT NULL,
    revision_id INTEGER NOT NULL,
    is_present INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    step INTEGER NOT NULL,
    is_implied INTEGER NOT NULL
) STRICT;
INSERT INTO current_tags
SELECT id, video_id, class_id, revision_id, is_present, start, stop, step, 0 FROM tags JOIN origins USING (revision_id);

-- A person has begun a frame, passed it to the surgeon or skipped it. Its boxes are not labels.
CREATE TABLE drafts (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'begun', 'passed', 'skipped')),
    withdraws INTEGER NOT NULL  -- the frame's earlier boxes
) STRICT;
INSERT INTO drafts SELECT id, video_id, frame, revision_id, state, 0 FROM queue WHERE revision_id NOT NULL;

CREATE TABLE draft_boxes (
    id INTEGER PRIMARY KEY,
    draft_id INTEGER NOT NULL REFERENCES drafts ON DELETE CASCADE,
    class_id INTEGER NOT NULL REFERENCES classes,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    score REAL NOT NULL,
    is_ignored INTEGER NOT NULL,
    track INTEGER,
    points TEXT
) STRICT;

-- Version 1 kept the list of class names with each draft. A name that several classes have had means the oldest of
-- them that no earlier name in the list stands for.
WITH names AS (SELECT name, id AS class_id FROM classes UNION SELECT name, class_id FROM former_classes),
meanings AS (
    SELECT queue.id AS draft_id, listed.key AS label, class_id,
        row_number() OVER (PARTITION BY queue.id, class_id ORDER BY listed.key) > 1 AS is_taken
    FROM queue, json_each(draft, '$[0]') AS listed JOIN names ON name = listed.value),
meant AS (
    SELECT *, row_number() OVER (PARTITION BY draft_id, label ORDER BY is_taken, class_id) AS rank FROM meanings)
INSERT INTO draft_boxes
SELECT NULL, queue.id, class_id,
    json_extract(box.value, '$[0]'), json_extract(box.value, '$[1]'),
    json_extract(box.value, '$[2]'), json_extract(box.value, '$[3]'),
    json_extract(draft, '$[1].scores[' || box.key || ']'),
    json_extract(draft, '$[1].ignore[' || box.key || ']'),
    nullif(json_extract(draft, '$[1].tracks[' || box.key || ']'), -1), NULL
FROM queue, json_each(draft, '$[1].xyxy') AS box
JOIN meant ON draft_id = queue.id AND rank = 1 AND label = json_extract(draft, '$[1].labels[' || box.key || ']')
ORDER BY queue.id, box.key;

-- Frames that were chosen for boxing or have a draft, in the order of their ids. Boxing one leaves its row, so that it
-- waits again if those boxes are taken back.
CREATE TABLE new_queue (
    id INTEGER PRIMARY KEY,
    split TEXT CHECK (split IN ('train', 'test')),  -- that it was chosen for. NULL if only a draft put it here
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    score REAL NOT NULL,
    UNIQUE (video_id, frame)
) STRICT;
INSERT INTO new_queue SELECT id, split, video_id, frame, score FROM queue;
DROP TABLE queue;
ALTER TABLE new_queue RENAME TO queue;

-- The `video_id` of a stretch or mask may be that of a removed video, which `former_videos` remembers.
ALTER TABLE former_videos ADD video_id INTEGER;
ALTER TABLE former_videos ADD path TEXT;
ALTER TABLE former_videos ADD prefix TEXT;  -- of a sequence's file names
ALTER TABLE former_videos ADD frames TEXT;  -- a sequence's frame numbers, as a JSON list

-- A held-out block, the margin around one, out-of-body footage that nothing may use, or such footage given back.
CREATE TABLE new_stretches (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('test', 'margin', 'excluded', 'included')),
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL CHECK (stop > start),
    revision_id INTEGER REFERENCES revisions ON DELETE CASCADE  -- if it can be taken back
) STRICT;
INSERT INTO new_stretches SELECT *, NULL FROM stretches;
DROP TABLE stretches;
ALTER TABLE new_stretches RENAME TO stretches;

-- Rectangles over burnt-in patient details.
CREATE TABLE new_masks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video_id INTEGER NOT NULL,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    is_shared INTEGER NOT NULL,  -- with every video of this width and height, as from the same recorder
    width INTEGER NOT NULL,
    height INTEGER NOT NULL
) STRICT;
INSERT INTO new_masks SELECT masks.*, width, height FROM masks JOIN videos ON videos.id = video_id;
DROP TABLE masks;
ALTER TABLE new_masks RENAME TO masks;

-- Without these, deleting a revision or a video would read whole tables for each row.
CREATE INDEX revisions_by_import ON revisions (import_id);
CREATE INDEX coverage_by_revision ON coverage (revision_id);
CREATE INDEX tags_by_revision ON tags (revision_id);
CREATE INDEX current_tags_by_video ON current_tags (video_id);
CREATE INDEX verdicts_by_frame ON verdicts (video_id, frame);
CREATE INDEX verdicts_by_revision ON verdicts (revision_id);
CREATE INDEX drafts_by_frame ON drafts (video_id, frame);
CREATE INDEX drafts_by_revision ON drafts (revision_id);
CREATE INDEX draft_boxes_by_draft ON draft_boxes (draft_id);
CREATE INDEX stretches_by_video ON stretches (video_id);
CREATE INDEX stretches_by_revision ON stretches (revision_id);
CREATE INDEX work_by_video ON work (video_id);
CREATE INDEX former_videos_by_video ON former_videos (video_id);
CREATE INDEX former_videos_by_path ON former_videos (path);
CREATE INDEX former_videos_by_operation ON former_videos (operation_id);

CREATE VIEW held_out AS
SELECT video_id, start, stop FROM stretches WHERE kind = 'test'
UNION ALL SELECT videos.id, 0, 9223372036854775807 FROM videos JOIN operations ON operations.id = operation_id
WHERE split = 'test';

CREATE VIEW current_classes AS SELECT * FROM classes WHERE merged_into IS NULL;

-- After a merge, a class may have a row on a frame for each of the classes that it was made of.
CREATE VIEW current_coverage AS
SELECT video_id, frame, coalesce(merged_into, class_id) AS class_id, revision_id, class_id AS logged_class_id
FROM coverage JOIN classes ON classes.id = class_id WHERE holds;

-- Classes that were merged may have had the same box. It counts once.
CREATE VIEW current_boxes AS
SELECT box.id, video_id, frame, coalesce(merged_into, class_id) AS class_id, revision_id,
    x1, y1, x2, y2, score, is_ignored, track, points
FROM boxes AS box JOIN classes ON classes.id = class_id
WHERE (SELECT holds FROM coverage  -- as a join, SQLite would search a whole range of frames for each box
    WHERE (video_id, frame, class_id, revision_id) = (box.video_id, box.frame, box.class_id, box.revision_id))
AND NOT (EXISTS (SELECT 1 FROM merges) AND EXISTS (
    SELECT 1 FROM boxes AS twin JOIN coverage AS its USING (video_id, frame, class_id, revision_id)
    JOIN classes AS other ON other.id = twin.class_id
    WHERE twin.video_id = box.video_id AND twin.frame = box.frame AND its.holds AND twin.id < box.id
    AND (twin.x1, twin.y1, twin.x2, twin.y2) = (box.x1, box.y1, box.x2, box.y2) AND twin.class_id != box.class_id
    AND coalesce(other.merged_into, other.id) = coalesce(classes.merged_into, classes.id)));

-- The latest on each box.
CREATE VIEW current_verdicts AS
SELECT max(verdicts.id) AS id, video_id, frame, coalesce(merged_into, class_id) AS class_id, revision_id,
    x1, y1, x2, y2, is_right
FROM verdicts JOIN classes ON classes.id = class_id
GROUP BY video_id, frame, coalesce(merged_into, class_id), x1, y1, x2, y2;

-- The latest of each frame, unless the frame has been boxed since.
CREATE VIEW current_drafts AS
SELECT * FROM drafts
WHERE NOT EXISTS (SELECT 1 FROM drafts AS later
    WHERE later.video_id = drafts.video_id AND later.frame = drafts.frame AND later.id > drafts.id)
AND NOT EXISTS (SELECT 1 FROM coverage
    WHERE video_id = drafts.video_id AND frame = drafts.frame AND holds AND +revision_id > drafts.revision_id);

ALTER TABLE evaluations ADD presence_map REAL;
ALTER TABLE evaluations ADD caveats TEXT;
ALTER TABLE evaluations ADD report TEXT;

-- Each person's history in the studio, oldest first. An edit that has been undone has no revision.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,  -- given by the page, which may send a later version of the edit
    annotator_id INTEGER NOT NULL REFERENCES annotators,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    revision_id INTEGER REFERENCES revisions ON DELETE SET NULL,
    content TEXT NOT NULL  -- as JSON, what redoing it needs
) STRICT;
CREATE INDEX edits_by_annotator ON edits (annotator_id);
CREATE INDEX edits_by_revision ON edits (revision_id);

-- The answers to the studio's latest requests, so that one which is sent again does nothing twice.
CREATE TABLE receipts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    answer TEXT NOT NULL
) STRICT;

-- Who has been given which frames, clips and crops.
CREATE TABLE leases (
    kind TEXT NOT NULL,
    item TEXT NOT NULL,
    annotator_id INTEGER NOT NULL REFERENCES annotators,
    PRIMARY KEY (kind, item)
) STRICT, WITHOUT ROWID;

-- Questions about a frame, and their answers.
CREATE TABLE remarks (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX remarks_by_frame ON remarks (video_id, frame);
CREATE INDEX remarks_by_revision ON remarks (revision_id);

-- The audit's suspects that a person has fixed, or found to be right.
CREATE TABLE audit_decisions (
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    suspect TEXT NOT NULL
) STRICT;
CREATE INDEX audit_decisions_by_revision ON audit_decisions (revision_id);

-- What to box of a class: a note, and perhaps a box on some frame as an example. That box is no label.
CREATE TABLE guides (
    class_id INTEGER PRIMARY KEY REFERENCES classes ON DELETE CASCADE,
    note TEXT NOT NULL,
    video_id INTEGER REFERENCES videos ON DELETE SET NULL,
    frame INTEGER,
    x1 REAL, y1 REAL, x2 REAL, y2 REAL
) STRICT;
