"""A pytest plugin that writes each test's result to a file beside it. tillgreen_roll.py gives it HERE, their folder."""

import io
import json
import os
import tempfile

MAX_MESSAGE = 20000
ONLY_LISTS = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test", "cacheshow")


def pytest_configure(config):
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if HERE not in paths or hasattr(config, "workerinput") or any(config.getoption(name, False) for name in ONLY_LISTS):
        return
    # The tests get the environment that they would have without this plugin. So a pytest that they start writes no roll.
    config.add_cleanup(lambda: set_path(paths))
    set_path([path for path in paths if path != HERE])
    config.pluginmanager.register(Roll(config))


def set_path(paths):
    if paths:
        os.environ["PYTHONPATH"] = os.pathsep.join(paths)
    else:
        os.environ.pop("PYTHONPATH", None)


class Roll(object):
    def __init__(self, config):
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.start = str(config.invocation_params.dir) if hasattr(config, "invocation_params") else os.getcwd()
        self.running = {}
        # Tests may replace json.dumps while their results are reported.
        self.encode = json.JSONEncoder().encode
        self.file = None

    def safely(self, step, *arguments):
        """Runs a step. If it fails, the roll is made unreadable, so that pytest goes on and its text is used."""
        if self.file is None:
            return
        try:
            step(*arguments)
        except Exception:
            file = self.file
            self.file = None
            try:
                file.truncate(0)
                file.close()
            except Exception:
                pass

    def write(self, entry):
        self.file.write((self.encode(entry) + "\n").encode("ascii"))

    def pytest_sessionstart(self):
        try:
            descriptor, _ = tempfile.mkstemp(".roll", "pytest-", HERE)
        except EnvironmentError:
            return
        self.file = io.open(descriptor, "wb", buffering=0)
        self.safely(self.write, {"runner": "pytest"})

    def pytest_collectreport(self, report):
        self.safely(self.collected, report)

    def pytest_runtest_logreport(self, report):
        self.safely(self.reported, report)

    def pytest_sessionfinish(self):
        self.safely(self.finish)
        self.file = None

    def collected(self, report):
        if report.failed:
            self.write({"status": "fail", "unlisted": True, "message": report.longreprtext[-MAX_MESSAGE:]})
        elif report.skipped:
            self.write({"status": "skip", "unlisted": True})

    def reported(self, report):
        nodeid = "%s" % (report.nodeid,)
        if nodeid not in self.running:
            self.running[nodeid] = {"name": self.name(nodeid)}
        test = self.running[nodeid]
        is_subtest = hasattr(report, "context")
        if report.failed:
            test["status"] = "fail"
            test.setdefault("message", report.longreprtext[-MAX_MESSAGE:])
        elif report.skipped and not is_subtest:
            test.setdefault("status", "skip")
        elif report.passed and report.when == "call" and not is_subtest:
            test.setdefault("status", "pass")
        if report.when == "teardown":
            self.write(self.running.pop(nodeid))

    def name(self, nodeid):
        """pytest prints an id with its file's path from the folder in which it was started."""
        if self.start == self.root:
            return nodeid
        file, separator, rest = nodeid.partition("::")
        return os.path.relpath(os.path.join(self.root, file), self.start) + separator + rest

    def finish(self):
        # A test whose worker crashed has no teardown.
        for test in self.running.values():
            self.write(test)
        self.write({"ended": True})
        self.file.close()
