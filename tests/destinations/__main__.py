"""Has the real programs read our exports. They are too heavy for CI: `./run destinations`."""

from pathlib import Path

import click

from tests.destinations import chatgpt_readers, mem0, open_webui


@click.command()
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(__file__).parents[2] / ".destinations",
    help="Where the programs are installed and kept.  [default: .destinations]",
)
def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    chatgpt_readers.check(folder.resolve())
    mem0.check(folder.resolve())
    open_webui.check(folder.resolve())


main()
