from pathlib import Path

from agent.sdk import Input


class Inbox(Input):
    scheme = "inbox"
    options = ("account",)

    def read(self, position):
        number = (position or 0) + 1
        while (file := Path(self.address.location, f"{number}.msg")).exists():
            yield file.read_bytes(), number
            number += 1
