from collections.abc import Iterable, Sequence
from os import PathLike
from typing import ClassVar, Literal, Protocol, Self, SupportsIndex, TypeAlias, TypedDict, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["Filter", "FullError", "__version__", "size"]
__version__: str

class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

_Key: TypeAlias = SupportsIndex | str | bytes | bytearray | memoryview
_Keys: TypeAlias = Iterable[_Key | None] | _ArrowArray | _ArrowStream
_KeyTypeName: TypeAlias = Literal["text", "int", "int32"]
_KeyType: TypeAlias = type[int | str | bytes] | _KeyTypeName

class _Info(TypedDict):
    kind: str
    key_type: _KeyTypeName
    variant: str | None
    bits: int
    hashes: int | None
    capacity: int
    keys: int | None
    predicted_fp: float
    overfull: bool
    seed: int

class _SizeRow(TypedDict):
    kind: str
    keys: int
    bits: int
    bits_per_key: float
    hashes: int | None
    predicted_fp: float

class _SkippedKind(TypedDict):
    kind: str
    reason: str

class _SizeReport(TypedDict):
    recommended: str
    reason: str
    rows: list[_SizeRow]
    skipped: list[_SkippedKind]

class FullError(Exception):
    inserted: int

@final
class Filter:
    __hash__: ClassVar[None]  # type: ignore[assignment]
    note: str
    allow_overfill: bool

    def __new__(
        cls,
        capacity: SupportsIndex,
        fp: float | None = None,
        *,
        key_type: _KeyType | None = None,
        kind: str | None = None,
        seed: int = 0,
        bits: SupportsIndex | None = None,
        hashes: int | None = None,
        format: str = "maybeset",
        variant: str | None = None,
        allow_overfill: bool = False,
    ) -> Self: ...
    @staticmethod
    def from_keys(
        keys: _Keys,
        fp: float | None = None,
        *,
        capacity: SupportsIndex | None = None,
        key_type: _KeyType | None = None,
        kind: str | None = None,
        seed: int = 0,
        format: str = "maybeset",
        variant: str | None = None,
        allow_overfill: bool = False,
    ) -> Filter: ...
    @staticmethod
    def load(
        path: str | PathLike[str],
        format: str = "maybeset",
        key_type: _KeyType | None = None,
        *,
        allow_overfill: bool = False,
    ) -> Filter: ...
    @classmethod
    def from_bytes(
        cls,
        data: bytes | bytearray,
        format: str = "maybeset",
        key_type: _KeyType | None = None,
        *,
        allow_overfill: bool = False,
    ) -> Self: ...
    def save(self, path: str | PathLike[str]) -> None: ...
    def to_bytes(self) -> bytes: ...
    def add(self, key: _Key, /) -> bool: ...
    def update(self, keys: _Keys, /) -> None: ...
    def contains_many(self, keys: _Keys, /) -> NDArray[np.bool_]: ...
    def remove(self, key: _Key, /) -> None: ...
    def clear(self) -> None: ...
    def copy(self) -> Self: ...
    def info(self) -> _Info: ...
    @property
    def kind(self) -> str: ...
    @property
    def format(self) -> str: ...
    @property
    def key_type(self) -> _KeyTypeName: ...
    def __contains__(self, key: _Key | None, /) -> bool: ...
    def __or__(self, other: Filter, /) -> Self: ...
    def __and__(self, other: Filter, /) -> Self: ...
    def __ror__(self, other: Filter, /) -> Self: ...
    def __rand__(self, other: Filter, /) -> Self: ...
    def __ior__(self, other: Filter, /) -> Self: ...
    def __iand__(self, other: Filter, /) -> Self: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __copy__(self) -> Self: ...
    def __deepcopy__(self, memo: object, /) -> Self: ...

def size(
    keys: SupportsIndex | None = None,
    fp: float | None = None,
    *,
    bits: SupportsIndex | None = None,
    hashes: int | None = None,
    kinds: Sequence[str] | None = None,
    needs: Sequence[str] | None = None,
    fixed_set: bool = False,
) -> _SizeReport: ...
