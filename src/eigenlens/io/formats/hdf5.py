"""HDF5 files: AnnData's .h5ad, and the .h5 of 10x Genomics."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eigenlens.core.schema import Schema
from eigenlens.errors import InputError, import_extra
from eigenlens.io import limits
from eigenlens.io.formats.single_cell import anndata_layer, open_anndata, open_tenx
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet

if TYPE_CHECKING:
    import h5py


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    with import_extra("h5py", "anndata").File(source.seekable(), "r") as file:
        if "matrix/features/feature_type" in file:
            return _open_tenx(file["matrix"], source.name, options, like)
        if "obs" not in file or "var" not in file:
            raise InputError(
                f"{source.name} is HDF5, but not from AnnData or 10x. "
                "Save it as .h5ad, Parquet or .npy."
            )
        read_element = import_extra("anndata.io", "anndata").read_elem
        obs, var = read_element(file["obs"]), read_element(file["var"])
        layer = anndata_layer(source.name, list(file.get("layers", ())), var, options)
        stored = file.get("X" if layer == "X" else f"layers/{layer}")
        if stored is not None:
            _check_fits(stored, source.name)
            stored = read_element(stored)
        return open_anndata(source.name, stored, obs, var, options, like)


def _open_tenx(group: h5py.Group, origin: str, options: ReadOptions, like: Schema | None) -> Sheet:
    from scipy import sparse

    _check_fits(group, origin)
    parts = tuple(group[key][()] for key in ("data", "indices", "indptr"))
    matrix = sparse.csc_array(parts, tuple(group["shape"][()]))
    genes, types, barcodes = (
        group[key].asstr("utf-8")[()].tolist()
        for key in ("features/name", "features/feature_type", "barcodes")
    )
    return open_tenx(origin, matrix, genes, types, barcodes, options, like)


def _check_fits(stored: h5py.Group | h5py.Dataset, origin: str) -> None:
    arrays = stored.values() if hasattr(stored, "values") else [stored]
    limits.check_fits(sum(getattr(array, "nbytes", 0) for array in arrays), origin)
