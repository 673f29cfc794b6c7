"""The command line. Each command is a module with `configure`, `run` and `show`."""

import argparse
import json
import sys
from collections.abc import Sequence
from importlib import import_module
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
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise FlywillError(f"{message}; see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _dispatch(sys.argv[1:] if arguments is None else list(arguments))
    except FlywillError as error:
        print("flywill:", *str(error).splitlines(), file=sys.stderr)
        return 2
    except OSError as error:
        print(f"flywill: {error}; put that right and run the command again", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("flywill: interrupted; run the same command again to go on", file=sys.stderr)
        return 130
    return 0


def _dispatch(arguments: list[str]) -> None:
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help"):
        print("usage: flywill COMMAND [options]\n")
        print("Train simulated flies on intrinsic drives and compare them with real flies.\n")
        print(*(f"  {command:9}{purpose}" for command, purpose in COMMANDS.items()), sep="\n")
        print(
            "\n`flywill COMMAND --help` lists a command's options; `--version` shows the version."
        )
    elif name == "--version":
        print("flywill", import_module("importlib.metadata").version("flywill"))
    elif name not in COMMANDS:
        raise FlywillError(f"unknown command {name}: {suggest(name, COMMANDS)}")
    else:
        command = import_module(f"flywill.cli.{name}")
        parser = _Parser(f"flywill {name}", description=command.__doc__, allow_abbrev=False)
        command.configure(parser)
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
        options, unknown = parser.parse_known_args(rest)
        if unknown:
            flag = unknown[0].partition("=")[0]
            if not flag.startswith("-"):
                parser.error(f"unexpected argument {flag}")
            raise FlywillError(
                f"unknown option {flag}: {suggest(flag, parser._option_string_actions)}"
            )
        values = vars(options)
        as_json = values.pop("json")
        result = command.run(values)
        print(json.dumps(result, indent=2) if as_json else command.show(result))
