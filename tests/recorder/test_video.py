import av
import numpy as np
import pytest

from gatepilot_bringup.cli import main
from gatepilot_core.dataset import open_dataset
from gatepilot_core.images import decode_compressed
from support.bags import picture


@pytest.fixture
def video(tmp_path):
    with av.open(tmp_path / "clip.MOV", "w", "mov") as container:
        stream = container.add_stream("libx264", 10, {"crf": "5"}, width=64, height=48)
        for number in range(20):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(number), "rgb24")))
        container.mux(stream.encode())
    return tmp_path / "clip.MOV"


def test_a_video_makes_an_unlabelled_flight_and_is_added_once(video, tmp_path, capsys):
    for _ in range(2):
        assert main(["dataset", str(video), f"--out={tmp_path}/data", "--fov-deg=70", "--keep=0.5:"]) == 0
    assert "already in the dataset" in capsys.readouterr().out
    (flight,) = open_dataset(tmp_path / "data")
    assert flight.stamps().tolist() == [100_000_000 * number for number in range(5, 20)]
    assert np.isnan(flight.labels(["vx", "altitude"])).all() and flight.info.camera.fov_deg == 70
    assert np.abs(decode_compressed(flight.image(0)).rgb() - picture(5).astype(int)).mean() < 3


def test_a_phones_rotation_is_applied(video, tmp_path):
    content, one = bytearray(video.read_bytes()), 1 << 16
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = np.array([0, one, 0, -one, 0], ">i4").tobytes()  # a quarter turn clockwise
    video.write_bytes(content)
    assert main(["dataset", str(video), f"--out={tmp_path}/data"]) == 0
    stored = decode_compressed(open_dataset(tmp_path / "data")[0].image(0)).rgb()
    assert np.abs(stored - np.rot90(picture(0), -1).astype(int)).mean() < 3


def test_a_file_that_is_no_video_is_named_and_leaves_nothing(tmp_path, capsys):
    (tmp_path / "notes.mp4").write_text("not a video")
    assert main(["dataset", f"{tmp_path}/notes.mp4", f"--out={tmp_path}/data"]) == 1
    assert "notes.mp4: not converted: it is not a video" in capsys.readouterr().err
    assert not list(tmp_path.glob("data/*"))
