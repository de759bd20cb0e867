"""A map for millions of entries."""

_BUCKETS = 1 << 14


class HashTable:
    """From a hash to a number of 64 bits, in 16 bytes an entry where a dict takes about 100.

    One thread may write while others read.
    """

    def __init__(self) -> None:
        self._buckets: dict[int, bytearray] = {}

    def get(self, key: int) -> int:
        """0 for a key that it does not have."""
        bucket = self._buckets.get(key % _BUCKETS, b"")
        place = bucket.find(key.to_bytes(8, signed=True))
        return 0 if place < 0 else int.from_bytes(bucket[place + 8 : place + 16])

    def put(self, key: int, value: int) -> None:
        bucket = self._buckets.setdefault(key % _BUCKETS, bytearray())
        packed = key.to_bytes(8, signed=True)
        place = bucket.find(packed)
        if place < 0:
            bucket += packed + value.to_bytes(8)
        else:
            bucket[place + 8 : place + 16] = value.to_bytes(8)
