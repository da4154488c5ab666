"""The studio at the far end of a real ssh tunnel, on loopback, with an sshd and keys of the test's own."""

import getpass
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest
from studio.harness import stored, wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def tunnelled(url, tmp_path):
    """The address as `ssh -L` gives it: another name, and another port."""
    sshd = shutil.which("sshd", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    if not (sshd and shutil.which("ssh")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("No sshd: install openssh-server.")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # noqa: PTH103 (as root it will not start without this empty folder)
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    studio, ssh_port, near = urlsplit(url), free_port(), free_port()
    (tmp_path / "known").write_text(f"[127.0.0.1]:{ssh_port} {(tmp_path / 'host.pub').read_text()}")
    server_options = {
        "ListenAddress": f"127.0.0.1:{ssh_port}",
        "AuthorizedKeysFile": tmp_path / "user.pub",
        "AuthenticationMethods": "publickey",
        "PermitOpen": studio.netloc,
        "MaxSessions": 0,  # forwarding only, and no shell
        "StrictModes": "no",  # the keys lie under the temporary folder, which everyone may write to
        "PidFile": "none",
    }
    client_options = {
        "UserKnownHostsFile": tmp_path / "known",
        "IdentityFile": tmp_path / "user",
        "IdentitiesOnly": "yes",
        "IdentityAgent": "none",
        "BatchMode": "yes",
        "ExitOnForwardFailure": "yes",
    }

    def start(command, options, port, *last):
        process = subprocess.Popen([*command, *(f"-o{name}={value}" for name, value in options.items()), *last])
        stack.callback(process.wait)
        stack.callback(process.terminate)

        def is_listening():
            assert process.poll() is None
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True
            return False

        wait_until(is_listening)

    with ExitStack() as stack:
        start([sshd, "-D", "-e", "-f", os.devnull, "-h", tmp_path / "host"], server_options, ssh_port)
        forward = ["-N", "-L", f"127.0.0.1:{near}:{studio.netloc}", "-p", str(ssh_port)]
        start(["ssh", "-F", os.devnull, *forward], client_options, near, f"{getpass.getuser()}@127.0.0.1")
        yield studio._replace(netloc=f"localhost:{near}").geturl()


def test_a_frame_is_boxed_and_a_clip_played_through_ssh(project, tunnelled, visit):
    person = visit(tunnelled)
    key = person.box_truly()
    person.saved()
    assert len(stored(project, key)) == 1
    person.press("t")
    person.play_to_the_end()
    assert project.status().train.tagged_frames == 100
