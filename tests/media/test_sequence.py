import numpy as np
import pytest
from clips import number_of, numbered_picture, write_sequence
from PIL import ExifTags, Image, ImageOps

from trocar.core.arrays import Size
from trocar.core.errors import MediaError
from trocar.media.sequence import ImageSequence


def test_frames_are_the_numbers_in_the_names(tmp_path):
    folder = tmp_path / "Müller 手術"
    files = [file.rename(folder / f"v3_{int(file.stem)}.png") for file in write_sequence(folder, "", [100, 2, 10])]
    sequence = ImageSequence.restore(folder, ImageSequence.scan(files, fps=10).table())

    assert sequence.frames.tolist() == [2, 10, 100]
    assert sequence.times == pytest.approx([0.2, 1, 10])
    assert (sequence.file(10), sequence.pixel_aspect) == (folder / "v3_10.png", 1)
    assert [(frame, number_of(picture)) for frame, picture in sequence.pictures()] == [(2, 2), (10, 10), (100, 100)]
    assert [(number_of(luma), luma.ndim) for _, luma in sequence.lumas()] == [(2, 2), (10, 2), (100, 2)]
    with pytest.raises(MediaError, match="no frame 3"):
        sequence.picture(3)


def test_a_picture_without_a_number_is_frame_0(tmp_path):
    Image.fromarray(numbered_picture(9)).save(tmp_path / "liver.jpg")
    assert number_of(ImageSequence.scan([tmp_path / "liver.jpg"]).picture(0)) == 9


def test_each_frame_has_its_own_size(tmp_path):
    sequence = ImageSequence.scan(write_sequence(tmp_path, "a", [1]) + write_sequence(tmp_path, "a", [2], (40, 30)))
    assert [sequence.size(), sequence.size(1), sequence.size(2)] == [(96, 64), (96, 64), (40, 30)]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(tmp_path, suffix, orientation):
    stored = Image.fromarray(numbered_picture(0b0001_0011_0000_0111, (60, 40)))
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    stored.save(tmp_path / f"1{suffix}", exif=stored.getexif())
    upright = np.asarray(ImageOps.exif_transpose(stored))

    sequence = ImageSequence.scan([tmp_path / f"1{suffix}"])
    assert sequence.size() == Size.of(sequence.picture(1)) == Size.of(upright)
    assert number_of(sequence.picture(1)) == number_of(upright)


@pytest.mark.parametrize(
    "image",
    [Image.new("L", (4, 4), 100), Image.new("RGBA", (4, 4), (100, 100, 100, 9)), Image.new("I;16", (4, 4), 100 * 257)],
    ids=lambda image: image.mode,
)
def test_every_kind_of_pixel_becomes_rgb(tmp_path, image):
    image.save(tmp_path / "0.png")
    assert np.array_equal(ImageSequence.scan([tmp_path / "0.png"]).picture(0), np.full((4, 4, 3), 100))


def test_scanning_opens_only_the_first_file(tmp_path):
    files = write_sequence(tmp_path, "a", [0]) + [tmp_path / f"a_{n}.png" for n in range(1, 1000)]
    assert len(ImageSequence.scan(files).frames) == 1000


def test_a_damaged_picture_is_left_out_aloud(tmp_path, caplog):
    files = write_sequence(tmp_path, "a", range(3), suffix=".jpg")
    files[1].write_bytes(files[1].read_bytes()[:-100])
    sequence = ImageSequence.scan(files)
    assert [frame for frame, _ in sequence.pictures()] == [0, 2]
    assert "a_000001.jpg is damaged" in caplog.text
    with pytest.raises(MediaError, match=r"a_000001\.jpg"):
        sequence.picture(1)


def test_a_folder_that_is_gone_is_an_error(tmp_path):
    sequence = ImageSequence.scan(write_sequence(tmp_path / "here", "a", [0]))
    sequence.path.rename(tmp_path / "there")
    with pytest.raises(MediaError, match="here cannot be read"):
        list(sequence.pictures())


@pytest.mark.parametrize("fps", [0, -1, 1e12, 1e-320, float("nan"), float("inf")])
def test_the_rate_must_be_sensible(tmp_path, fps):
    with pytest.raises(MediaError, match="rate from"):
        ImageSequence.scan(write_sequence(tmp_path, "a", [0]), fps)


def test_the_hash_follows_the_content(tmp_path):
    hashes = [
        ImageSequence.scan(write_sequence(tmp_path / name, name, numbers)).content_hash()
        for name, numbers in [("a", range(20)), ("b", range(20)), ("c", range(1, 21))]
    ]
    assert hashes[0] == hashes[1] != hashes[2]
