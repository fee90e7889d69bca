"""The console node: the web server, with the recogniser's topics and services behind it."""

import sys

from pydantic import Field

from face3d.console.extra import require_extra
from face3d.console.settings import ConsoleSettings
from face3d_common.node import Face3dNode, run
from face3d_console.robot import RosRobot


class NodeSettings(ConsoleSettings):
    announce: bool = Field(
        False, description="Print the address with its key. Launch would copy that to its log."
    )


class ConsoleNode(Face3dNode):
    def __init__(self) -> None:
        super().__init__("console")
        settings, config = self.parameters.read(NodeSettings), self.parameters.read_config()
        require_extra()
        from face3d.console.address import invitation
        from face3d.console.server import open_console

        self._console = self.cleanup.enter_context(open_console(config, settings, RosRobot(self)))
        running = self._console.running
        if settings.announce:
            print(invitation(running), flush=True)
        else:
            self.get_logger().info(f"on port {running.port}; `face3d console` prints its address")

    def start(self) -> None:
        self.start_thread(self._console.serve)
        self.start_thread(self._stop_with_the_node)

    def _stop_with_the_node(self) -> None:
        self.stopping.wait()
        self._console.stop()


def main() -> int:
    return run(ConsoleNode)


if __name__ == "__main__":
    sys.exit(main())
