"""The `pam-service` command."""

from inspect import cleandoc

import click

from pam_schemas import VERSION
from pam_service.cli.mcp import mcp
from pam_service.cli.offline import COMMANDS
from pam_service.cli.parameters import PROGRAM
from pam_service.cli.serve import api, serve

# The commands in the order of a move, each with the arguments of its example.
STAGES = {
    "1. Bring your exports": {
        "convert": "chatgpt.zip claude.zip -o mine.zip",
        "merge": "mine.zip newer-export.zip -o mine.zip",
    },
    "2. Review and correct": {
        "memories": "mine.zip --all",
        "search": "mine.zip --query 'Which herbs grow on balconies?'",
        "extract": "mine.zip answer.txt -o mine.zip",
        "edit": "mine.zip --add 'Keeps bees.' -o mine.zip",
        "filter": "mine.zip --since 2025-01-31 --redact emails,secrets -o chosen.zip",
    },
    "3. Take them to the next tool": {
        "render": "mine.zip --target claude --max-chars 4000",
        "export": "mine.zip --to markdown -o notes",
        "mcp": "mine.zip --save remembered.zip",
    },
    "Check PAM files": {
        "validate": "memory-store.json --strict",
        "inspect": "mine.zip",
        "repair": "memory-store.json -o repaired.json",
        "sign": "mine.zip --key key.pem -o signed.zip",
    },
    "Run the web page and the HTTP API": {"serve": "--port 8080", "api": "--port 8080"},
}


class _Stages(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        purposes = {
            name: command.get_short_help_str(100) for name, command in self.commands.items()
        }
        for stage, names in STAGES.items():
            with formatter.section(stage):
                formatter.write_dl([(name.ljust(8), purposes[name]) for name in names])


main = _Stages(
    commands=[*COMMANDS, mcp, serve, api],
    help="Move your chats and memories between AI assistants, as PAM files.",
    epilog="The exit code is 0 for a valid result, 1 for an invalid one, and 2 for a failure.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(VERSION, prog_name="pam-service")(main)

_EXAMPLES = {name: example for stage in STAGES.values() for name, example in stage.items()}
for _name, _command in [("convert", main), *main.commands.items()]:
    _purpose, _, _rest = cleandoc(_command.help or "").partition("\n\n")
    _command.help = f"{_purpose}\n\n\b\nExample: {PROGRAM} {_name} {_EXAMPLES[_name]}\n\n{_rest}"
