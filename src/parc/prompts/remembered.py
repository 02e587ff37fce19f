"""What has been worked out about pool rows, which every test set and every block of queries retrieves again."""

from collections.abc import Callable, Hashable, Sequence

MOST = 100_000  # values, after which it starts afresh


class Remembered[K: Hashable, V]:
    def __init__(self) -> None:
        self._values: dict[K, V] = {}

    def get(self, keys: Sequence[K], compute: Callable[[list[K]], Sequence[V]]) -> list[V]:
        """`compute` is given all the new keys at once."""
        if len(self._values) > MOST:
            self._values.clear()
        new = [key for key in dict.fromkeys(keys) if key not in self._values]
        if new:
            self._values.update(zip(new, compute(new), strict=True))
        return [self._values[key] for key in keys]
