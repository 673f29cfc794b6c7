"""The command line. Each command is a module with `configure`, `run` and `show`.

One that can finish with part of its work undone also has `failed`.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from flywill.errors import FlywillError, suggest

COMMANDS = {
    "demo": "train briefly, put the fly on the ball and write a report",
    "train": "train a fly; run it again to resume",
    "status": "show how far a run has come",
    "assay": "record tethered-ball rollouts and count their turns",
    "success": "count how often a policy finds the odour source",
    "turns": "count the turns in a real fly's recording",
    "flies": "extract real flies, to compare with",
    "report": "compare runs and real flies on one HTML page",
    "watch": "film the fly, with its eyes' view beside it",
    "drives": "list the drives",
    "sweep": "train, assay and compare many drives and seeds",
    "physion": "score physics scenes, and compare the scores with people's interest",
}
_PURPOSE = "Train simulated flies on intrinsic drives and compare them with real flies."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FlywillError(f"{message}; see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        words = sys.argv[1:] if arguments is None else list(arguments)
        return _choose("flywill", _PURPOSE, COMMANDS, words)
    except FlywillError as error:
        print("flywill:", *str(error).splitlines(), file=sys.stderr)
        return 2
    except OSError as error:
        print(f"flywill: {error}; put that right and run the command again", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("flywill: interrupted; run the same command again to go on", file=sys.stderr)
        return 130


def _choose(program: str, purpose: str, commands: dict[str, str], arguments: list[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help", "help"):
        print(f"usage: {program} COMMAND [options]\n\n{purpose}\n")
        print(*(f"  {command:10}{summary}" for command, summary in commands.items()), sep="\n")
        print(f"\n`{program} COMMAND --help` lists its options; `--version` shows the version.")
        return 0
    if name == "--version":
        print("flywill", import_module("importlib.metadata").version("flywill"))
        return 0
    if name not in commands:
        raise FlywillError(f"unknown command {name}: {suggest(name, commands)}")
    program = f"{program} {name}"
    command = import_module(".".join([__name__, *program.split()[1:]]))
    if hasattr(command, "COMMANDS"):
        return _choose(program, command.__doc__ or "", command.COMMANDS, rest)
    return _run(program, command, rest)


def _run(program: str, command: ModuleType, arguments: list[str]) -> int:
    parser = _Parser(program, description=command.__doc__, allow_abbrev=False)
    command.configure(parser)
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        flag = unknown[0].partition("=")[0]
        if not flag.startswith("-"):
            parser.error(f"unexpected argument {flag}")
        raise FlywillError(f"unknown option {flag}: {suggest(flag, parser._option_string_actions)}")
    values = vars(options)
    as_json = values.pop("json")
    result = command.run(values)
    print(json.dumps(result, indent=2) if as_json else command.show(result))
    return int(hasattr(command, "failed") and command.failed(result))
