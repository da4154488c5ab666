"""Going back to a snapshot takes back labels and splits, but shows nothing that has been hidden since."""

import logging
from itertools import groupby, pairwise
from operator import itemgetter

from trocar.project.former import remember
from trocar.project.splits import excluded_stretches
from trocar.project.store import Transaction
from trocar.project.videos import list_videos, open_source, unused_video_id

logger = logging.getLogger(__name__)

_NO_VIDEO = 0
"""That of a shared mask which belongs to none."""


def carry_protection(present: Transaction, earlier: Transaction) -> None:
    """Add the present masks and out-of-body stretches to an earlier state. Videos that it lacks count as removed."""
    ids = _match_videos(present, earlier)
    masks = _carry_masks(present, earlier, ids)
    stretches = sum(_carry_exclusions(present, earlier, *pair) for pair in ids.items())
    if masks or stretches:
        logger.info("Masks and out-of-body stretches that the snapshot lacks are kept. The studio can remove them.")


def _match_videos(present: Transaction, earlier: Transaction) -> dict[int, int]:
    """Each video's id in the earlier state, by any content that it has had."""
    contents = "SELECT content_hash, video_id FROM former_videos UNION ALL SELECT content_hash, id FROM videos"
    known = {content: number for content, number in earlier.execute(contents) if number}
    ids = {number: known[content] for content, number in present.execute(contents) if number and content in known}
    for video in list_videos(present):
        if video.id not in ids:
            remember(present, video.id, open_source(present, video))
    former = present.execute(
        """SELECT video_id, name, split, content_hash, path, prefix, frames
        FROM former_videos JOIN operations ON operations.id = operation_id WHERE video_id NOT NULL ORDER BY video_id"""
    )
    for number, rows in groupby(former, itemgetter(0)):
        if number in ids:
            continue
        ids[number] = unused_video_id(earlier)
        for _, operation, split, *content in rows:
            earlier.execute("INSERT OR IGNORE INTO operations (name, split) VALUES (?, ?)", (operation, split))
            earlier.execute(
                """REPLACE INTO former_videos (video_id, content_hash, path, prefix, frames, operation_id)
                SELECT ?, ?, ?, ?, ?, id FROM operations WHERE name = ?""",
                (ids[number], *content, operation),
            )
        blocks = "SELECT kind, start, stop FROM stretches WHERE video_id = ? AND kind IN ('test', 'margin')"
        for kind, start, stop in present.execute(blocks, (number,)):
            earlier.insert("stretches", video_id=ids[number], kind=kind, start=start, stop=stop)
    return ids


def _carry_masks(present: Transaction, earlier: Transaction, ids: dict[int, int]) -> int:
    columns, before = "video_id, x1, y1, x2, y2, width, height", earlier.total_changes
    is_same = f"({columns}) = (?, ?, ?, ?, ?, ?, ?)"
    for is_shared, number, *place in present.execute(f"SELECT is_shared, {columns} FROM masks ORDER BY id"):
        mask = ids.get(number, _NO_VIDEO), *place
        if not earlier.column(f"SELECT id FROM masks WHERE {is_same}", *mask):
            earlier.execute(f"INSERT INTO masks (is_shared, {columns}) VALUES ({'?, ' * 7}?)", (is_shared, *mask))
        elif is_shared and not earlier.column(f"SELECT id FROM masks WHERE {is_same} AND is_shared", *mask):
            earlier.execute(f"UPDATE masks SET is_shared = 1 WHERE {is_same}", mask)
    return earlier.total_changes - before


def _carry_exclusions(present: Transaction, earlier: Transaction, number: int, earlier_number: int) -> int:
    now, then = excluded_stretches(present, number), excluded_stretches(earlier, earlier_number)
    edges = sorted({edge for span in (*now, *then) for edge in (span.start, span.stop)})
    lacking = [
        (start, stop)
        for start, stop in pairwise(edges)
        if any(start in span for span in now) and not any(start in span for span in then)
    ]
    for start, stop in lacking:
        earlier.insert("stretches", video_id=earlier_number, kind="excluded", start=start, stop=stop)
    return len(lacking)
