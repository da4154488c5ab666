"""Mistakes on the command line that its parser would let through."""

from collections.abc import Sequence
from typing import Any

from trocar.core.errors import TrocarError


def refuse_repeated_options(command: Any, words: Sequence[str]) -> None:  # noqa: ANN401 (Typer hides Click's types)
    """The parser keeps only the last value of an option, so `--out a.csv --out a.mp4` would drop a file unsaid."""
    options = {name: each for each in command.params for name in each.opts if name.startswith("-") and not each.is_flag}
    values: dict[str, str] = {}
    rest = iter(words)
    for word in rest:
        name, equals, attached = word.partition("=")
        if option := options.get(name):
            value = attached if equals else next(rest, "")
            if values.setdefault(option.name, value) != value and not option.multiple:
                raise TrocarError(f"{name} was given twice, and takes one value. Run the command once for each.")
        elif subcommand := getattr(command, "commands", {}).get(word):
            refuse_repeated_options(subcommand, list(rest))
        elif word == "--":
            break
