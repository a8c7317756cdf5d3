"""What kind of table this is, judged from its names and a sample of its values."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.table import Table

# Only "measurements" are in different units.
Kind = Literal["pixels", "spectrum", "vector", "counts", "expression", "alike", "measurements"]

FEWEST_SPECTRAL_COLUMNS = 20
_SMALLEST_UNNAMED_SIDE = 8
_WIDE = 50  # columns: nobody names so many measurements x1, x2, ... and gives each its own unit
_FEWEST_COUNT_COLUMNS = 100
_SAMPLE_CELLS = 1_000_000

PIXEL = re.compile(r"(?i)(pixel|pix|px)[ _.-]?\d[\d_]*|\d+x\d+")
_EMBEDDING = re.compile(r"(?i)(.*[\W_])?(emb(ed(ding)?s?)?|vec(tor)?|dim)[\W_]?\d+")
# The ids of Ensembl, RefSeq, Affymetrix, Illumina, miRBase and the model organisms' databases.
_GENE_ID = re.compile(
    r"ENS[A-Z]*[GT]\d+.*|[NX][MR]_\d{6,}.*|.*\d(_[a-z])?_at|ILMN_\d+|cg\d{8}|[a-z]{3}-(miR|let)-.+|"
    r"(FBgn|WBGene|AT\dG)\d+|Y[A-P][LR]\d{3}[WC].*|(?i:(gene|z?otu|asv|probe)[ _.-]?\d+)"
)
# Symbols follow no rule, but any long list of them has members of several of these families.
_GENE_FAMILY = re.compile(
    r"(?i)(ABC[A-G]|ADAM|ANKRD|ARHGAP|ATP|CCDC|CDK|COL(?=\d+A)|CYP|DDX|EIF|FAM|KIF|KRT|LINC|MRP[LS]|"
    r"NDUF[ABS]|PSM[A-D]|RAB|RNF|RP[LS]|SLC|TMEM|TRIM|USP|WDR|ZFP|ZNF)\d{1,5}([A-Z]\w{0,3})?"
)
_FEWEST_FAMILIES = 5
_FEWEST_GENES = 20  # probe1 to probe8 are likelier thermometers
_NUMBERED = re.compile(r"(\D*?)((?:^-)?\d+(?:[.,]\d+)?)(.*)", re.DOTALL)
_SPECTRAL_WORD = re.compile(
    r"(?i)(?<![a-z])([nµu]m|cm.?-?1|ppm|m/?z|[kmg]?hz|k?ev|nir|wl)(?![a-z])|wave"
)
_UNIT = re.compile(
    r".*(?:[(\[](.+)[)\]]|[ _.](mm|cm|m|km|mg|g|kg|ml|ms|s|ppm|ppb|pct|usd|eur|%))", re.IGNORECASE
)


def kind_of(table: Table) -> Kind:
    features, declared = table.features, table.schema.variables
    if not features:
        return "measurements"
    if image_shape(table) or all(map(PIXEL.fullmatch, features)):
        return "pixels"
    if declared == "vector" or len(embedding_columns(features)) == len(features):
        return "vector"
    is_expression = declared == "expression" or (
        len(features) >= _FEWEST_GENES and are_genes(features)
    )
    sample = _sample(table)
    has_positions = not is_expression and spectrum_positions(features) is not None
    if declared == "spectrum" or (has_positions and not _are_ratings(sample)):
        return "spectrum"
    lows, highs = np.fmin.reduce(sample), np.fmax.reduce(sample)
    varying = highs > lows
    if varying.sum() < 2:
        return "alike"
    lows, highs = lows[varying], highs[varying]
    is_wide = len(features) >= _WIDE
    # The share of the table's whole range that each column covers.
    covered = (highs / 2 - lows / 2) / (highs.max() / 2 - lows.min() / 2)
    is_bounded = bool(np.median(covered) > 0.75)  # as ratings, genotypes and pixels are
    if _are_counts(table.values, np.nan_to_num(sample), is_expression, is_bounded):
        return "counts"
    if is_expression:
        return "expression"
    if hasattr(table.values, "toarray") or _are_years(features):
        return "alike"
    units = {found and (found[1] or found[2]).lower() for found in map(_UNIT.fullmatch, features)}
    if None not in units and not _is_one_family(features):
        return "alike" if len(units) == 1 and covered.min() > 0.01 else "measurements"
    if _is_one_family(features) or len(features) >= 4 * _WIDE:
        if is_wide:
            low, middle, high = np.quantile(covered, [0.1, 0.5, 0.9])
            alike = is_bounded or (high < 10 * low and covered.max() < 20 * middle)
        else:
            alike = covered.max() < 8 * covered.min()
    else:
        alike = covered.min() >= 0.5 and len(units - {None}) < 2
    is_amounts = table.schema.transposed and _is_whole(np.nan_to_num(sample))
    return "alike" if alike or is_amounts or _are_shares(sample) else "measurements"


def are_genes(names: Sequence[str]) -> bool:
    """Whether names are those of genes, probes, taxa or the like."""
    some = names[:: max(len(names) // 2000, 1)]
    if sum(bool(_GENE_ID.fullmatch(name)) for name in some) > len(some) / 2:
        return True
    families = {found[1].upper() for name in some if (found := _GENE_FAMILY.fullmatch(name))}
    return len(families) >= _FEWEST_FAMILIES


def embedding_columns(names: Sequence[str]) -> list[int]:
    """Which of these number columns form a vector, as emb_0, emb_1, ... do beside a few others."""
    if len(names) < FEWEST_SPECTRAL_COLUMNS or not _EMBEDDING.fullmatch(names[len(names) // 2]):
        return []
    return _family(names)


def gene_columns(names: Sequence[str]) -> list[int]:
    """Which of these number columns have the ids of genes or taxa, beside a few such as an age."""
    if len(names) < _FEWEST_GENES or not _GENE_ID.fullmatch(names[len(names) // 2]):
        return []
    genes = [i for i, name in enumerate(names) if _GENE_ID.fullmatch(name)]
    # Other names in among them are genes too, such as controls.
    span = list(range(genes[0], genes[-1] + 1))
    return span if len(genes) >= 0.8 * len(names) else []


def _are_years(names: Sequence[str]) -> bool:
    """Whether the columns are one quantity from year to year."""
    years = (re.fullmatch(r"(X|YR?)?(19\d\d|20[0-4]\d)( \[YR\d+\])?", name) for name in names)
    return all(years)


def _sample(table: Table, most: int = 2000) -> np.ndarray:
    count = min(table.n_rows, most, max(50, _SAMPLE_CELLS // len(table.features)))
    rows = table.values[np.sort(np.random.default_rng(0).choice(table.n_rows, count, False))]
    return (rows.toarray() if hasattr(rows, "toarray") else rows).astype(np.float64)


def _is_whole(cells: np.ndarray) -> bool:
    return bool((cells == np.round(cells)).all())


def _are_ratings(cells: np.ndarray) -> bool:
    known = cells[~np.isnan(cells)]
    return bool(known.size and _is_whole(known) and np.ptp(known) <= 10)


def _stem(name: str) -> str:
    return re.sub(r"(^-)?\d+([.,]\d+)?", "#", name)


def _family(names: Sequence[str]) -> list[int]:
    """The many columns whose names differ only in a number, if they are most of the table."""
    stems = list(map(_stem, names))
    columns = [i for i, stem in enumerate(stems) if stem == stems[len(stems) // 2]]
    return columns if len(columns) >= max(FEWEST_SPECTRAL_COLUMNS, 0.8 * len(names)) else []


def _is_one_family(features: Sequence[str]) -> bool:
    """Whether the names differ only in a number, as x1, x2, ... do; one or two others may join."""
    stems = list(map(_stem, features))
    return stems.count(stems[len(stems) // 2]) >= max(2, 0.98 * len(stems))


def _are_shares(sample: np.ndarray) -> bool:
    """Whether each row is the parts of one whole: 1, or 100%."""
    totals = sample.sum(axis=1)
    return bool((sample >= 0).all()) and any(np.allclose(totals, t, rtol=0.01) for t in (1, 100))


def _are_counts(values: Matrix, sample: np.ndarray, is_expression: bool, is_bounded: bool) -> bool:
    """Counts have no ceiling, and a few of their columns hold much of the total."""
    cells = values.data if hasattr(values, "toarray") else values
    if sample.min() < 0 or sample.max() <= 2:
        return False
    totals = np.sort(sample.sum(axis=0))
    is_uneven = totals[-len(totals) // 10 :].sum() > 0.25 * totals.sum() and sample.max() > 10
    is_very_wide = sample.shape[1] >= min(1000, 20 * values.shape[0])
    if is_expression:  # estimated counts, and counts per million, have fractions
        likely = _is_whole(sample) or (is_uneven and sample.max() > 100)
    else:
        likely = (
            sample.shape[1] >= _FEWEST_COUNT_COLUMNS
            and is_uneven
            and not is_bounded
            and sample.max() != 255
            and _is_whole(sample)
            and (is_very_wide or np.mean(sample == 0) > 0.3 or _share_a_depth(sample))
        )
    return bool(likely and not (cells < 0).any())


def _share_a_depth(counts: np.ndarray) -> bool:
    """Whether a row with more of some columns has more of nearly all, as a deeper library has."""
    logs = np.log1p(counts)
    logs -= logs.mean(axis=0)
    depth = logs.mean(axis=1)
    sizes = np.linalg.norm(logs, axis=0) * np.linalg.norm(depth)
    return bool(np.median((depth @ logs)[sizes > 0] / sizes[sizes > 0]) > 0.4)


def spectrum_positions(features: Sequence[str]) -> np.ndarray | None:
    """Each column's wavelength or the like, if headers such as X750 or 1200nm give them."""
    if len(features) < 8 or _are_years(features) or _GENE_ID.fullmatch(features[0]):
        return None
    parts = [found.groups() for name in features if (found := _NUMBERED.fullmatch(name))]
    frames = {(before, after) for before, _, after in parts}
    if len(parts) < len(features) or len(frames) > 1:
        return None
    positions = np.array([float(number.replace(",", ".")) for _, number, _ in parts])
    steps, words = np.diff(positions), " ".join(frames.pop())
    if not (np.all(steps > 0) or np.all(steps < 0)):
        return None
    if _SPECTRAL_WORD.search(words):
        return positions
    # Numbers that merely count the columns, or the items of a questionnaire, are no positions.
    counts_columns = positions.min() <= 1 and np.all(np.abs(steps) == 1)
    is_bare = words.strip(" _.").lower() in ("", "x")
    long_enough = len(features) >= FEWEST_SPECTRAL_COLUMNS
    small, large = np.quantile(np.abs(steps), [0.1, 0.9])
    are_ids = _is_whole(positions) and large > 5 * small  # of films or products, in order
    return positions if is_bare and long_enough and not (counts_columns or are_ids) else None


def spectral_columns(names: Sequence[str], sample: Callable[[int], np.ndarray]) -> list[int]:
    """Which of these number columns form a spectrum, beside a few such as its reference values.

    `sample` gives a column's first values. Headers that only count, as Channel1 does, need values
    that run smoothly from one column to the next.
    """
    columns = _family(names)
    if spectrum_positions([names[i] for i in columns]) is not None:
        some = np.concatenate([sample(i)[:500] for i in columns[:: len(columns) // 10]])
        return [] if some.dtype.kind in "iuf" and _are_ratings(some) else columns
    if not _WIDE <= len(columns) < len(names):
        return []
    for first in np.linspace(0, len(columns) - 2, 9).astype(int)[1:-1]:
        pair = np.array([sample(columns[first + i])[:500] for i in (0, 1)], np.float64)
        pair = pair[:, np.isfinite(pair).all(axis=0)]
        if pair.shape[1] < 8 or not np.ptp(pair, axis=1).all() or np.min(np.corrcoef(pair)) < 0.95:
            return []
    return columns


def image_shape(table: Table) -> tuple[int, ...] | None:
    """The stated shape, or a square where the names or the values speak for one."""
    if table.image_shape:
        return table.image_shape
    side = math.isqrt(len(table.features))
    if side < 3 or side * side != len(table.features):
        return None
    if all(map(PIXEL.fullmatch, table.features)):
        return side, side
    if side < _SMALLEST_UNNAMED_SIDE:
        return None
    return (side, side) if _has_grid_structure(_sample(table, 500), side) else None


def _has_grid_structure(sample: np.ndarray, side: int) -> bool:
    """A pixel resembles the one below it more than one half a line away; a wavelength does not.

    Nor does the end of a line run on into the next, as the seasons of a time series do.
    """
    gaps = np.isnan(sample)
    means = np.nansum(sample, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    spans = np.fmax.reduce(sample) - np.fmin.reduce(sample)
    varying = spans > 0
    columns = np.where(gaps, 0.0, sample - means) / np.where(varying, spans, 1.0)
    columns /= np.where(varying, np.linalg.norm(columns, axis=0), 1.0)

    def unlikeness(lag: int, start: int = 0, step: int = 1) -> float:
        correlations = np.einsum("ij,ij->j", columns[:, :-lag], columns[:, lag:])[start::step]
        usable = (varying[:-lag] & varying[lag:])[start::step]
        return 1 - float(correlations[usable].mean()) if usable.any() else 1.0

    below, far = unlikeness(side), unlikeness(side // 2)
    beside, across_the_edge = unlikeness(1), unlikeness(1, side - 1, side)
    return below < 0.75 * min(far, 1.0) and beside < 0.9 * min(across_the_edge, 1.0)
