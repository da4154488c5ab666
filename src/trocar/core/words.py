"""Numbers as messages and reports spell them."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith(("x", "ss")) else "s")


def percent(share: float | None) -> str:
    """None is a figure that was not measured."""
    return "–" if share is None else f"{100 * share:.1f}"
