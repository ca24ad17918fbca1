import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from web_support import atlas


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Shared by all tests that leave its releases and its workspace as they are."""
    return atlas(tmp_path_factory.mktemp("atlas"))


@pytest.fixture(scope="session")
def server(project):
    with project.serve() as server:
        yield server


@pytest.fixture
def own_project(tmp_path):
    return atlas(tmp_path)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "the page tests need `chromium` on PATH"
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    # The proxy of a test has a self-signed certificate.
    arguments = [*quiet, "--ignore-certificate-errors"]
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=arguments)


@pytest.fixture
def page(browser):
    """Fails the test on an exception in a script, or a breach of the content security policy."""
    context = browser.new_context()
    page = context.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda it: "Content Security" in it.text and faults.append(it.text))
    yield page
    context.close()
    assert not faults
