"""Numbers as messages and reports spell them."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith(("x", "ss")) else "s")


def percent(share: float | None) -> str:
    """None is a figure that was not measured."""
    return "–" if share is None else f"{100 * share:.1f}"


def clock(seconds: float, tenths: bool = True) -> str:
    """As a video player shows it: `2:05.3`, and from an hour on `1:02:05`."""
    minutes, rest = divmod(round(10 * seconds), 600)
    if minutes >= 60:
        return f"{minutes // 60}:{minutes % 60:02}:{rest // 10:02}"
    return f"{minutes}:{rest // 10:02}" + (f".{rest % 10}" if tenths else "")
