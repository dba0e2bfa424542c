"""`python __main__.py TASK` loads this folder under a name that no project uses, and works."""

import importlib.machinery
import marshal
import os
import sys

_PACKAGE = "_harness_worker"


def _main() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [each for each in sys.path if os.path.realpath(each) != os.path.realpath(here)]
    with open(sys.argv.pop(), "rb") as file:
        task = marshal.load(file)
    package = sys.modules[_PACKAGE] = type(sys)(_PACKAGE)
    package.__path__ = [here]
    before = sys.pycache_prefix, sys.dont_write_bytecode  # As `_Loader` does, in imports.py.
    sys.pycache_prefix, sys.dont_write_bytecode = task["bytecode"], False
    serve = importlib.import_module(f"{_PACKAGE}.serve")
    sys.pycache_prefix, sys.dont_write_bytecode = before
    serve.main(task)


if __name__ == "__main__":
    _main()
