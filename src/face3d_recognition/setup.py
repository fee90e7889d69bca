from setuptools import find_packages, setup

NAME = "face3d_recognition"

setup(
    name=NAME,
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    package_data={f"{NAME}.speech": ["*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            f"{node} = {NAME}.{node}:main"
            for node in ("greeter", "recognizer", "recorder", "rosbag2_recorder")
        ]
    },
)
