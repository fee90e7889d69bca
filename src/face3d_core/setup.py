"""For colcon. pip installs the same library from the pyproject.toml at the root."""

from setuptools import find_packages, setup

NAME = "face3d_core"

setup(
    name=NAME,
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    package_data={
        "face3d": ["py.typed", "console/static/*", "console/templates/*", "models/weights/*"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["face3d = face3d.cli.main:main"]},
)
