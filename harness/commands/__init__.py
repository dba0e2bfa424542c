"""One folder for each command, and the list of them.

A folder's `cli.py` has `configure(parser)`, `execute(args)` and `EXAMPLES`, and its docstring is
the help. It imports nothing heavy until `execute`. Its `api.py` has the Python call of that name.
"""

COMMANDS = {
    "run": "measure the variants of a spec, or bare commands, and decide",
    "resume": "finish an interrupted experiment, or add replications",
    "compare": "decide from stored runs, or from other tools' files",
    "explain": "say which functions account for a change",
    "describe": "summaries, intervals and checks, one sample at a time",
    "plan": "how many runs it takes, from a pilot or typed figures",
    "score": "error rates, confusion matrices and ROC curves",
    "calibrate": "find out what this machine can resolve",
    "history": "trends and change points over many nights",
    "bisect": "find the commit that brought a slowdown",
    "init": "write a commented starter spec",
    "schema": "print the spec's JSON Schema",
    "completion": "print a shell completion script",
}
