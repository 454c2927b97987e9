import json

import numpy as np
import pytest

from asymptotic.io import json_text


@pytest.mark.parametrize("count", [0, 1, 3, 4, 7])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_the_pieces_make_up_the_usual_text(monkeypatch, count, sort_keys):
    monkeypatch.setattr(json_text, "_ROWS_A_PIECE", 3)
    first, second = np.arange(count), -(np.arange(count) ** 2)

    def record(rows):
        others = {"é": None, "empty": {}, "none": [], "nested": [[{"z": 1.5, "a": "x"}]]}
        return {"table": rows, "mixture": [{"weight": 0.1, "table": rows}, {}], **others}

    found = "".join(json_text.pieces(record(json_text.Pairs(first, second)), sort_keys))
    assert found == json.dumps(record(np.c_[first, second].tolist()), sort_keys=sort_keys)


@pytest.mark.parametrize(
    ("text", "uncut"),
    [
        ('{"table": [[0, -1], [20, 3]], "more": [{"table": [[5, 6]]}, {"table": []}]}', 2),
        ('{"prior": [[1, 2]], "note": "\\"table\\": [[1, 2]]", "table": [[3, 4]]}', 1),
        ('{"table": [[1,2]]}', 0),
        ('{"table": [[1, 2], [3, 4.0]]}', 0),
        ('{"table": [[1, -0]]}', 0),
        ('{"table": [[1, 2, 3]]}', 0),
        ('{"table": [[1, 99999999999999999999]]}', 0),
        ('{"a": NaN, "table": [[1, 2]]}', 0),
        ('{"table": [[1, 2]], "a": -Infinity}', 0),
    ],
)
def test_reading_around_the_rows_gives_the_usual_values(text, uncut):
    tables = []

    def as_list(rows):
        tables.append(np.asarray(rows).tolist())
        assert "".join(json_text.pieces(rows)) == json.dumps(tables[-1])
        return tables[-1]

    found = json.dumps(json_text.loads(text.encode(), "table"), default=as_list)
    assert (found, len(tables)) == (json.dumps(json.loads(text)), uncut)


def test_damage_after_the_rows_is_reported_at_its_place_in_the_file():
    text = b'{"table": [[1, 2], [3, 4]], "a": ?}'
    with pytest.raises(json.JSONDecodeError) as caught:
        json_text.loads(text, "table")
    assert caught.value.pos == text.index(b"?")
