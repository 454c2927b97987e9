"""Answers as plain text, for a terminal or a text file."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise

from asymptotic.answers.answer import (
    Answer,
    Block,
    Bullets,
    Display,
    Heading,
    Paragraph,
    Summary,
    Text,
    spell,
)
from asymptotic.core.text import table

_WIDTH = 80
_INDENT = "  "


def render(answer: Answer, names: Mapping[str, str], verbose: bool = False) -> str:
    """With a front end's `names` for the arguments."""
    blocks = [*answer.opening, *answer.body(verbose)]
    if answer.details and not verbose:
        blocks.append(Summary(("Add `verbose` for the details.",)))
    return render_blocks([block for block in blocks if block != Paragraph(())], names)


def render_blocks(
    blocks: Sequence[Block], names: Mapping[str, str], table_style: str = "simple"
) -> str:
    """With the table style "pipe", the tables are those of Markdown."""
    parts = [_block(blocks[0], names, table_style)]
    for before, block in pairwise(blocks):
        runs_on = {type(before), type(block)} == {Paragraph, Display}
        parts += ["\n" if runs_on else "\n\n", _block(block, names, table_style)]
    return "".join(parts)


def _block(block: Block, names: Mapping[str, str], table_style: str) -> str:
    def wrapped(text: Text) -> str:
        words = spell(text, names)
        return textwrap.fill(words, _WIDTH, break_on_hyphens=False, break_long_words=False)

    if isinstance(block, Summary):
        return "\n".join(spell(line, names) for line in block.lines)
    if isinstance(block, Heading):
        return wrapped(block.text)
    if isinstance(block, Paragraph):
        return "\n".join(map(wrapped, block.sentences))
    if isinstance(block, Bullets):
        return "\n".join(f"- {spell(item, names)}" for item in block.items)
    if isinstance(block, Display):
        return "\n".join(_INDENT + line for line in block.lines)
    lines = [wrapped(block.caption), ""] if block.caption else []
    lines.append(table(block.rows, block.headers, table_style))
    if block.more:
        lines.append(f"{_INDENT}… {spell(block.more, names)}")
    if block.note:
        lines.append(wrapped(block.note))
    return "\n".join(lines)
