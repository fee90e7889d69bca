"""What the command and the node may be told about the console."""

from pathlib import Path

from pydantic import Field

from face3d.config.settings import Settings


class ConsoleSettings(Settings):
    port: int = Field(8330, ge=0, le=65535, description="Where it listens; 0 takes a free port.")
    lan: bool = Field(False, description="Open it to the network, over HTTPS.")
    recordings: Path = Field(Path(), description="The folder of bags and labels for Review.")
