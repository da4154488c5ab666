import socket
import subprocess
import sys

import pytest

from trocar import TrocarError
from trocar.project.store import Store
from trocar.studio.guard import TOKEN_FILE, project_token
from trocar.studio.server import Server
from trocar.training.options import TrainOptions

STILL = "/api/still?video=one&frame=0"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # through a tunnel
        ({"X-Token": ""}, 401),
        ({"X-Token": "wrong"}, 401),
        ({"Host": "example.invalid"}, 403),
        ({"Host": "localhost.example.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_the_studios_own_page_gets_in(client, headers, status):
    for path in ("/", STILL):
        assert client.get(path, headers=headers).status_code == status


def test_pictures_are_not_cached_and_the_page_may_reach_no_other_host(client):
    assert client.get(STILL).headers["cache-control"] == "no-store"
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]


def test_a_video_is_asked_for_by_name_and_never_by_path(client, clips):
    answer = client.get("/api/still", params={"video": str(clips[0]), "frame": 0})
    assert answer.status_code == 400
    assert "No video is called" in answer.text
    assert client.get("/static/%2e%2e/guard.py").status_code == 404


def test_the_token_lasts_and_is_private(tmp_path):
    assert len(project_token(tmp_path)) > 40
    assert project_token(tmp_path) == project_token(tmp_path)
    assert sys.platform == "win32" or not (tmp_path / TOKEN_FILE).stat().st_mode & 0o077


def test_a_busy_port_is_a_plain_error(project):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(TrocarError, match="--port"):
        Server(Store(project.folder), taken.getsockname()[1], TrainOptions(), proposals=False)


def test_the_server_does_not_import_torch():
    subprocess.run(
        [sys.executable, "-c", "import sys, trocar.studio.server; sys.exit('torch' in sys.modules)"], check=True
    )
