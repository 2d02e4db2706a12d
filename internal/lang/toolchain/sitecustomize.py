# Written by tillgreen for a worktree. Python loads this after every editable install has put its paths in place,
# and it points those that lead into the original tree at the copy. ORIGINAL and COPY are defined above.
import importlib.machinery
import importlib.util
import os
import sys


def moved(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    # What the copy lacks must not be found in the original, since an agent may have removed it.
    return os.path.normpath(COPY + real[len(ORIGINAL) :]) if path and real.startswith(ORIGINAL + os.sep) else path


def load_the_one_this_hides() -> None:
    later = sys.path[sys.path.index(os.path.dirname(__file__)) + 1 :]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


load_the_one_this_hides()
sys.path[:] = [moved(path) for path in sys.path]

# Setuptools and the editables library keep some installs off sys.path, each in a table of its own.
hooks = [module for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
for table in [getattr(hook, "MAPPING", {}) for hook in hooks] + [getattr(finder, "_redirections", {}) for finder in sys.meta_path]:
    for name, path in table.items():
        table[name] = moved(path)
for hook in hooks:
    for paths in getattr(hook, "NAMESPACES", {}).values():
        paths[:] = [moved(path) for path in paths]
