"""The manual's `sh` blocks are run. Its `bash` blocks need hardware, Docker, a ROS 2 install or long training."""

import json
import os
import re
import runpy
import tomllib
from pathlib import Path

import pytest
import yaml

from support.stack import GATEPILOT
from support.terminal import in_terminal

ROOT = Path(__file__).parents[2]


def commands(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("guide", sorted(ROOT.glob("docs/guides/*.md")), ids=lambda path: path.stem)
def test_a_guides_commands_run_as_written(ros, guide, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(GATEPILOT).parent}:{os.environ['PATH']}")
    script = f"trap 'echo guide failed' ERR\n{commands(guide)}echo guide finished"
    if "gatepilot train" in script:
        pytest.importorskip("torch")
    with in_terminal("-e", "-c", script, program="bash", cwd=tmp_path) as terminal:
        if "gatepilot console" in script:
            terminal.expect("airframe   landed", 90)
            terminal.type("q")
        terminal.expect("guide f", 200)
        assert "guide finished" in (shown := terminal.text()), shown


def test_ci_runs_the_readmes_commands():
    lines = {line.partition("#")[0].strip() for line in commands(ROOT / "README.md").splitlines()}
    assert lines and lines <= set((ROOT / ".ci/run").read_text().splitlines())


def test_the_reference_is_what_the_code_says(ros):
    reference = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert reference == (ROOT / "docs/reference.md").read_text(), "run python docs/make_reference.py"


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda path: path.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor


def test_the_viewers_layouts_name_real_topics():
    displays = yaml.safe_load((ROOT / "config/views/gatepilot.rviz").read_text())["Visualization Manager"]["Displays"]
    panels = json.dumps(json.loads((ROOT / "config/views/foxglove.json").read_text())["configById"])
    named = {display["Topic"]["Value"] for display in displays if "Topic" in display}
    named |= set(re.findall(r'"/([\w/]+)', panels))
    assert {"view/image", "view/markers"} < named
    assert named <= set(re.findall(r"^\| `/?([\w/]+)`", (ROOT / "docs/reference.md").read_text(), re.MULTILINE))


def test_a_ros_install_is_given_the_wheels_own_requirements():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = (ROOT / "docker/requirements.txt").read_text().splitlines()
    # By name: Jazzy's Python and NumPy are older, and so are the releases that suit them.
    names = {re.split("[<>=]", each)[0] for each in wanted if not each.startswith(("ros-", "opencv"))}
    assert names == {re.split("[<>=]", line)[0] for line in listed if not line.startswith("#")}
