"""Which of the audit's suspects a person has dealt with. Each decision goes with its revision."""

from trocar.project.store import Transaction
from trocar.project.videos import Video


def read_decided(db: Transaction) -> set[tuple[str, str]]:
    """The names of each one's video and of the suspect."""
    return set(db.execute("SELECT name, suspect FROM audit_decisions JOIN videos ON videos.id = video_id"))


def write_decision(db: Transaction, revision: int, video: Video, suspect: str) -> None:
    db.insert("audit_decisions", video_id=video.id, revision_id=revision, suspect=suspect)
