import numpy as np
import pytest
from clips import SIZE, number_of, numbered_picture, write_clip
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from trocar import Project
from trocar.core.errors import MediaError
from trocar.media.discover import discover
from trocar.media.video import VideoFile
from trocar.media.writing import encode_jpeg


def write_dicom(path, syntax, pixels, frames=30):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = syntax
    data.SOPClassUID, data.SOPInstanceUID = uid.VideoEndoscopicImageStorage, "2.25.7"
    data.PatientName, data.PatientID = "Private^Patient", "PRIVATE-ID"
    data.Columns, data.Rows, data.NumberOfFrames, data.FrameTime = *SIZE, frames, 100
    data.PhotometricInterpretation, data.BitsAllocated, data.PixelData = "RGB", 8, pixels
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize(
    ("form", "fps"), [("mp4", 25), ("mp4 in fragments", 25), ("ts", 25), ("jpeg", 10), ("raw", 10), ("implicit", 10)]
)
def test_every_frame_of_a_dicom_video_is_exact(tmp_path, form, fps):
    pictures = [numbered_picture(n) for n in range(30)]
    if form == "jpeg":
        syntax, pixels = uid.JPEGBaseline8Bit, encapsulate([encode_jpeg(picture) for picture in pictures])
    elif form in ("raw", "implicit"):
        syntax = uid.ExplicitVRLittleEndian if form == "raw" else uid.ImplicitVRLittleEndian
        pixels = np.array(pictures).tobytes()
    else:
        stream = write_clip(tmp_path / f"v.{form.split()[0]}").read_bytes()
        syntax, pixels = uid.MPEG4HP41F, encapsulate([stream], 7 if "fragments" in form else 1)
    video = VideoFile.scan(write_dicom(tmp_path / "v.dcm", syntax, pixels))
    assert (video.fps, video.size()) == (fps, SIZE)
    assert [number_of(picture) for _, picture in video.pictures()] == list(range(30))
    assert [number_of(video.picture(n)) for n in (29, 14, 0)] == [29, 14, 0]


def test_add_takes_dicom_under_any_name_and_stores_nothing_of_the_patient(tmp_path, caplog):
    for frames, name in enumerate(("case4.dcm", "IM0001", "1.2.840.77"), 2):
        stream = write_clip(tmp_path / "scratch.mp4", frames).read_bytes()
        write_dicom(tmp_path / "archive" / name, uid.MPEG4HP41, encapsulate([stream]))
    write_dicom(tmp_path / "archive" / "still.dcm", uid.ExplicitVRLittleEndian, numbered_picture(1).tobytes(), 1)
    project = Project(tmp_path / "project")
    added = project.add(tmp_path / "archive")
    assert ([video.name for video in added.videos], added.failures) == (["1.2.840.77", "case4", "IM0001"], [])
    assert "still.dcm is DICOM, but holds no video" in caplog.text
    stored = b"".join(file.read_bytes() for file in project.folder.rglob("*") if file.is_file())
    assert b"private" not in stored.lower()


def test_dicom_that_cannot_be_read_is_named_with_the_cause(tmp_path):
    with pytest.raises(MediaError, match=r"does not read \(JPEG 2000"):
        VideoFile.scan(write_dicom(tmp_path / "v.dcm", uid.JPEG2000, encapsulate([b"12"])))
    whole = write_dicom(tmp_path / "v.dcm", uid.MPEG4HP41, encapsulate([write_clip(tmp_path / "v.mp4").read_bytes()]))
    content = whole.read_bytes()
    for length in range(132, len(content) // 2, 37):
        whole.write_bytes(content[:length])
        with pytest.raises(MediaError, match=r"v\.dcm"):
            VideoFile.scan(whole)


def test_whatever_looks_like_a_recording_and_is_passed_over_is_named(tmp_path):
    write_clip(tmp_path / "kept.mp4", 2)
    for suffix, name in (("mp4", "a.mp4.part"), ("avi", "b"), ("ts", "c.rec"), ("mkv", "d.bak")):
        write_clip(tmp_path / f"scratch.{suffix}", 5).rename(tmp_path / name)
    for name in ("e.dav", "notes.txt", "report.pdf"):
        (tmp_path / name).write_text("words")
    discovery = discover([tmp_path])
    assert [found.name for found in discovery.found] == ["kept"]
    passed_over = [note.removeprefix(str(tmp_path))[1:].split()[0] for note in discovery.notes]
    assert passed_over == ["a.mp4.part", "b", "c.rec", "d.bak", "e.dav"]
