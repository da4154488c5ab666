"""Cached data goes with its video, since features and thumbnails show what the pictures did."""

from trocar.media.masked import CONTENT_DIGITS
from trocar.project.cache import evict
from trocar.project.store import Store


def clear_cache(store: Store) -> None:
    """After whatever may take videos out of the project.

    The fingerprints of an operation that a model trained on stay, so that the leakage check still knows its copies.
    """
    with store.reading() as db:
        present, former, trained_on = (
            {content_hash[:CONTENT_DIGITS] for (content_hash,) in db.execute(f"SELECT content_hash FROM {rows}")}
            for rows in ("videos", "former_videos", "former_videos JOIN model_operations USING (operation_id)")
        )

    def is_stray(kind: str, content: str) -> bool:
        return content not in present and not (kind.startswith("fingerprints") and content in trained_on)

    evict(store.folder, lambda kind, content: content in former and is_stray(kind, content), even_in_use=True)
    evict(store.folder, is_stray, even_in_use=False)  # such as those of videos that a restored snapshot never had
