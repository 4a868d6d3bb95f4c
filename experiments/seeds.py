"""Seeds for chains that share their data, and must not share their random numbers."""

import zlib


def chain_seed(seed: int, *labels: object) -> int:
    return seed << 32 | zlib.crc32(repr(labels).encode())
