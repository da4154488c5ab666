import inspect

import pytest

import trocar


@pytest.mark.parametrize("name", trocar.__all__)
def test_tools_can_read_the_signature_of_everything_public(name):
    public = getattr(trocar, name)
    for function in (
        [public] if inspect.isfunction(public) else dict(inspect.getmembers(public, inspect.isfunction)).values()
    ):
        assert isinstance(inspect.signature(function), inspect.Signature)
