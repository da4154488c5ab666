import threading
from itertools import count

import pytest

from trocar.core.parallel import in_background


@pytest.mark.parametrize("items", [[], [None, (), 0], list(range(100))])
def test_every_item_comes_in_order(items):
    with in_background(items, 3) as made:
        assert list(made) == items


def test_it_works_ahead_as_far_as_allowed_and_closes_its_source():
    made, full, before = [], threading.Event(), set(threading.enumerate())

    def source():
        try:
            for number in count():
                made.append(number)
                if number == 3:
                    full.set()
                yield number
        finally:
            made.append("closed")

    with in_background(source(), 3) as items:
        assert next(items) == 0
        assert full.wait(30)
    assert made == [0, 1, 2, 3, "closed"]
    assert set(threading.enumerate()) <= before


def test_an_error_comes_after_the_items_before_it():
    with in_background((1 // n for n in (1, 0)), 3) as items:
        assert next(items) == 1
        with pytest.raises(ZeroDivisionError):
            next(items)
