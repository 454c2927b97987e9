"""Reading whichever kind of rule a file holds."""

import io

from asymptotic.core import file_kinds
from asymptotic.core.errors import InputError
from asymptotic.core.records import check_size
from asymptotic.data.sources import Tabular, is_frame, opened
from asymptotic.one_armed.design_file import parse_design
from asymptotic.one_armed.result import Design
from asymptotic.one_armed.table import StoppingTable
from asymptotic.one_armed.table_reading import parse_table
from asymptotic.traffic.plan import Plan
from asymptotic.traffic.plan_file import parse_plan

_SNIFFED_BYTES = 64  # enough to see whether a file opens with a brace
_MARKS_AND_SPACE = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"  # byte order marks, padding and blanks


def read_rule(path: Tabular) -> Design | StoppingTable | Plan:
    """A saved design, a stopping table or a saved plan."""
    with opened(path) as source:
        if is_frame(path):
            return parse_table(source)
        start = source.content.read(_SNIFFED_BYTES).lstrip(_MARKS_AND_SPACE)
        if start.startswith(file_kinds.SHARE_TABLE_CORNER.encode()):
            raise InputError(
                f"{source.name} is a plan's table of shares, which lacks its inputs; give the "
                "plan itself, as saved in JSON"
            )
        if not (start.startswith(b"{") or source.name.lower().endswith(".json")):
            source.content.seek(0)
            return parse_table(source)
        check_size(source.name, source.content.seek(0, io.SEEK_END))
        source.content.seek(0)
        data = source.content.read()
    parse = parse_plan if file_kinds.kind_of_json(data) == file_kinds.PLAN else parse_design
    return parse(data, source.name)
