"""Variables out of MATLAB files, with their sizes checked before they are loaded."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fnirs_core.readers.limits import check_values, parsing

if TYPE_CHECKING:
    from fnirs_core.readers.hdf5 import Hdf5

_EXPECTED = "a MATLAB file"
_HDF5, _HEADER_BYTES = b"\x89HDF", 512


def read_matlab(path: Path, names: Sequence[str]) -> dict[str, Any]:
    """Those of `names` that the file has. A struct is a dict, and arrays are squeezed."""
    with path.open("rb") as file:
        head = file.read(_HEADER_BYTES + len(_HDF5))
    if head.startswith(_HDF5) or head[_HEADER_BYTES:] == _HDF5:  # version 7.3
        from fnirs_core.readers.hdf5 import open_hdf5

        with open_hdf5(path, _EXPECTED) as opened:
            return {name: _value(opened, name) for name in names if name in opened.file}
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file, parsing(_EXPECTED):
        check_values(sum(prod(shape) for name, shape, _ in whosmat(file) if name in names))
        return loadmat(file, variable_names=names, simplify_cells=True)


def _value(file: "Hdf5", name: str) -> Any:
    node = file.file[name]
    kind = node.attrs.get("MATLAB_class", b"")
    if "MATLAB_sparse" in node.attrs:
        from scipy.sparse import csc_array

        starts = file.numbers(f"{name}/jc").astype(int)
        shape = (int(node.attrs["MATLAB_sparse"]), len(starts) - 1)
        check_values(prod(shape))
        rows = file.numbers(f"{name}/ir").astype(int)
        return csc_array((file.numbers(f"{name}/data"), rows, starts), shape)
    if members := file.members(name):
        return {member: _value(file, f"{name}/{member}") for member in members}
    if not hasattr(node, "dtype") or node.attrs.get("MATLAB_empty"):
        return np.empty(0)
    if node.dtype.kind == "O" and kind in (b"cell", "cell"):
        return [_value(file, file.file[cell].name) for cell in file.objects(name).ravel()]
    if node.dtype.kind in "OS":
        return file.text(name)
    if kind in (b"char", "char"):
        return "".join(map(chr, file.numbers(name).astype(int).ravel()))
    return file.numbers(name).T.squeeze()  # MATLAB stores its columns first
