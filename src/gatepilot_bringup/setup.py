from pathlib import Path

from setuptools import find_packages, setup

NAME = "gatepilot_bringup"


def shared(root: Path, folder: str) -> list[tuple[str, list[str]]]:
    files = [path for path in (root / folder).rglob("*.*") if path.is_file() and path.suffix != ".pyc"]
    return [(f"share/{NAME}/{path.parent.relative_to(root)}", [str(path)]) for path in files]


setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    package_data={NAME: ["report/*.html", "share/config/*/*.*", "share/config/*/*/*.*", "share/models/*.*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared(Path(), "launch"),
        *shared(Path(NAME, "share"), "config"),
        *shared(Path(NAME, "share"), "models"),
    ],
    entry_points={"console_scripts": ["gatepilot = gatepilot_bringup.cli:main"]},
)
