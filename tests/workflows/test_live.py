import json
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
import traceback
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import islice
from types import SimpleNamespace

import av
import clips
import numpy as np
import pytest
from streams import NumberReader, served

import trocar
from trocar.core.errors import TrocarError
from trocar.media import live
from trocar.media.video import VideoFile
from trocar.project.masks import add_mask
from trocar.project.store import Store
from trocar.project.videos import list_videos


@pytest.mark.parametrize(
    ("scheme", "format", "codec"),
    [
        ("tcp", "mpegts", "libx264"),
        ("rtsp", "mpegts", "libx264"),
        ("http", "flv", "libx264"),
        ("http", "mpjpeg", "mjpeg"),
    ],
)
def test_frames_keep_their_numbers_and_their_track(scheme, format, codec):  # noqa: A002
    with served(scheme=scheme, format=format, codec=codec) as stream:
        frames = list(islice(trocar.watch(stream.address, NumberReader(), track=True), 10))
    assert [each.frame for each in frames] == [clips.number_of(each.picture) for each in frames]
    assert [each.time for each in frames] == sorted({each.time for each in frames})
    assert frames[0].to_json()["boxes"][0]["track"] == 1


def test_a_slow_detector_gets_the_newest_frame_and_not_a_backlog():
    with served(range(150)) as stream:
        frames = [each.frame for each in trocar.watch(stream.address, NumberReader(lambda _: stream.thread.join()))]
    assert frames[0] < 140 < frames[1]
    assert frames[-1] == 149


def test_leaving_the_loop_hangs_up_and_leaves_no_thread():
    before = set(threading.enumerate())
    with served() as stream:
        assert len(list(islice(trocar.watch(stream.address, NumberReader()), 3))) == 3
        stream.thread.join(30)
        assert set(threading.enumerate()) <= before


def test_a_password_reaches_the_stream_and_nothing_else(monkeypatch):
    with served(range(30), "http") as stream, served(scheme="http") as proxy:
        monkeypatch.setenv("http_proxy", proxy.address)
        monkeypatch.setenv("no_proxy", "")
        address = stream.address.replace("//", "//nurse:secret@") + "/secret?key=secret"
        frames = list(trocar.watch(address, NumberReader()))
    assert stream.request.startswith(b"GET /secret?key=secret ")
    assert frames[-1].source == "http stream"
    assert "secret" not in repr(frames) + json.dumps(frames[-1].to_json())


@pytest.mark.parametrize("form", ["rtsp://me:secret@{}/a", "HTTP://{}/secret?a=b@secret", "file://me:secret@{}"])
def test_an_address_that_fails_is_not_repeated(form, capfd):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = form.format(f"127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(TrocarError, match=r"refused|not a camera") as failed:
            next(trocar.watch(address, NumberReader()))
    assert "secret" not in "".join([*traceback.format_exception(failed.value), *capfd.readouterr()])


def test_a_playlist_leads_nowhere(tmp_path):
    with served(range(30), "http") as other:
        (tmp_path / "a.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other.address}/a.ts\n#EXT-X-ENDLIST\n"
        )
        with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
            threading.Thread(target=server.handle_request).start()
            with pytest.raises(TrocarError, match="cannot be opened"):
                next(trocar.watch(f"http://127.0.0.1:{server.server_port}/a.m3u8", NumberReader()))
    assert not other.request


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
@pytest.mark.parametrize("scheme", ["rtsps", "https"])
def test_a_self_signed_camera_is_explained_and_can_be_trusted_despite_a_proxy(scheme, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "camera.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    with served(scheme=scheme, tls=tls) as stream, pytest.raises(TrocarError, match=r"self-signed.*SSL_CERT_FILE"):
        next(trocar.watch(stream.address, NumberReader()))
    with served(scheme=scheme, tls=tls) as stream, served(scheme="http") as proxy:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        monkeypatch.setenv("http_proxy", proxy.address)
        monkeypatch.setenv("no_proxy", "")
        assert len(list(islice(trocar.watch(stream.address, NumberReader()), 3))) == 3
    assert not proxy.request


def test_a_turned_stream_is_upright_and_keeps_its_pixel_aspect(trained, tmp_path):
    seen = []
    with served(range(30), format="matroska", rotation=90) as stream:
        out = trained.detect_live(stream.address, seen.append, out=tmp_path / "out.mp4", min_score=1).out
    assert seen[-1].size == (64, 96)
    assert clips.number_of(np.rot90(seen[-1].picture, -1)) == seen[-1].frame
    assert VideoFile.scan(out).pixel_aspect == 0.5


def test_a_mac_camera_is_tried_at_other_rates(monkeypatch, tmp_path):
    clip, open_file = clips.write_clip(tmp_path / "a.mp4", 3), av.open

    def camera_of_50_fps(*_, container_options, **__):
        if container_options["framerate"] != "50":
            raise OSError(5, "Input/output error")
        return open_file(clip)

    monkeypatch.setattr(av, "open", camera_of_50_fps)
    monkeypatch.setattr(live, "sys", SimpleNamespace(platform="darwin"))
    assert [each.frame for each in trocar.watch("camera:0", NumberReader())][-1] == 2


def test_a_sender_that_hangs_up_is_a_failure(trained):
    with served(range(30)) as stream:
        line = [sys.executable, "-m", "trocar", "-p", trained.folder, "detect", stream.address]
        done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, "ended by its sender" in done.stderr, bool(done.stdout)) == (2, True, True)


def test_a_stream_of_another_size_than_the_shared_masks_is_warned_of(trained, caplog):
    with Store(trained.folder).writing() as db:
        add_mask(db, list_videos(db)[0], (0, 0, 96, 32), shared=True)
    with served(range(10)) as stream:
        trained.detect_live(stream.address, lambda _: None)
    assert caplog.text.count("no shared mask is for that size") == 1


def test_a_missing_camera_is_named(tmp_path):
    with pytest.raises(TrocarError, match="gone cannot be opened"):
        next(trocar.watch(f"camera:{tmp_path}/gone", NumberReader()))


def test_a_stream_that_goes_silent_is_a_failure_that_keeps_its_file(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE", 1.5)
    [video] = trained.add(clips.write_clip(tmp_path / "earlier.mp4", 2)).videos
    with Store(trained.folder).writing() as db:
        add_mask(db, video, (0, 0, 96, 32), shared=True)
    seen = []
    with served(range(40), linger=True) as stream:
        result = trained.detect_live(stream.address, seen.append, out=tmp_path / "out.mp4", min_score=1)
    assert "tcp stream broke off" in str(*result.failures)
    overlay = VideoFile.scan(result.out)
    assert len(overlay.frames) == len(seen) == result.frames
    assert overlay.picture(0)[:28].max() < 10 < overlay.picture(0)[36:].min()


@pytest.mark.parametrize("ending", ["Ctrl+C", "closed pipe"])
def test_the_command_prints_lines_as_they_come_and_finishes_its_file(trained, tmp_path, ending):
    with served() as stream:
        line = [sys.executable, "-m", "trocar", "-p", trained.folder, "detect", stream.address, "--min-score", "0"]
        line += ["--track", "--out", tmp_path / "out.json"]
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            first = json.loads(process.stdout.readline())
            if ending == "Ctrl+C":
                process.send_signal(signal.SIGINT)
                assert all(json.loads(rest)["frame"] > first["frame"] for rest in process.stdout)
            process.stdout.close()
            said = process.stderr.read()
    assert (process.returncode, said.lower().count("wrote"), len(said.splitlines())) == (0, 2, 2), said
    assert list(first) == ["source", "frame", "time", "width", "height", "boxes"]
    assert list(first["boxes"][0]) == ["class", "score", "x1", "y1", "x2", "y2", "track"]
    assert json.loads((tmp_path / "out.json").read_text())["images"][0]["frame"] == first["frame"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["a.mp4", "file://me:secret@x"], "only input"), (["a.mp4"], "--out"), (["a.mp4", "--show"], "overlay")],
)
def test_requests_that_mix_files_and_live_use_are_refused(arguments, said, tmp_path):
    done = subprocess.run([sys.executable, "-m", "trocar", "detect", *arguments], capture_output=True, cwd=tmp_path)
    assert (done.returncode, said.encode() in done.stderr, b"secret" in done.stderr) == (2, True, False)
