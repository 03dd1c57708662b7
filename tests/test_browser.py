"""`dpmmlit lab` in a real browser, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MINUTES = 60_000
OFFLINE = [
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@contextmanager
def running_lab(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex()
    command = [sys.executable, "-m", "dpmmlit", "lab", str(folder / "book"), "--no-browser"]
    command += ["--ip=127.0.0.1", f"--port={port}", "--LabApp.expose_app_in_browser=True", *OFFLINE]
    private = {f"JUPYTER_{kind}_DIR": str(folder / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment = os.environ | private | {"JUPYTER_TOKEN": token}
    with open(folder / "lab.log", "w") as log:
        server = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log)
    try:
        wait_for_port(port, server)
        yield f"http://127.0.0.1:{port}/?token={token}"
    finally:
        server.terminate()
        server.communicate(timeout=60)


def wait_for_port(port, server):
    for _ in range(600):
        with socket.socket() as attempt:
            if attempt.connect_ex(("127.0.0.1", port)) == 0:
                return
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(0.2)
    pytest.fail("JupyterLab did not start")


def run_all_cells(page):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'",
        timeout=2 * MINUTES,
    )
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="the browser test needs chromium on the PATH")
def test_the_slider_of_the_first_chapter_moves(tmp_path):
    with running_lab(tmp_path) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        # JupyterLab draws only the cells in view.
        page = browser.new_page(viewport={"width": 1300, "height": 6000})
        page.goto(address)
        run_all_cells(page)
        assert "01-start-here" in page.url
        picture, readout = page.locator("img.widget-image"), page.locator(".widget-readout")
        expect(readout).to_have_text("0.1", timeout=3 * MINUTES)
        before = picture.get_attribute("src")

        page.locator(".noUi-handle").press("ArrowRight")
        expect(picture).not_to_have_attribute("src", before, timeout=MINUTES)
        expect(readout).to_have_text("0.15")
        expect(picture).not_to_have_js_property("naturalWidth", 0)
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
