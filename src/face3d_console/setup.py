from setuptools import find_packages, setup

NAME = "face3d_console"

setup(
    name=NAME,
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": [f"console = {NAME}.console:main"]},
)
