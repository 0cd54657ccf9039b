import pytest
from pydantic import Field
from rclpy.node import Node
from rclpy.parameter import Parameter

from gatepilot_core.errors import GatepilotError
from gatepilot_core.parameters import Parameters
from gatepilot_core.ros.parameters import declare


class Fence(Parameters):
    ceiling: float = Field(3.0, gt=0)


class Example(Parameters):
    speed: float = Field(1.0, gt=0, le=10)
    fence: Fence = Fence()


def load(tmp_path, content):
    (path := tmp_path / "example.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Example.load(path)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("fence: {cieling: 2}", r"unknown parameter 'fence.cieling' \(did you mean 'fence.ceiling'\?\)"),
        ("speed: 11", "'speed' should be less than or equal to 10, not 11"),
        ("speed: .nan", "'speed' should be a finite number"),
        ("speed: yes", "'speed' should be a number"),
        ("speed: 1,5", "'speed' should be a valid number"),
        ("speed: 1\nspeed: 9", "line 2: 'speed' is given twice"),
        ("fence:\n\tceiling: 2", "line 2"),
        ("- 1", "should hold 'name: value' lines"),
        (b"speed: 1 # \xb0", "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, content, complaint):
    with pytest.raises(GatepilotError, match=f"example.yaml.*{complaint}"):
        load(tmp_path, content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_the_same(tmp_path, encoding):
    content = 'speed: 25e-1\r\nfence:\r\n  ceiling: "2"\r\n'.encode(encoding)
    assert load(tmp_path, content) == Example(speed=2.5, fence=Fence(ceiling=2))


def test_text_pasted_from_a_web_page_reads_the_same(tmp_path):
    assert load(tmp_path, "fence:\n\xa0\xa0ceiling:\xa02\n".encode()).fence.ceiling == 2


def test_a_node_takes_overrides_and_refuses_a_misspelt_one(ros):
    assert declare(Node("a", cli_args=["--ros-args", "-p", "fence.ceiling:=2"]), Example()).fence.ceiling == 2
    with pytest.raises(GatepilotError, match="node b: unknown parameter 'sped'"):
        declare(Node("b", cli_args=["--ros-args", "-p", "sped:=2.0"]), Example())


def test_a_running_node_takes_good_changes_only(ros):
    node, taken = Node("a"), []
    declare(node, Example(), taken.append)
    good, bad = node.set_parameters([Parameter("speed", value=2), Parameter("fence.ceiling", value=-1.0)])
    assert (good.successful, bad.successful, taken) == (True, False, [Example(speed=2)])
    assert "fence.ceiling" in bad.reason
