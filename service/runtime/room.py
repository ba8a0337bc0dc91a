"""The memory that a worker gives to bodies that wait for an answer, or to replies that wait for a reader."""

from collections.abc import Hashable

MAX_HOLDERS = 4096


class Room:
    """Only the event loop changes a room. Any thread may ask it a question."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._held = 0
        self._shares: dict[Hashable, int] = {}

    def fits(self, size: int, holder: Hashable = None) -> bool:
        """Nothing may take over half of what is free, so large transfers that stall leave room for smaller ones.

        What is too large for that rule goes in once the room is three quarters empty.
        """
        if holder not in self._shares and len(self._shares) >= MAX_HOLDERS:
            return False
        free = self._capacity - self._held + self._shares.get(holder, 0)
        return free >= min(2 * size, 0.75 * self._capacity)

    def hold(self, size: int, holder: Hashable) -> None:
        """Record all that `holder` now holds."""
        self._held += size - self._shares.get(holder, 0)
        self._shares[holder] = size

    def release(self, holder: Hashable) -> None:
        self._held -= self._shares.pop(holder, 0)

    def is_crowded(self) -> bool:
        return self._held > 0.75 * self._capacity or len(self._shares) > 0.75 * MAX_HOLDERS
