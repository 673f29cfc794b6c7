"""Score physics scenes with intrinsic rewards, and compare the scores with people's interest."""

from argparse import SUPPRESS, ArgumentParser

COMMANDS = {
    "demo": "go from generated trials to a report, at a small size",
    "generate": "simulate trials of the eight scenarios, in Physion's schema",
    "convert": "pack trials into particles, from folders or archives",
    "train": "train three world models and RND's predictor",
    "score": "score the test stimuli with every reward function",
    "study": "write a page on which people rate videos",
    "compare": "report on the scores, and on how they predict ratings",
}


def add_set_and_model(parser: ArgumentParser, model_help: str) -> None:
    parser.add_argument("folder", metavar="SET", help="A folder made by `flywill physion convert`.")
    parser.add_argument("--model", metavar="NAME", default=SUPPRESS, help=model_help)
