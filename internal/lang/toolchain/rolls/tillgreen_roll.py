"""The entry point of pytest_plugin.py. It loads that under a name in angle brackets, which coverage.py does not measure."""

import os

HERE = os.path.dirname(os.path.abspath(__file__))

with open(os.path.join(HERE, "pytest_plugin.py")) as source:
    plugin = {"__name__": __name__, "HERE": HERE}
    exec(compile(source.read(), "<tillgreen>", "exec"), plugin)

pytest_configure = plugin["pytest_configure"]
