"""AnnData and 10x Genomics, from files and from memory."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal
from scipy import sparse

from eigenlens.errors import InputError
from eigenlens.io import read, read_table

COUNTS = np.random.default_rng(0).poisson([2, 2, 2, 2, 800, 800], (8, 6))
NAMES = ["CD4", "CD14", "ACTB", "MALAT1", "CD4", "CD14"]
TYPES = ["Gene Expression"] * 4 + ["Antibody Capture"] * 2
CELLS = [f"AAAC{i}-1" for i in range(8)]


def as_folder(saved):
    saved("".join(f"E{i}\t{NAMES[i]}\t{TYPES[i]}\n" for i in range(6)), "x/features.tsv")
    folder = saved("\n".join(CELLS), "x/barcodes.tsv").parent
    scipy.io.mmwrite(folder / "matrix.mtx", sparse.coo_array(COUNTS.T))
    return folder


def as_hdf5(saved):
    matrix, path = sparse.csc_array(COUNTS.T), saved("", "x.h5")
    with pytest.importorskip("h5py").File(path, "w") as file:
        for key in ("data", "indices", "indptr", "shape"):
            file[f"matrix/{key}"] = getattr(matrix, key)
        words = {"features/name": NAMES, "features/feature_type": TYPES, "barcodes": CELLS}
        for key, names in words.items():
            file[f"matrix/{key}"] = np.array(names, dtype="S")
    return path


def as_anndata(saved):
    cells, genes = pd.DataFrame(index=CELLS), pd.DataFrame({"feature_types": TYPES}, index=NAMES)
    return pytest.importorskip("anndata").AnnData(sparse.csr_matrix(COUNTS), cells, genes)


@pytest.mark.filterwarnings("ignore:Variable names")
@pytest.mark.parametrize("write", [as_folder, as_hdf5, as_anndata])
def test_antibody_counts_are_not_genes(saved, write):
    source = write(saved)
    genes = read(source)
    assert (genes.features, genes.row_names.tolist()) == (tuple(NAMES[:4]), CELLS)
    assert genes.schema.variables == "expression"
    assert any("without 'Antibody Capture'" in note for note in genes.notes)
    for sheet, columns in [(None, slice(4)), ("Antibody Capture", slice(4, 6)), ("all", slice(6))]:
        table = read(source, sheet=sheet)
        assert_array_equal(table.values.toarray(), COUNTS[:, columns])
        as_new_data = read_table(source, like=table.schema)
        assert_array_equal(as_new_data.values.toarray(), COUNTS[:, columns])
    with pytest.raises(InputError, match="'Peaks'"):
        read(source, sheet="Peaks")


def test_anndata_in_memory_reads_as_its_file(tmp_path):
    anndata = pytest.importorskip("anndata")
    cells = pd.DataFrame({"depth": range(8), "cell_type": ["B", "T"] * 4}, index=CELLS)
    genes = pd.DataFrame(index=list("abcdef"))
    data = anndata.AnnData(sparse.csc_matrix(COUNTS), cells, genes, layers={"double": 2 * COUNTS})
    data.write_h5ad(tmp_path / "x.h5ad")
    backed = anndata.read_h5ad(tmp_path / "x.h5ad", backed="r")
    for source in (tmp_path / "x.h5ad", data, data[:, :], backed):
        table = read(source)
        assert_array_equal(table.values.toarray(), COUNTS)
        assert (table.features, table.label) == (tuple("abcdef"), "cell_type")
        assert (table.row_names.tolist(), list(table.annotations)) == (CELLS, ["depth"])
        assert_array_equal(read(source, sheet="double").values, 2 * COUNTS)
    backed.file.close()
