"""Fitted models that are nothing but arrays. They open with no learning library, so at once."""

import io
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FILE_NAME = "model.parquet"


def write_arrays(arrays: Mapping[str, np.ndarray]) -> bytes:
    """A Parquet table with one row per array: `name`, `type`, `shape` and flat `values`."""
    table = pa.table(
        {
            "name": list(arrays),
            "type": [array.dtype.name for array in arrays.values()],
            "shape": pa.array([array.shape for array in arrays.values()], pa.list_(pa.int64())),
            "values": [array.ravel().astype(np.float64) for array in arrays.values()],
        }
    )
    buffer = io.BytesIO()
    pq.write_table(table, buffer)
    return buffer.getvalue()


def read_arrays(data: bytes) -> dict[str, np.ndarray]:
    table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    return {
        name.as_py(): values.values.to_numpy().astype(kind.as_py()).reshape(shape.as_py())
        for name, kind, shape, values in zip(*table.columns, strict=True)
    }


class StoredAsArrays:
    """Gives `save` to a dataclass whose fields are all arrays."""

    def save(self) -> dict[str, bytes]:
        return {FILE_NAME: write_arrays(vars(self))}
