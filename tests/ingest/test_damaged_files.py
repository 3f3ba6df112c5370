from itertools import islice

import pytest

from benchmarks.fuzz import TARGETS, Target, trials


@pytest.mark.parametrize("name", TARGETS)
def test_a_damaged_file_is_read_or_refused(name, tmp_path):
    assert set(islice(trials(TARGETS[name], 0, tmp_path), 200)) == {None}


def test_the_fuzzer_notices_a_crash(tmp_path):
    careless = Target(lambda: [("n.txt", b"12")], lambda path: int(path.read_bytes()))
    assert any(islice(trials(careless, 0, tmp_path), 50))
