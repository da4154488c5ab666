"""The learning curve: what the studio's teacher scored on held-out frames as the labels grew."""

from dataclasses import asdict, dataclass

from trocar.project.store import Transaction


@dataclass(frozen=True)
class RefitScore:
    minutes: float
    """What the training labels had cost by then."""
    map50: float


def record_refit(db: Transaction, score: RefitScore) -> None:
    """A later score for the same labels takes the place of the earlier one."""
    db.execute("DELETE FROM refits WHERE minutes = ?", (score.minutes,))
    db.insert("refits", **asdict(score))


def learning_curve(db: Transaction) -> list[RefitScore]:
    return [RefitScore(*row) for row in db.execute("SELECT minutes, map50 FROM refits ORDER BY minutes")]
