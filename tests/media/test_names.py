import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trocar.media.names import frame_of, natural_key

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("v03_002075.jpg", ("v03", 2075)),
        ("JPEGImages/v03_002075.jpg", ("v03", 2075)),
        ("000042.png", ("", 42)),
        ("frame_0042.png", ("", 42)),
        ("IMG0042.JPG", ("", 42)),
        ("video01_frame_0042.png", ("video01", 42)),
        ("topic_7.png", ("topic", 7)),
        ("Fall Müller (12).png", ("Fall Müller", 12)),
        ("v02_042400_flip.jpg", ("v02_flip", 42400)),
        ("liver.png", ("liver", 0)),
        ("9" * 30 + ".png", ("9" * 30, 0)),
    ],
)
def test_frame_of(name, expected):
    assert frame_of(name) == expected


@pytest.mark.parametrize(
    ("original", "sequence"),
    [
        ("c1_mp4-12_jpg", "c1.rf"),
        ("Case-1_MOV-0012_jpg", "Case-1.rf"),
        ("v03_002075_png", "v03.rf"),
        ("v03_002075_flip_jpg", "v03.rf"),
        (f"c1_mp4-12_jpg.rf.{'c3' * 16}_jpg", "c1.rf"),
        ("frame_0042_jpg", "pictures.rf"),
        ("20240131093000_jpg", "pictures.rf"),
        ("liver_jpeg", "liver.rf"),
    ],
)
def test_roboflows_copies_of_a_picture_are_different_frames_of_one_sequence(original, sequence):
    names, frames = zip(
        *(frame_of(f"{original}.rf.{mark}.jpg") for mark in ("a1" * 16, "b1" * 16, "Zx" * 10)), strict=True
    )
    assert set(names) == {sequence}
    assert len(set(frames)) == 3
    assert max(frames) < 2**53


@quick
@given(st.from_regex(r"[vé手][a-h0-9_]{0,6}[0-9]", fullmatch=True), st.integers(0, 10**12), st.integers(0, 15))
def test_a_prefix_and_a_number_come_back_whatever_the_padding(prefix, number, width):
    assert frame_of(f"{prefix}_{number:0{width}d}.png") == (prefix, number)


@quick
@given(st.text())
def test_any_name_has_a_frame_that_can_be_stored(stem):
    assert 0 <= frame_of(f"{stem}.png")[1] < 2**63


@quick
@given(st.lists(st.integers(0, 10**6)), st.lists(st.text()))
def test_natural_order_is_numeric_and_takes_any_names(numbers, others):
    names = [f"case{number}" for number in numbers]
    ordered = sorted(names + [f"_{other}" for other in others], key=natural_key)
    assert [name for name in ordered if name in names] == [f"case{number}" for number in sorted(numbers)]
