import zlib
from itertools import pairwise

import pytest

from pam_core.sources.deflated import RAW_DEFLATE, Deflater, deflate

TEXT = b'{"content": "Keeps bees."},' * 200


@pytest.mark.parametrize("compress", [True, False])
@pytest.mark.parametrize("size", [0, 3, 4, 5, len(TEXT)])
def test_a_file_of_any_size_inflates_to_itself(size, compress):
    deflater, data = Deflater(), TEXT[:size]

    packed = b"".join(deflater.pack([data[:1], b"", data[1:]], compress=compress))

    assert zlib.decompress(packed, RAW_DEFLATE) == data
    assert (deflater.size, deflater.crc) == (size, zlib.crc32(data))


@pytest.mark.parametrize("cuts", [[], [1], [0, 1, 2, 3]])
def test_the_first_bytes_are_flushed_apart_so_that_the_rest_is_repeatable(cuts):
    packed = deflate(TEXT[start:end] for start, end in pairwise([0, *cuts, None])).data

    first_block, flush, _ = packed.partition(b"\0\0\xff\xff")

    assert zlib.decompressobj(RAW_DEFLATE).decompress(first_block + flush) == TEXT[:4]
