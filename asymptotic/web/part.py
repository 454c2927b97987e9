"""A part of the page is its fields and one function from the filled-in form to a solution.

That function runs in a worker (`workers.py`), in a folder of its own that holds the uploads.
"""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from asymptotic.answers import html
from asymptotic.answers.answer import Answer
from asymptotic.core.types import Progress
from asymptotic.web.fields import Field, Form

SAVED, TABLE, REPORT = "Saved file", "Table", "Report"
PLAN, DESIGN, FOLLOW = "Plan an A/B test", "Design a rule", "Follow a test"
# What the page has in place of the options and commands that answers speak of.
_ELSEWHERE = {"out": SAVED, "table": TABLE, "split": PLAN, "design": DESIGN, "monitor": FOLLOW}


@dataclass(frozen=True)
class Solution:
    answer: Answer
    command: Sequence[str]  # the words after `asymptotic`
    python: Sequence[str]  # the lines after `import asymptotic`
    files: Mapping[str, str]  # to download: each label's file, in the working folder
    notice: str = ""  # to read before the answer


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes


@dataclass(frozen=True)
class Shown:
    """A solution as the page shows it. The first three are HTML."""

    lead: str
    figures: str
    blocks: str
    command: str
    python: str
    downloads: Mapping[str, Download]
    notice: str


@dataclass(frozen=True)
class Part:
    key: str
    title: str
    question: str
    action: str  # on its button
    fields: tuple[Field, ...]
    solve: Callable[[Form, Progress], Solution]
    synonyms: Mapping[str, str] = field(default_factory=dict)  # labels of arguments with no field

    @property
    def names(self) -> dict[str, str]:
        """What the page calls each argument."""
        labels = _ELSEWHERE | {x.name: x.label for x in self.fields} | dict(self.synonyms)
        return {name: f"“{label}”" for name, label in labels.items()}

    def example(self) -> Form:
        return Form(self.fields, {x.name: x.example for x in self.fields})

    def show(self, form: Form, progress: Progress) -> Shown:
        solution = self.solve(form, progress)
        progress(1, "drawing")
        answer, command = solution.answer, shlex.join(["asymptotic", *solution.command])
        names = {name: escape(label) for name, label in self.names.items()}
        files = {label: Download(x, Path(x).read_bytes()) for label, x in solution.files.items()}
        report = Download("report.html", html.report(answer, command, names).encode())
        return Shown(
            lead=html.blocks(answer.opening, names),
            figures="".join(html.figures(answer)),
            blocks=html.blocks(answer.body(), names),
            command=command,
            python="\n".join(["import asymptotic", "", *solution.python]),
            downloads={**files, REPORT: report},
            notice=solution.notice,
        )


def call(function: str, /, *code: str, **arguments: Any) -> str:
    """The Python that calls one of the package's functions."""
    listed = [*code, *(f"{name}={value!r}" for name, value in arguments.items())]
    return f"asymptotic.{function}({', '.join(listed)})"


def made_by(key: str) -> str:
    """The name under which a part that takes files finds what another last saved."""
    return f"last-{key}.json"


def unused(name: str, folder: Path = Path()) -> str:
    """That name, or one like it if the folder has such a file already."""
    return unused(f"other-{name}", folder) if (folder / name).exists() else name
