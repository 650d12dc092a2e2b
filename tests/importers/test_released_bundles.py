"""A bundle of the last release merges with the same export as it is converted now.

`stored/` has what commit e7e7c61 wrote for each case that is read differently since.
"""

from pathlib import Path

import pytest

from tests.support.conversion import Converted, case_files, convert, text_of, unzipped
from tests.support.moving import STORE, merge

STORED = {path.stem: path for path in sorted(Path(__file__).with_name("stored").glob("*.zip"))}


def reading(result):
    return {m["id"]: (m["role"], m.get("parent_id"), text_of(m)) for m in result.messages}


@pytest.mark.parametrize("name", STORED)
def test_the_released_ids_remain(name):
    released, now = Converted(None, unzipped(STORED[name].read_bytes())), convert(case_files(name))

    assert [chat["id"] for chat in released.conversations] == [c["id"] for c in now.conversations]
    assert reading(released).keys() <= reading(now).keys()


@pytest.mark.parametrize("date", ["2020-01-01T00:00:00Z", "2090-01-01T00:00:00Z"])
@pytest.mark.parametrize("name", STORED)
def test_the_new_reading_wins_whichever_bundle_is_newer(name, date):
    released, now = unzipped(STORED[name].read_bytes()), convert(case_files(name))
    released[STORE] = Converted(None, released).store | {"export_date": date}

    merged = merge(released, now.files)

    assert reading(merged) == reading(now)
    assert reading(merge(merged.files, released)) == reading(now)
