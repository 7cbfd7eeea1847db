"""Intervals, and comparisons of models. Every table of scores here is subjects × models."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multicomp import pairwise_tukeyhsd

from fnirs_core.evaluation.chance import ALPHA, TIE

EXACT_UP_TO = 200  # subjects, for Wilcoxon's test


def holm(p: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values. statsmodels' version runs the garbage collector on every call."""
    order = np.argsort(p, kind="stable")
    steps = np.maximum.accumulate(np.asarray(p, float)[order] * np.arange(len(p), 0, -1))
    return np.minimum(steps, 1.0)[np.argsort(order)].tolist()


def interval(
    scores: pd.Series, folds: pd.Series, widening: float, trials: int
) -> tuple[float, float]:
    """A 95% interval for the mean of subjects' scores.

    It is the t interval over subjects or over folds, whichever is wider, times the `widening`
    that shared training data causes. Where scores hardly vary, as at 100%, Wilson's interval for
    that many trials keeps it from closing.
    """
    mean = float(scores.mean())
    half = widening * max(
        stats.t.ppf(1 - ALPHA / 2, len(values) - 1) * values.sem()
        for values in (scores, scores.groupby(folds).mean())
    )
    weight = stats.norm.ppf(1 - ALPHA / 2) ** 2 / trials
    middle = (mean + weight / 2) / (1 + weight)
    least = np.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
    low, high = min(mean - half, middle - least), max(mean + half, middle + least)
    return max(low, 0.0), min(high, 1.0)


def anova(scores: pd.DataFrame) -> dict[str, Any]:
    """The paper's one-way ANOVA, which treats the models' scores as independent."""
    if reason := _why_no_anova(scores):
        return {"f": None, "p": None, "reason": reason}
    result = stats.f_oneway(*scores.to_numpy().T)
    subjects, models = scores.shape
    return {"f": result.statistic, "p": result.pvalue, "df": [models - 1, models * (subjects - 1)]}


def tukey(scores: pd.DataFrame) -> list[dict[str, Any]]:
    """The paper's table 4, with statsmodels' column names. `meandiff` is group2 − group1."""
    if _why_no_anova(scores):
        return []
    groups = np.tile(np.arange(scores.shape[1]), len(scores))
    result = pairwise_tukeyhsd(scores.to_numpy().ravel(), groups, ALPHA)
    columns = (result.meandiffs, result.pvalues, *result.confint.T, result.reject)
    names = ("group1", "group2", "meandiff", "p_adj", "lower", "upper", "reject")
    return [
        dict(zip(names, (*pair, *values), strict=True))
        for pair, *values in zip(combinations(scores.columns, 2), *columns, strict=True)
    ]


def _why_no_anova(scores: pd.DataFrame) -> str | None:
    if scores.shape[1] < 2:
        return "There are fewer than two models to compare."
    if np.ptp(scores.to_numpy(), axis=0).max() < TIE:
        return "No model's score varies between subjects."
    return None


def friedman(scores: pd.DataFrame) -> dict[str, Any]:
    """Whether the models' ranks within subjects differ. Kendall's W is their agreement."""
    values = scores.to_numpy().round(9)
    if scores.shape[1] < 3:
        return {"statistic": None, "p": None, "reason": "Friedman's test needs three models."}
    if not np.ptp(values, axis=1).any():
        return {"statistic": 0.0, "p": 1.0, "df": scores.shape[1] - 1, "kendall_w": 0.0}
    statistic, p = stats.friedmanchisquare(*values.T)
    df = scores.shape[1] - 1
    return {"statistic": statistic, "p": p, "df": df, "kendall_w": statistic / (len(scores) * df)}


def signed_rank(differences: np.ndarray) -> dict[str, float]:
    """Wilcoxon's two-sided test without the zeros, and the rank-biserial correlation.

    Scores tie often. SciPy is exact with ties only up to 13 subjects, by trying every pattern of
    signs; counting the patterns for each rank sum gives the same answer, for many more.
    """
    kept = differences.round(9)
    kept = kept[kept != 0]
    if not len(kept):
        return {"p": 1.0, "rank_biserial": 0.0}
    doubled = (2 * stats.rankdata(np.abs(kept))).astype(int)
    total, positive = doubled.sum(), doubled[kept > 0].sum()
    effect = float(2 * positive / total - 1)
    if len(kept) > EXACT_UP_TO:
        return {
            "p": float(stats.wilcoxon(kept, method="asymptotic").pvalue),
            "rank_biserial": effect,
        }
    chances = np.zeros(min(positive, total - positive) + 1)
    chances[0] = 1.0
    for rank in doubled:
        chances[rank:] = chances[rank:] + chances[:-rank]
        chances /= 2
    return {"p": min(2 * float(chances.sum()), 1.0), "rank_biserial": effect}


def corrected_t(differences: np.ndarray) -> float:
    """The two-sided p of a mean difference over k folds (Nadeau and Bengio, 2003)."""
    folds, mean = len(differences), abs(differences.mean())
    error = differences.std(ddof=1) * np.sqrt(1 / folds + 1 / (folds - 1))
    if error < TIE:
        return float(mean < TIE)
    return float(2 * stats.t.sf(mean / error, folds - 1))


def paired(scores: pd.DataFrame, folds: pd.Series) -> list[dict[str, Any]]:
    """Wilcoxon's test for each pair of models, with Holm's correction and effect sizes.

    Subjects of one fold share a fitted model, so in grouped k-fold a difference must also pass
    the corrected t-test over folds: `p` is the larger of the two.
    """
    by_fold = scores.groupby(folds).mean()
    rows = []
    for first, second in combinations(scores.columns, 2):
        difference = scores[first].to_numpy() - scores[second].to_numpy()
        row = {
            "first": first,
            "second": second,
            "difference": difference.mean(),
            "wins": int((difference > TIE).sum()),
            "losses": int((difference < -TIE).sum()),
            **signed_rank(difference),
        }
        if len(by_fold) < len(scores):
            over_folds = corrected_t((by_fold[first] - by_fold[second]).to_numpy())
            row |= {"p_wilcoxon": row["p"], "p_folds": over_folds, "p": max(row["p"], over_folds)}
        rows.append(row)
    return with_holm(rows)


def with_holm(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows with `p_holm` added."""
    adjusted = holm([row["p"] for row in rows])
    return [row | {"p_holm": p} for row, p in zip(rows, adjusted, strict=True)]
