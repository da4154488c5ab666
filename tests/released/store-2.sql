BEGIN TRANSACTION;
CREATE TABLE annotators (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;
INSERT INTO "annotators" VALUES(1,'tester');
INSERT INTO "annotators" VALUES(2,'annotator');
CREATE TABLE audit_decisions (
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    suspect TEXT NOT NULL
) STRICT;
INSERT INTO "audit_decisions" VALUES(2,20,'75 wrong class hook (10.0, 10.0, 30.0, 30.0)');
CREATE TABLE boxes (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    class_id INTEGER NOT NULL,
    revision_id INTEGER NOT NULL,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    score REAL NOT NULL,
    is_ignored INTEGER NOT NULL,
    track INTEGER, points TEXT,  -- one object's boxes share a number within their video
    CHECK (x2 > x1 AND y2 > y1),
    FOREIGN KEY (video_id, frame, class_id, revision_id) REFERENCES coverage ON DELETE CASCADE
) STRICT;
INSERT INTO "boxes" VALUES(1,1,5,1,1,10.0,10.0,30.0,30.0,1.0,0,NULL,NULL);
INSERT INTO "boxes" VALUES(2,1,5,2,1,40.0,20.0,70.0,50.0,1.0,0,NULL,NULL);
INSERT INTO "boxes" VALUES(3,1,6,1,1,10.0,10.0,30.0,30.0,1.0,0,NULL,NULL);
INSERT INTO "boxes" VALUES(4,1,5,1,2,10.0,10.0,30.0,30.0,1.0,0,NULL,NULL);
INSERT INTO "boxes" VALUES(5,1,5,2,2,40.0,20.0,70.0,50.0,1.0,0,NULL,NULL);
INSERT INTO "boxes" VALUES(6,1,6,1,2,10.0,10.0,30.0,30.0,1.0,0,NULL,NULL);
INSERT INTO "boxes" VALUES(7,1,7,2,2,10.0,10.0,30.0,30.0,1.0,0,NULL,NULL);
INSERT INTO "boxes" VALUES(8,1,6,1,4,40.0,20.0,70.0,50.0,1.0,0,NULL,NULL);
INSERT INTO "boxes" VALUES(9,2,0,1,13,10.0,10.0,30.0,30.0,1.0,0,NULL,'{"tip": [12.0, 14.0, 2.0]}');
INSERT INTO "boxes" VALUES(10,2,75,4,14,10.0,10.0,30.0,30.0,1.0,0,NULL,NULL);
INSERT INTO "boxes" VALUES(11,2,25,1,17,10.0,10.0,30.0,30.0,1.0,0,NULL,'{"tip": [11.0, 13.0, 1.0]}');
CREATE TABLE "classes" (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    is_imported INTEGER NOT NULL DEFAULT 0,  -- so that it goes with the last import that names it
    merged_into INTEGER REFERENCES classes ON DELETE CASCADE  -- the present class, after any number of merges
) STRICT;
INSERT INTO "classes" VALUES(1,'grasper',1,NULL);
INSERT INTO "classes" VALUES(2,'L-hook',1,NULL);
INSERT INTO "classes" VALUES(3,'hok',1,2);
INSERT INTO "classes" VALUES(4,'hook',0,NULL);
CREATE TABLE coverage (
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    class_id INTEGER NOT NULL REFERENCES classes,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE, is_assumed INTEGER NOT NULL DEFAULT 0, holds INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (video_id, frame, class_id, revision_id)
) STRICT, WITHOUT ROWID;
INSERT INTO "coverage" VALUES(1,5,1,1,0,0);
INSERT INTO "coverage" VALUES(1,5,1,2,0,1);
INSERT INTO "coverage" VALUES(1,5,2,1,0,0);
INSERT INTO "coverage" VALUES(1,5,2,2,0,1);
INSERT INTO "coverage" VALUES(1,6,1,1,0,0);
INSERT INTO "coverage" VALUES(1,6,1,2,0,0);
INSERT INTO "coverage" VALUES(1,6,1,4,0,1);
INSERT INTO "coverage" VALUES(1,6,2,1,0,0);
INSERT INTO "coverage" VALUES(1,6,2,2,0,1);
INSERT INTO "coverage" VALUES(1,7,1,2,0,1);
INSERT INTO "coverage" VALUES(1,7,2,2,0,1);
INSERT INTO "coverage" VALUES(2,0,1,13,0,1);
INSERT INTO "coverage" VALUES(2,25,1,17,0,1);
INSERT INTO "coverage" VALUES(2,25,2,17,0,1);
INSERT INTO "coverage" VALUES(2,25,4,17,0,1);
INSERT INTO "coverage" VALUES(2,75,1,14,1,1);
INSERT INTO "coverage" VALUES(2,75,2,14,1,1);
INSERT INTO "coverage" VALUES(2,75,4,14,0,1);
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
INSERT INTO "current_tags" VALUES(1,1,2,3,1,10,16,5,0);
INSERT INTO "current_tags" VALUES(2,1,2,3,0,20,21,1,0);
INSERT INTO "current_tags" VALUES(3,1,2,5,1,25,26,1,0);
INSERT INTO "current_tags" VALUES(4,2,4,19,0,0,1,1,1);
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
INSERT INTO "draft_boxes" VALUES(1,1,2,10.0,10.0,30.0,30.0,1.0,0,NULL,NULL);
INSERT INTO "draft_boxes" VALUES(2,1,1,10.0,10.0,30.0,30.0,1.0,0,NULL,NULL);
INSERT INTO "draft_boxes" VALUES(3,1,3,40.0,20.0,70.0,50.0,1.0,0,NULL,NULL);
INSERT INTO "draft_boxes" VALUES(4,2,4,10.0,10.0,30.0,30.0,1.0,0,3,NULL);
INSERT INTO "draft_boxes" VALUES(5,2,2,40.0,20.0,70.0,50.0,0.5,1,NULL,NULL);
CREATE TABLE drafts (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'begun', 'passed', 'skipped')),
    withdraws INTEGER NOT NULL  -- the frame's earlier boxes
) STRICT;
INSERT INTO "drafts" VALUES(1,1,12,9,'begun',0);
INSERT INTO "drafts" VALUES(2,1,13,10,'passed',1);
INSERT INTO "drafts" VALUES(3,1,14,11,'skipped',1);
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,  -- given by the page, which may send a later version of the edit
    annotator_id INTEGER NOT NULL REFERENCES annotators,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    revision_id INTEGER REFERENCES revisions ON DELETE SET NULL,
    content TEXT NOT NULL  -- as JSON, what redoing it needs
) STRICT;
INSERT INTO "edits" VALUES(1,'boxed',2,2,17,'{"edit": "boxed", "classes": [1, 2, 4], "change": {"video": "case", "frame": 25, "kind": "frame", "before": {"state": "waiting", "boxes": []}, "after": {"state": "accepted", "boxes": [{"xyxy": [10.0, 10.0, 30.0, 30.0], "label": 0, "score": 1.0, "ignore": false, "track": -1, "points": {"tip": [11.0, 13.0, 1]}}]}, "confirms": true, "assisted": false, "remark": "Is this the tip?"}, "growing": false, "text": "accepting case frame 25", "action": "box accepted", "place": ["case", 25], "worth": true}');
INSERT INTO "edits" VALUES(2,'undone',2,2,NULL,'{"edit": "undone", "classes": [1, 2, 4], "change": {"video": "case", "start": 0, "stop": 9007199254740991, "kind": "intervals", "lanes": [{"lane": 1, "before": [], "after": [[0, 1]]}]}, "growing": false, "text": "an interval of L-hook in case", "action": "tag", "place": ["case", 0], "worth": 0.5}');
CREATE TABLE evaluations (
    id INTEGER PRIMARY KEY,
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    map REAL,
    map50 REAL,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
, presence_map REAL, caveats TEXT, report TEXT) STRICT;
INSERT INTO "evaluations" VALUES(1,1,0.25,0.5,'2027-01-06 07:00:27',0.75,'["Few frames."]','reports/model-001.html');
CREATE TABLE former_classes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    class_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE
) STRICT;
INSERT INTO "former_classes" VALUES(1,'hok',2);
INSERT INTO "former_classes" VALUES(2,'hook',2);
CREATE TABLE former_videos (
    content_hash TEXT PRIMARY KEY,
    operation_id INTEGER NOT NULL REFERENCES operations
, video_id INTEGER, path TEXT, prefix TEXT, frames TEXT) STRICT, WITHOUT ROWID;
INSERT INTO "former_videos" VALUES('ab1b765b08a02188399f5d370b8ae974f2fb3091aa9e386df51e536c2efeb6ef',3,3,'removed','gone','[100, 101, 102, 103]');
CREATE TABLE frame_tables (
    video_id INTEGER PRIMARY KEY REFERENCES videos ON DELETE CASCADE,
    content BLOB NOT NULL
) STRICT;
INSERT INTO "frame_tables" VALUES(1,X'789CED945B6A1B411045F732DF45E87AF4CB5B31C6C8CA084464D9D123C409D97BEE95BA210B48FE225D3C508CFBE87457D7CFE5DB7A3AEFDF8ECB83CAF2BADF9EDECEEBF6EDF8F9BC3C3C26B1C4CFFFC7DF7D3CC9B27BC706E74F4996E3F5F5054770DB6EFDD75F90B76FD7E365FDBC3CEC3687F32ACB97F56377DABCAEFC058F7CA95B49F8A385AF3F9A98688B66F792A1E4E262B5A6B8971CA590102FF8CF7B2950CA92258A46BB97324A45F0CC5EC7F205A52A554AE43E96AF28356952BDE958BEA1D4A54BF3E463F98E9262B7B88EE501D0C42A049004EC74A084C201D154D3002945D485D1DE6DC094322033D635065029A459186F5E2692527CF28D9AFB44524CAB30B9349D48CA6913A694E4134941EDC2D46C79222969EC186E7FD481345A9A0AA21D3B3990763B2A9C15920CBB32CAB4349C16A2A63190464B2833A65E06D2686959184FB94D242D71B28CF7A613494BABC2444F3E91B4B4264C6E96279296D6852935EA44D2D29320564BE903E9B47415C41A9A63209D960021D6B3C640FAAD29D195480A2FB32F69895D66D4731B48A7A56761CC5A9A485AA2C118B7E413494BAFC2845A9E485A7A1326A7A813494BEFC2E45EFA44D2329220E89DAE0319B40C15C42BFA7D2083967043BC552F0319B40C17C47BC96D20E376FD70FF109C599A379096811B88684E3691B444573316962792965185718F3A91B4C40566C24A9F485A4617266BD789EC4F182FE7FD8F159304EA053F61F97ADD9C2EEBE9F9723D1D316130EFDEF7DFD7C3F3E6FCBE6E2F78F13E9476FBC3FAFCF271E114C2D0509CF0B2C7983A1D36DB3F66D5FA81B58FD7C3E1D76F265C75CA');
INSERT INTO "frame_tables" VALUES(2,X'789CAB562A4B2D2ACECCCF53B232D4514A2B4ACC4D2D56B28A36D03132D5313588D551CA838A28252716A7C61B80815E526E81920E42C4C8145DC41C2202D49F5600D40D5460A0A3549C59950A34C9D24CC7CC24B61600A6542301');
CREATE TABLE guides (
    class_id INTEGER PRIMARY KEY REFERENCES classes ON DELETE CASCADE,
    note TEXT NOT NULL,
    video_id INTEGER REFERENCES videos ON DELETE SET NULL,
    frame INTEGER,
    x1 REAL, y1 REAL, x2 REAL, y2 REAL
) STRICT;
INSERT INTO "guides" VALUES(1,'The jaws, without the shaft.',1,5,10.0,10.0,30.0,30.0);
CREATE TABLE import_classes (
    import_id INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    class_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    PRIMARY KEY (import_id, class_id)
) STRICT, WITHOUT ROWID;
INSERT INTO "import_classes" VALUES(1,1);
INSERT INTO "import_classes" VALUES(1,2);
INSERT INTO "import_classes" VALUES(2,1);
INSERT INTO "import_classes" VALUES(2,2);
INSERT INTO "import_classes" VALUES(3,2);
INSERT INTO "import_classes" VALUES(3,3);
INSERT INTO "import_classes" VALUES(4,1);
INSERT INTO "import_classes" VALUES(5,4);
CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    files TEXT NOT NULL  -- a JSON list of path and format
, overwrites INTEGER NOT NULL DEFAULT 0, digest TEXT) STRICT;
INSERT INTO "imports" VALUES(1,'[{"path": "week1.json", "format": "COCO"}]',0,'d8d35af681b70f47e56404a00a065d463b86c2730d97b9cc2cf866a77febc59f');
INSERT INTO "imports" VALUES(2,'[{"path": "week2.json", "format": "COCO"}]',0,'020113fe9b2261fa411362d1d505d1c4deb57962c5d477444d03ff3a5b3389fd');
INSERT INTO "imports" VALUES(3,'[{"path": "clip-tool.csv", "format": "Table of tags"}]',0,'56e3b9ecc18351563438b1c89b892f019117e3f982b4e937be3dd132e67256a6');
INSERT INTO "imports" VALUES(4,'[{"path": "tips.json", "format": "COCO"}]',0,'ca07c9c7125c00a09fd4ec88bb674125a57acd1145ed581ceb4119538da9dbd5');
INSERT INTO "imports" VALUES(5,'[{"path": ".", "format": "Pascal VOC"}]',0,'028e42a40914bc29db066bfad034d599e2969dd4761ce11abed1be6917937f21');
INSERT INTO "imports" VALUES(6,'[{"path": "gone-tool.csv", "format": "Table of tags"}]',0,'c291892d697af046e8b3472ab9a435ee4275859b752b1193f2ac65debaa00a35');
CREATE TABLE leases (
    kind TEXT NOT NULL,
    item TEXT NOT NULL,
    annotator_id INTEGER NOT NULL REFERENCES annotators,
    PRIMARY KEY (kind, item)
) STRICT, WITHOUT ROWID;
INSERT INTO "leases" VALUES('train frames','[["clip", 29], false]',2);
CREATE TABLE "masks" (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video_id INTEGER NOT NULL,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    is_shared INTEGER NOT NULL,  -- with every video of this width and height, as from the same recorder
    width INTEGER NOT NULL,
    height INTEGER NOT NULL
) STRICT;
INSERT INTO "masks" VALUES(1,1,0.0,0.0,9.0,9.0,1,96,64);
INSERT INTO "masks" VALUES(2,1,90.0,60.0,96.0,64.0,0,96,64);
INSERT INTO "masks" VALUES(3,3,40.0,20.0,70.0,50.0,0,96,64);
CREATE TABLE merges (
    id INTEGER PRIMARY KEY,
    class_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    into_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    after_revision INTEGER NOT NULL
) STRICT;
INSERT INTO "merges" VALUES(1,3,2,9);
CREATE TABLE model_operations (
    model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    operation_id INTEGER NOT NULL REFERENCES operations,
    PRIMARY KEY (model_id, operation_id)
) STRICT, WITHOUT ROWID;
INSERT INTO "model_operations" VALUES(1,1);
CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recipe TEXT NOT NULL,
    last_revision INTEGER NOT NULL,  -- of the labels that it learned from
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;
INSERT INTO "models" VALUES(1,'default',3,'2027-01-06 07:00:27');
CREATE TABLE operations (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    split TEXT NOT NULL CHECK (split IN ('train', 'test'))
) STRICT;
INSERT INTO "operations" VALUES(1,'clip','train');
INSERT INTO "operations" VALUES(2,'case','test');
INSERT INTO "operations" VALUES(3,'gone','test');
CREATE TABLE point_names (
    id INTEGER PRIMARY KEY,
    class_id INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    name TEXT NOT NULL,
    revision_id INTEGER REFERENCES revisions ON DELETE CASCADE  -- NULL if a person named it
) STRICT;
INSERT INTO "point_names" VALUES(1,1,'tip',13);
CREATE TABLE "queue" (
    id INTEGER PRIMARY KEY,
    split TEXT CHECK (split IN ('train', 'test')),  -- that it was chosen for. NULL if only a draft put it here
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    score REAL NOT NULL,
    UNIQUE (video_id, frame)
) STRICT;
INSERT INTO "queue" VALUES(1,'train',1,29,1.5);
INSERT INTO "queue" VALUES(2,NULL,1,12,0.0);
INSERT INTO "queue" VALUES(3,NULL,1,13,0.0);
INSERT INTO "queue" VALUES(4,NULL,1,14,0.0);
CREATE TABLE receipts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    answer TEXT NOT NULL
) STRICT;
INSERT INTO "receipts" VALUES(1,'request','{"worth": 1}');
CREATE TABLE refits (
    id INTEGER PRIMARY KEY,
    minutes REAL NOT NULL,
    map50 REAL NOT NULL
) STRICT;
INSERT INTO "refits" VALUES(1,1.5,0.25);
CREATE TABLE remarks (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    text TEXT NOT NULL
) STRICT;
INSERT INTO "remarks" VALUES(1,2,25,17,'Is this the tip?');
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    annotator_id INTEGER REFERENCES annotators,
    import_id INTEGER REFERENCES imports ON DELETE CASCADE,
    model_id INTEGER REFERENCES models ON DELETE CASCADE,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, is_assisted INTEGER NOT NULL DEFAULT 0,
    CHECK ((annotator_id IS NOT NULL) + (import_id IS NOT NULL) + (model_id IS NOT NULL) = 1)
) STRICT;
INSERT INTO "revisions" VALUES(1,NULL,1,NULL,'2027-01-06 07:00:24',0);
INSERT INTO "revisions" VALUES(2,NULL,2,NULL,'2027-01-06 07:00:24',0);
INSERT INTO "revisions" VALUES(3,NULL,3,NULL,'2027-01-06 07:00:24',0);
INSERT INTO "revisions" VALUES(4,1,NULL,NULL,'2027-01-06 07:00:25',0);
INSERT INTO "revisions" VALUES(5,1,NULL,NULL,'2027-01-06 07:00:25',0);
INSERT INTO "revisions" VALUES(6,1,NULL,NULL,'2027-01-06 07:00:25',0);
INSERT INTO "revisions" VALUES(7,1,NULL,NULL,'2027-01-06 07:00:25',0);
INSERT INTO "revisions" VALUES(8,1,NULL,NULL,'2027-01-06 07:00:25',0);
INSERT INTO "revisions" VALUES(9,2,NULL,NULL,'2027-01-06 07:00:25',0);
INSERT INTO "revisions" VALUES(10,2,NULL,NULL,'2027-01-06 07:00:25',0);
INSERT INTO "revisions" VALUES(11,2,NULL,NULL,'2027-01-06 07:00:25',0);
INSERT INTO "revisions" VALUES(12,1,NULL,NULL,'2027-01-06 07:00:25',0);
INSERT INTO "revisions" VALUES(13,NULL,4,NULL,'2027-01-06 07:00:26',0);
INSERT INTO "revisions" VALUES(14,NULL,5,NULL,'2027-01-06 07:00:26',0);
INSERT INTO "revisions" VALUES(15,NULL,6,NULL,'2027-01-06 07:00:26',0);
INSERT INTO "revisions" VALUES(16,1,NULL,NULL,'2027-01-06 07:00:26',0);
INSERT INTO "revisions" VALUES(17,2,NULL,NULL,'2027-01-06 07:00:27',0);
INSERT INTO "revisions" VALUES(19,1,NULL,NULL,'2027-01-06 07:00:27',0);
INSERT INTO "revisions" VALUES(20,1,NULL,NULL,'2027-01-06 07:00:27',0);
CREATE TABLE "stretches" (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('test', 'margin', 'excluded', 'included')),
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL CHECK (stop > start),
    revision_id INTEGER REFERENCES revisions ON DELETE CASCADE  -- if it can be taken back
) STRICT;
INSERT INTO "stretches" VALUES(1,1,'excluded',0,2,12);
INSERT INTO "stretches" VALUES(2,1,'test',40,50,NULL);
INSERT INTO "stretches" VALUES(3,1,'margin',35,50,NULL);
INSERT INTO "stretches" VALUES(4,3,'excluded',101,102,15);
CREATE TABLE tags (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    class_id INTEGER NOT NULL REFERENCES classes,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    is_present INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL CHECK (stop > start),
    step INTEGER NOT NULL CHECK (step > 0)
, is_implied INTEGER NOT NULL DEFAULT 0, after_revision INTEGER) STRICT;
INSERT INTO "tags" VALUES(1,1,2,3,1,10,11,1,0,NULL);
INSERT INTO "tags" VALUES(2,1,2,3,0,15,21,5,0,NULL);
INSERT INTO "tags" VALUES(3,1,3,3,1,15,16,1,0,NULL);
INSERT INTO "tags" VALUES(4,1,3,3,0,10,21,10,0,NULL);
INSERT INTO "tags" VALUES(5,1,2,5,1,25,26,1,0,NULL);
INSERT INTO "tags" VALUES(6,1,3,6,0,25,26,1,0,NULL);
INSERT INTO "tags" VALUES(7,2,4,19,0,0,1,1,1,NULL);
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    video_id INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
    frame INTEGER NOT NULL,
    class_id INTEGER NOT NULL REFERENCES classes,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
    is_right INTEGER NOT NULL
) STRICT;
INSERT INTO "verdicts" VALUES(1,1,21,3,7,10.0,10.0,30.0,30.0,1);
INSERT INTO "verdicts" VALUES(2,1,22,1,8,10.0,10.0,30.0,30.0,0);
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
INSERT INTO "videos" VALUES(1,'clip',1,'video','clip.y4m','3faa1784ee905029665b83453f6c6ddee2913905d1151705a4a1451a3db5ef42',50,96,64,5.0,NULL);
INSERT INTO "videos" VALUES(2,'case',2,'images','stills','4ed76e70847b78c14b5fdebbf35559da2f21ae072b2364cea118a55f96c6d817',3,96,64,25.0,NULL);
CREATE TABLE work (
    id INTEGER PRIMARY KEY,
    annotator_id INTEGER NOT NULL REFERENCES annotators,
    video_id INTEGER REFERENCES videos ON DELETE SET NULL,
    frame INTEGER NOT NULL,
    action TEXT NOT NULL,
    seconds REAL NOT NULL CHECK (seconds >= 0),
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;
INSERT INTO "work" VALUES(1,2,2,25,'box accepted',6.0,'2027-01-06 07:00:27');
INSERT INTO "work" VALUES(2,2,2,0,'tag',6.0,'2027-01-06 07:00:27');
INSERT INTO "work" VALUES(3,2,2,0,'undo tag',6.0,'2027-01-06 07:00:27');
CREATE INDEX videos_by_operation ON videos (operation_id);
CREATE INDEX boxes_by_coverage ON boxes (video_id, frame, class_id, revision_id);
CREATE INDEX tags_by_video ON tags (video_id);
CREATE VIEW origins AS
SELECT revisions.id AS revision_id, import_id, annotator_id IS NOT NULL AS is_personal, is_assisted,
    coalesce(overwrites, 1) AS prevails  -- over a person's labels
FROM revisions LEFT JOIN imports ON imports.id = import_id WHERE model_id IS NULL;
CREATE UNIQUE INDEX classes_by_name ON classes (name) WHERE merged_into IS NULL;
CREATE TRIGGER remember_class_name AFTER UPDATE OF name ON classes
BEGIN INSERT INTO former_classes (name, class_id) VALUES (old.name, old.id); END;
CREATE INDEX point_names_by_revision ON point_names (revision_id);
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
CREATE VIEW current_coverage AS
SELECT video_id, frame, coalesce(merged_into, class_id) AS class_id, revision_id, class_id AS logged_class_id
FROM coverage JOIN classes ON classes.id = class_id WHERE holds;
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
CREATE VIEW current_verdicts AS
SELECT max(verdicts.id) AS id, video_id, frame, coalesce(merged_into, class_id) AS class_id, revision_id,
    x1, y1, x2, y2, is_right
FROM verdicts JOIN classes ON classes.id = class_id
GROUP BY video_id, frame, coalesce(merged_into, class_id), x1, y1, x2, y2;
CREATE VIEW current_drafts AS
SELECT * FROM drafts
WHERE NOT EXISTS (SELECT 1 FROM drafts AS later
    WHERE later.video_id = drafts.video_id AND later.frame = drafts.frame AND later.id > drafts.id)
AND NOT EXISTS (SELECT 1 FROM coverage
    WHERE video_id = drafts.video_id AND frame = drafts.frame AND holds AND +revision_id > drafts.revision_id);
CREATE INDEX edits_by_annotator ON edits (annotator_id);
CREATE INDEX edits_by_revision ON edits (revision_id);
CREATE INDEX remarks_by_frame ON remarks (video_id, frame);
CREATE INDEX remarks_by_revision ON remarks (revision_id);
CREATE INDEX audit_decisions_by_revision ON audit_decisions (revision_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('classes',4);
INSERT INTO "sqlite_sequence" VALUES('masks',3);
INSERT INTO "sqlite_sequence" VALUES('imports',6);
INSERT INTO "sqlite_sequence" VALUES('revisions',20);
INSERT INTO "sqlite_sequence" VALUES('edits',2);
INSERT INTO "sqlite_sequence" VALUES('models',1);
COMMIT;
PRAGMA user_version = 2;
