"""The MAT-file format of MATLAB 5 to 7.2: arrays, text, cells, structs and sparse matrices.

SciPy's reader crashes the interpreter on some damaged files, which would stop a whole study,
and cannot refuse a huge array inside a struct. Here damage is an ordinary exception.
"""

import struct
import zlib
from collections.abc import Collection, Iterator
from math import prod
from typing import Any

import numpy as np

from fnirs_core.readers.limits import check_bytes, check_values

_HEADER_BYTES, _PEEK_BYTES = 128, 512
_ORDERS = {b"IM": "<", b"MI": ">"}
_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4"], 1))
_TYPES |= {9: "f8", 12: "i8", 13: "u8", 17: "u2", 18: "u4"}
_COMPRESSED, _UTF8 = 15, 16
_CELL, _STRUCT, _CHAR, _SPARSE, _NUMERIC, _OPAQUE = 1, 2, 4, 5, range(6, 16), 17

Element = tuple[int, memoryview]  # its data type, and its bytes


def parse_matlab5(content: bytes, names: Collection[str]) -> dict[str, Any]:
    """Those of `names` that the file has. A struct is a dict, and arrays are squeezed."""
    parser, found = _Parser(_ORDERS[content[_HEADER_BYTES - 2 : _HEADER_BYTES]]), {}
    for kind, body in parser.elements(memoryview(content)[_HEADER_BYTES:]):
        packed = kind == _COMPRESSED
        head = memoryview(zlib.decompressobj().decompress(body, _PEEK_BYTES)) if packed else body
        _, shape, name = parser.heading(parser.elements(head[8:] if packed else head))
        if name not in names:
            continue
        if packed:
            check_values(prod(shape))
            check_bytes(size := 8 + struct.unpack_from(f"{parser.order}I", head, 4)[0])
            # Room for padding, so that the checksum at the end is read too.
            whole = zlib.decompressobj().decompress(body, size + 8)
            _, body = next(parser.elements(memoryview(whole)))
        found[name] = parser.value(body)
    return found


def from_sparse(
    shape: tuple[int, ...], rows: np.ndarray, starts: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """A matrix in full, from its compressed columns."""
    check_values(prod(shape))
    columns = np.searchsorted(starts, np.arange(min(starts[-1], len(rows))), "right") - 1
    matrix = np.zeros(shape)
    matrix[rows[: len(columns)].astype(int), columns] = values[: len(columns)]
    return matrix.squeeze()


class _Parser:
    def __init__(self, order: str) -> None:
        self.order = order
        self._loaded = 0

    def elements(self, view: memoryview) -> Iterator[Element]:
        at = 0
        while at < len(view):
            kind, size = struct.unpack_from(f"{self.order}II", view, at)
            start, padding = at + 8, 0 if kind == _COMPRESSED else -size % 8
            if kind >> 16:  # up to four bytes share their tag
                kind, size, start = kind & 0xFFFF, kind >> 16, at + 4
                padding = 4 - size
            if start + size > len(view) or padding < 0:
                raise ValueError("an element reaches past its container")
            yield kind, view[start : start + size]
            at = start + size + padding

    def heading(self, parts: Iterator[Element]) -> tuple[int, tuple[int, ...], str]:
        """A matrix's class, shape and name."""
        if (kind := int(self._numbers(next(parts))[0]) & 0xFF) == _OPAQUE:
            return kind, (), ""
        shape = tuple(self._numbers(next(parts)).tolist())
        if min(shape) < 0:
            raise ValueError("a negative size")
        return kind, shape, str(next(parts)[1], "latin-1")

    def value(self, body: memoryview) -> Any:
        if not body:
            return np.empty(0)
        kind, shape, _ = self.heading(parts := self.elements(body))
        self._loaded += prod(shape)
        check_values(self._loaded)
        if not prod(shape) or kind not in (_CELL, _STRUCT, _CHAR, _SPARSE, *_NUMERIC):
            return np.empty(0)
        if kind == _CELL:
            return [self.value(cell) for _, cell in parts]
        if kind == _STRUCT:  # of an array of structs, the first
            width, names = int(self._numbers(next(parts))[0]), bytes(next(parts)[1])
            fields = (names[at : at + width].split(b"\0")[0] for at in range(0, len(names), width))
            return {field.decode("latin-1"): self.value(next(parts)[1]) for field in fields}
        if kind == _CHAR:
            text = self._text(next(parts))
            rows = [text[row :: shape[0]].rstrip() for row in range(min(shape[0], len(text)))]
            return rows[0] if len(rows) == 1 else rows
        if kind == _SPARSE:
            return from_sparse(shape, *map(self._numbers, parts))
        return self._numbers(next(parts)).astype(float).reshape(shape, order="F").squeeze()

    def _numbers(self, element: Element) -> np.ndarray:
        return np.frombuffer(element[1], self.order + _TYPES[element[0]])

    def _text(self, element: Element) -> str:
        if element[0] == _UTF8:
            return str(element[1], "utf-8", "replace")
        return "".join(map(chr, self._numbers(element).tolist()))
