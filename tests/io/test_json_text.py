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
