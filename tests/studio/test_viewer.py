import os
import signal
import subprocess
import sys
import threading

import httpx
from playwright.sync_api import expect
from streams import NumberReader, served

import trocar
from trocar.studio.viewer import viewer

NAME = "<img src=x onerror=alert(1)> pinça"
BRIGHTEST = """canvas => {
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  return Math.max(...copy.getImageData(0, 0, canvas.width, canvas.height).data.filter((_, n) => n % 4 === 2));
}"""


def one_frame():
    detector = NumberReader()
    detector.classes = [NAME]
    with served() as stream:
        return next(trocar.watch(stream.address, detector, track=True))


def test_only_the_page_with_the_token_gets_a_picture():
    before = set(threading.enumerate())
    with viewer(0) as (url, show), httpx.Client(trust_env=False) as client:
        show(one_frame())
        frame = url.replace("/?", "/frame?")
        assert url.startswith("http://127.0.0.1:")
        assert client.get(frame).headers["content-type"] == "image/jpeg"
        assert client.get(frame.partition("?")[0]).status_code == 401
        assert client.get(frame, headers={"Host": "elsewhere.example"}).status_code == 403
    assert not [thread for thread in set(threading.enumerate()) - before if thread.join(10) or thread.is_alive()]


def test_the_page_shows_boxes_with_names_as_text_and_says_when_they_are_stale(browser):
    with browser.new_context() as context:
        page, problems = context.new_page(), []
        page.on("pageerror", problems.append)
        with viewer(0) as (url, show):
            page.goto(url)
            show(one_frame())
            expect(page.locator("footer")).to_have_text(f"{NAME} #1")
            expect(page.locator("#source")).to_contain_text("tcp stream · 96×64")
            assert page.locator("canvas").evaluate(BRIGHTEST) > 230  # no numbered picture is this blue
            expect(page.get_by_role("status")).to_have_text("Waiting for a picture")
        expect(page.get_by_role("status")).to_have_text("Stopped")
    assert not problems


def test_a_stream_of_one_picture_a_second_is_live_between_its_pictures(browser):
    with browser.new_context() as context, viewer(0) as (url, show):
        page = context.new_page()
        page.add_init_script("window.now = 0; performance.now = () => now")
        page.goto(url)
        show(one_frame())
        expect(page.get_by_role("status")).to_have_text("Live")
        page.evaluate("now = 1000")
        for _ in range(2):
            page.wait_for_event("response", lambda response: response.status == 204)
        assert page.get_by_role("status").text_content() == "Live"


def test_the_command_serves_the_page_until_ctrl_c(browser, trained):
    with served() as stream, browser.new_context() as context:
        line = [sys.executable, "-m", "trocar", "-p", trained.folder, "detect", stream.address, "--show", "--track"]
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=os.environ | {"SSH_CONNECTION": "-"}) as run:
            try:
                page = context.new_page()
                page.goto(run.stdout.readline())
                expect(page.get_by_role("status")).to_have_text("Live")
            finally:
                run.send_signal(signal.SIGINT)
            assert (run.stdout.read(), run.wait()) == ("", 0)
