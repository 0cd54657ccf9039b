"""Which files make up a bag, and which bags a folder holds."""

import hashlib
import re
from pathlib import Path

from gatepilot_core.errors import GatepilotError

METADATA = "metadata.yaml"
_ROS2_ENDINGS = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_ROS1_ENDINGS = (".bag", ".bag.active")
_SAMPLES, _SAMPLE_BYTES = 64, 1 << 14


def find_bags(path: Path) -> list[Path]:
    """The bag at this path, or all the bags in and below this folder."""
    if not path.exists():
        raise GatepilotError(f"{path} does not exist")
    if path.is_file():
        return [path.parent if path.name == METADATA else path]
    if bags := _bags_under(path):
        return bags
    raise GatepilotError(f"{path} holds no bag: no .mcap, .db3 or .bag file")


def ros2_files(folder: Path) -> list[Path]:
    """In the order recorded. Playing a compressed bag leaves unpacked copies beside its files, which count once."""
    files = [path for path in _listed(folder) if path.name.endswith(_ROS2_ENDINGS) and path.is_file()]
    return [path for path in files if not Path(f"{path}.zstd").exists()]


def bag_name(path: Path) -> str:
    return re.sub(r"\.(mcap|db3|bag)(\.zstd|\.active)?$", "", path.resolve().name)


def fingerprint(files: list[Path]) -> str:
    """Tells bags apart by their content, whatever they are called, from a megabyte spread over each file."""
    digest = hashlib.sha256()
    for path in files:
        size = path.stat().st_size
        digest.update(str(size).encode())
        with path.open("rb") as file:
            for sample in range(_SAMPLES + 1):
                file.seek(max(0, size - _SAMPLE_BYTES) * sample // _SAMPLES)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def _bags_under(folder: Path) -> list[Path]:
    files = ros2_files(folder)
    names = [bag_name(file) for file in files]
    split = bool(names) and names == [f"{names[0].removesuffix('_0')}_{part}" for part in range(len(names))]
    bags = [folder] if split or (files and (folder / METADATA).exists()) else files
    for path in _listed(folder):
        if path.is_dir():
            bags += [] if folder.resolve().is_relative_to(path.resolve()) else _bags_under(path)
        elif path.name.endswith(_ROS1_ENDINGS):
            bags.append(path)
    return bags


def _listed(folder: Path) -> list[Path]:
    """With flight_2 before flight_10."""
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise GatepilotError(f"cannot read {folder}: {error.strerror}") from None
    return sorted(visible, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))
