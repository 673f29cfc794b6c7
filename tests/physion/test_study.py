"""The rating page, in Chromium. A script presses the buttons."""

import shutil
from itertools import pairwise

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import flywill
from flywill.datasets.physion.ratings import read_ratings
from flywill.evaluation.rendering import mp4

NAMES = "plain_0001", '=1+1 "quoted" <b>#%_0002'
WATCH = """() => {
  window.marks = [];
  const mark = name => marks.push([name, performance.now()]);
  const video = document.querySelector("video");
  const onShow = (name, element) => new MutationObserver(() => element.hidden || mark(name))
    .observe(element, { attributeFilter: ["hidden"] });
  video.addEventListener("loadstart", () => mark("fixation"));
  onShow("first frame", video);
  onShow("buttons", document.getElementById("scale"));
  video.addEventListener("play", () => mark("video"));
}"""


@pytest.fixture
def videos(tmp_path):
    (folder := tmp_path / "my videos").mkdir()
    for name in NAMES:
        (folder / f"{name}.mp4").write_bytes(mp4(np.zeros((15, 32, 32, 3), np.uint8), 30))
    return folder


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        quiet = ["--disable-quic", "--disable-background-networking", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()


def finish(page, answer, path):
    page.get_by_label(answer).check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Finish").click()
    download.value.save_as(path)
    return read_ratings([path])


def test_the_task_runs_as_published_and_saves_what_compare_reads(videos, page, tmp_path):
    page.goto(f"file://{flywill.physion.study(videos, out=tmp_path / 'task.html')['page']}")
    page.evaluate(WATCH)
    page.get_by_role("button", name="Start").click()
    given = {}
    for value in 5, 1:
        page.get_by_role("button", name=str(value)).wait_for()
        given[NAMES["plain" not in page.locator("video").get_attribute("src")]] = value
        page.get_by_role("button", name=str(value)).click()
    marks = page.evaluate("marks")
    ratings = finish(page, "How interesting", tmp_path / "saved.csv")

    assert [name for name, _ in marks] == ["fixation", "first frame", "video", "buttons"] * 2
    lasted_ms = np.array([end - start for (_, start), (_, end) in pairwise(marks)])
    assert (np.delete(lasted_ms, 3) >= np.tile([400, 1990, 400], 2)).all()
    assert {row.stimulus: row.value for row in ratings.rows} == given
    assert (len(given), ratings.unfinished, ratings.failed) == (2, set(), set())
    assert '"=' not in (tmp_path / "saved.csv").read_text()


def test_a_broken_video_is_skipped_and_a_wrong_answer_fails_the_check(videos, page, tmp_path):
    (videos / "plain_0001.mp4").write_text("not a video")
    page.goto(f"file://{flywill.physion.study(videos)['page']}")
    page.get_by_role("button", name="Start").click()
    for _ in NAMES:
        page.locator("#skip:visible, button[value='3']:visible").click()
    ratings = finish(page, "How fast", tmp_path / "saved.csv")
    assert (len(ratings.rows), ratings.blanks, len(ratings.failed)) == (1, 1, 1)


def test_another_page_is_not_overwritten(videos, refused):
    (videos / "study.html").write_text("mine")
    assert "name a new file" in refused("physion", "study", videos)
    assert (videos / "study.html").read_text() == "mine"
