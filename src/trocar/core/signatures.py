"""Functions that take a dataclass's fields as their own arguments, so that options are declared once."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Concatenate


def taking[**P, T, S, R](options: Callable[P, T]) -> Callable[[Callable[[S, T], R]], Callable[Concatenate[S, P], R]]:
    """Turns `function(first, options)` into `function(first, *fields)`, for type checkers and `help` too."""

    def decorate(function: Callable[[S, T], R]) -> Callable[Concatenate[S, P], R]:
        @wraps(function)
        def call(first: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
            return function(first, options(*args, **kwargs))

        first, _ = (own := signature(function)).parameters.values()
        vars(call)["__signature__"] = own.replace(parameters=[first, *signature(options).parameters.values()])
        return call

    return decorate
