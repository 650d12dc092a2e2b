"""Assembles the `pam-service` command."""

from inspect import cleandoc

import click

from pam_schemas import VERSION
from pam_service.cli.mcp import mcp
from pam_service.cli.offline import COMMANDS
from pam_service.cli.parameters import PROGRAM
from pam_service.cli.serve import api, serve

# The commands in the order of a move, each with the arguments of its example.
STAGES = {
    "Bring": {
        "convert": "chatgpt.zip claude.zip -o mine.zip",
        "merge": "mine.zip newer-export.zip -o mine.zip",
    },
    "Review": {
        "memories": "mine.zip --all",
        "search": "mine.zip --query 'Which herbs grow on balconies?'",
        "filter": "mine.zip --since 2025-01-31 --redact emails,secrets -o chosen.zip",
        "extract": "mine.zip answer.txt -o mine.zip",
        "edit": "mine.zip --add 'Keeps bees.' -o mine.zip",
    },
    "Take": {
        "render": "mine.zip --target claude --max-chars 4000",
        "export": "mine.zip --to markdown -o notes",
        "mcp": "mine.zip --save remembered.zip",
    },
    "Check": {
        "validate": "memory-store.json --strict",
        "inspect": "mine.zip",
        "repair": "memory-store.json -o repaired.json",
        "sign": "mine.zip --key key.pem -o signed.zip",
    },
    "Host": {"serve": "--port 8080", "api": "--port 8080"},
}


class _Stages(click.Group):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        for stage, names in STAGES.items():
            for place, name in enumerate(names):
                purpose = self.commands[name].get_short_help_str(100)
                formatter.write(f"{'' if place else stage:8}{name:10}{purpose}\n")


main = _Stages(
    commands=[*COMMANDS, mcp, serve, api],
    help="Move your chats and memories between AI assistants, as PAM files.",
    epilog="Each command has its own --help. --version shows the version.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(VERSION, prog_name="pam-service")(main)

_EXAMPLES = {name: example for stage in STAGES.values() for name, example in stage.items()}
for _name, _command in [("convert", main), *main.commands.items()]:
    _purpose, _, _rest = cleandoc(_command.help or "").partition("\n\n")
    _command.help = f"{_purpose}\n\n\b\nExample: {PROGRAM} {_name} {_EXAMPLES[_name]}\n\n{_rest}"
