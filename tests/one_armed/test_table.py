"""Stopping tables."""

import numpy as np
import pandas as pd

from asymptotic import StoppingTable


def test_a_data_frame_carries_its_direction():
    frame = pd.DataFrame({"max_events": [2], "trials": [10]})
    assert StoppingTable(frame) == StoppingTable([[10, 2]], lower_is_better=True)


def test_a_table_of_events_lists_every_look_until_it_always_stops():
    looks = np.array([0, 2, 4, 6, 8, 10])
    table = StoppingTable.from_needed(looks, np.array([0, 0, 1, 1, 9, 9]))
    assert table.tolist() == [[4, 1], [8, 9]]
    assert table.counting_events(looks).tolist() == [[4, 3], [6, 5], [8, -1]]
