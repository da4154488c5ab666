import os
import shutil

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright
from studio.harness import PATIENCE, Served, Studio, film, make_project
from studio.person import RECORD_BOXES, Person

from trocar.project.store import Store
from trocar.studio.app import create_app
from trocar.studio.state import State
from trocar.training.options import TrainOptions

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    return film(tmp_path_factory.mktemp("clips"))


@pytest.fixture
def project(tmp_path, clips):
    return make_project(tmp_path / "project", clips)


@pytest.fixture
def app(project):
    return create_app(State(Store(project.folder), TrainOptions(), proposals=False), "token")


@pytest.fixture
def client(app):
    return TestClient(app, base_url="http://127.0.0.1:8750", headers={"X-Token": "token"})


@pytest.fixture
def studio(project):
    studio = Studio(project.folder).start()
    yield studio
    studio.stop()


@pytest.fixture
def url(studio):
    return studio.url


@pytest.fixture
def serve(project):
    started = []

    def serve(*options, port=0):
        started.append(Served(project.folder, *options, port=port))
        return started[-1]

    yield serve
    for each in started:
        each.kill()


@pytest.fixture(scope="package")
def browser():
    path = os.environ.get("TROCAR_TEST_BROWSER") or next(filter(None, map(shutil.which, _BROWSERS)), None)
    if not path:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("No browser: install Chromium, or set TROCAR_TEST_BROWSER to Chrome's or Chromium's path.")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Signs a person in. No page may throw an error, or ask anything of another host."""
    contexts, problems = [], []

    def visit(address, name="first", surgeon=False):
        contexts.append(browser.new_context(viewport={"width": 1100, "height": 640}))
        page, home = contexts[-1].new_page(), address.partition("?")[0]
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url.startswith(home) or problems.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.add_init_script(RECORD_BOXES)
        page.goto(address)
        page.get_by_label("Your name").fill(name)
        if surgeon:
            page.get_by_label("I am the surgeon").check()
        page.keyboard.press("Enter")
        return Person(page)

    yield visit
    for context in contexts:
        context.close()
    assert not problems
