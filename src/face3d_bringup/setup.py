from pathlib import Path

from setuptools import find_packages, setup

NAME = "face3d_bringup"
SHARED = [
    path
    for folder in ("config", "demo", "launch")
    for path in sorted(Path(folder).rglob("*"))
    if path.is_file() and path.suffix != ".pyc"
]

setup(
    name=NAME,
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{path.parent}", [str(path)]) for path in SHARED),
    ],
    entry_points={
        "console_scripts": [
            f"demo = {NAME}.demo:main",
            f"demo_director = {NAME}.demo_director:main",
            f"viewer = {NAME}.viewer:main",
        ]
    },
)
