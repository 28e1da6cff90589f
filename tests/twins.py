"""The statistics of docs/methods.md, written the plain way, to check the C code against."""

import numpy as np
from scipy import stats

TERMS = ("model", "early", "long_range", "baseline_beyond")


def groups_of(doc, pos):
    documents = np.unique(doc, return_inverse=True)[1]
    if documents.max() >= 1:
        return documents
    for level in range(40):
        blocks = np.unique((pos - 1) >> level, return_inverse=True)[1]
        if blocks.max() < 32:
            return blocks
    raise AssertionError


def jackknife(statistic, groups):
    """The value and standard error of a statistic of a boolean selection of tokens."""
    replicates = np.array([statistic(groups != group) for group in np.unique(groups)])
    spread = ((replicates - replicates.mean(axis=0)) ** 2).sum(axis=0)
    return statistic(groups >= 0), np.sqrt(spread * (1 - 1 / len(replicates)))


def mean(values, groups):
    return jackknife(lambda kept: values[kept].mean(), groups)


def half_width(statistic, groups, confidence=0.95, are_blocks=False):
    """The widest of the plain and Hansen's intervals, and for blocks of those from their pairs and fours."""
    whole, widths = statistic(groups >= 0), []
    for cut in [groups, groups // 2, groups // 4] if are_blocks else [groups]:
        names, sizes = np.unique(cut, return_counts=True)
        h = sizes / (sizes.sum() - sizes)
        freedom = max(1, h.sum() ** 2 / ((h**2).sum() + (h**2).sum() ** 2 - (h**4).sum()))
        adjusted = np.sqrt(sum((statistic(cut != name) - whole) ** 2 for name in names) / h.sum())
        plain_t, adjusted_t = stats.t.ppf((1 + confidence) / 2, [len(names) - 1, freedom])
        if len(names) == 2:
            plain_t = confidence / (1 - confidence)
        widths += [plain_t * jackknife(statistic, cut)[1], adjusted_t * adjusted]
    return max(widths)


def mean_interval(values, groups, confidence=0.95, are_blocks=False):
    margin = half_width(lambda kept: values[kept].mean(), groups, confidence, are_blocks)
    return values.mean() + np.array([0, -margin, margin])


def least_half_width(losses, documents, confidence=0.95):
    """The floor of a run's own mean loss, where one document holds most of the tokens."""
    sizes = np.bincount(documents)
    means, longest = np.bincount(documents, losses) / sizes, sizes.argmax()
    spread = np.sqrt(np.cov(np.delete(means, longest), aweights=np.delete(sizes, longest)))
    return stats.norm.ppf((1 + confidence) / 2) * sizes[longest] / sizes.sum() * spread / 2


def t_for(count, confidence=0.95):
    return stats.t.ppf((1 + confidence) / 2, count - 1) if count > 2 else confidence / (1 - confidence)


def shift_for(skew, count, confidence=0.95):
    t = t_for(count, confidence)
    return np.clip(skew / np.sqrt(count) * (2 * t**2 + 1) / 6, -t, t)


def skew_shifts(statistic, groups, least_skew=0, confidence=0.95):
    """By how many standard errors each end moves, for the groups' skew or an assumed one."""
    effects = np.array([-statistic(groups != group) for group in np.unique(groups)])
    count = len(effects)
    skews = np.array([0, least_skew, stats.skew(effects, bias=False) if count > 2 else 0])
    shifts = shift_for(skews, count, confidence)
    return shifts.min(), shifts.max()


def skewed_interval(statistic, groups, is_lopsided=False, confidence=0.95):
    (value, se), margin = jackknife(statistic, groups), half_width(statistic, groups, confidence)
    down, up = skew_shifts(statistic, groups, np.copysign(4, value) * is_lopsided, confidence)
    return value + np.array([0, se * down - margin, se * up + margin])


def measure_interval(name, values, groups, confidence=0.95):
    """Lopsided towards more divergence and less agreement, and for a share at least as wide as Wilson's."""
    numbers = values.astype(float)

    def statistic(kept):
        return numbers[kept].mean()

    (mean, se), margin = jackknife(statistic, groups), half_width(statistic, groups, confidence)
    down, up = skew_shifts(statistic, groups, {"kl": 4, "agree": -4}.get(name, 0), confidence)
    low, high = mean - margin + se * down, mean + margin + se * up
    if name in ("agree", "correct"):
        wilson = stats.binomtest(int(numbers.sum()), len(numbers)).proportion_ci(confidence, "wilson")
        low, high = min(low, wilson.low), min(max(high, wilson.high), 1)
    if name in ("kl", "agree", "entropy", "correct"):
        low = max(low, 0)
    return np.array([mean, low, high])


def heavy_tailed_interval(values, groups):
    """Each end takes a skewness of at least 2, or 4 if it is the outer one of an interval that excludes 0."""

    def statistic(kept):
        return values[kept].mean()

    se, margin = jackknife(statistic, groups)[1], half_width(statistic, groups)
    _, low, high = skewed_interval(statistic, groups)
    count, most = 2, len(np.unique(groups))
    while count < most and t_for(count) * se > margin:
        count = min(count + 1 + count // 8, most)
    down, up = shift_for(-4 if high < 0 else -2, count), shift_for(4 if low > 0 else 2, count)
    mean = values.mean()
    return np.array([mean, min(low, mean - margin + se * down), max(high, mean + margin + se * up)])


def gain_interval(values, groups, is_lopsided=False):
    return skewed_interval(lambda kept: values[kept].mean(), groups, is_lopsided)


def estimated_interval(terms, name, groups):
    """A fitted term's value and interval. terms is a statistic that gives all of TERMS."""

    def term(kept):
        return terms(kept)[TERMS.index(name)]

    whole = dict(zip(TERMS, terms(groups >= 0), strict=True))
    doubt = sum(map(abs, whole.values())) / 20 + half_width(term, groups) / 2
    if len(np.unique(groups)) <= 3:
        doubt = max(doubt, max(abs(sum(whole.values())), 0.05) - half_width(term, groups))
    return skewed_interval(term, groups, name == "early") + np.array([0, -doubt, doubt])


def ratio_se(sums, counts):
    """The standard error of a ratio, from each document's numerator and denominator."""
    sums, counts = sums[counts > 0], counts[counts > 0]
    return np.sqrt((len(sums) - 1) * np.var((sums.sum() - sums) / (counts.sum() - counts)))


def within(scores, bins):
    """Least squares on document + bin, centred on the overall mean."""
    dummies = [np.equal.outer(labels, np.unique(labels)) for labels in (bins, scores["doc"])]
    effects = np.linalg.lstsq(np.hstack(dummies).astype(float), scores["nll"])[0][: dummies[0].shape[1]]
    return effects - (dummies[0] @ effects).mean() + scores["nll"].mean()


def spline(context, degree, least, most, spacing):
    """A clamped B-spline basis in log2(context), by the Cox-de Boor recursion."""
    low, high = np.log2(least), np.log2(most)
    inner = np.linspace(low, high, max(1, round((high - low) / spacing)) + 1)
    knots = np.concatenate([[low] * degree, inner, [high] * degree])
    x = np.clip(np.log2(context), low, high - 1e-13)[:, None]
    basis = ((knots[:-1] <= x) & (x < knots[1:])).astype(float)
    for order in range(1, degree + 1):
        span = knots[order:] - knots[:-order]
        rising = (x - knots[:-order]) / np.where(span > 0, span, np.inf) * basis
        basis = rising[:, :-1] + (basis - rising)[:, 1:]
    return basis


def measured_terms(models, baseline, candidate, horizon, stand_in=None):
    """Each token's terms, from the models themselves. stand_in is the context that stands for the horizon."""
    doc, pos, a, b = baseline["doc"], baseline["pos"], baseline["context"], candidate["context"]
    capped = [np.where(c > horizon, horizon if stand_in is None else stand_in, c) for c in (a, b)]
    steps = [(0, a), (0, capped[0]), (1, capped[0]), (1, capped[1]), (1, b)]
    chain = [models[side].loss(doc, pos, context) for side, context in steps]
    names = ("baseline_beyond", "model", "early", "long_range")
    return {"total": chain[0] - chain[4]} | {name: chain[i] - chain[i + 1] for i, name in enumerate(names)}


def sampled_terms(baseline, candidate, sample, horizon):
    """A statistic that gives model, early and long_range, for a baseline within a horizon that is a power of
    two. The two runs have the same rows, and the sample is flat."""
    a, b = baseline["context"], candidate["context"]
    edges = [2**power for power in range(horizon.bit_length() - 2)]
    edges += [horizon * eighths // 8 for eighths in range(4, 9)] + [
        horizon << power for power in range(1, 12)
    ]
    of_a, of_b, of_c = (np.searchsorted(edges, contexts) for contexts in (a, b, sample["context"]))
    token = np.searchsorted(baseline["doc"] * 2**32 + baseline["pos"], sample["doc"] * 2**32 + sample["pos"])
    gain, is_near_horizon = sample["nll"] - candidate["nll"][token], sample["context"] > horizon * 7 // 8

    def statistic(kept):
        differs = kept & (a != b)
        far = np.zeros(len(edges))
        for stratum in np.unique(of_b[differs]):
            far[stratum] = gain[kept[token] & is_near_horizon & (of_b[token] == stratum)].mean()
        rest = gain - far[of_b[token]]
        context = far[of_b[differs]].sum() + sum(
            (differs & (of_a == stratum)).sum() * rest[differs[token] & (of_c == stratum)].mean()
            for stratum in np.unique(of_a[differs])
        )
        total, long_range = (
            (baseline["nll"] - candidate["nll"])[kept].sum(),
            far[of_b[kept & (b > horizon)]].sum(),
        )
        return np.array([total - context, context - long_range, long_range]) / kept.sum()

    return statistic


def estimated_terms(baseline, candidate, horizon, is_one_model=False):
    """A statistic that gives the terms, in the order of TERMS."""
    a, b, gain = baseline["context"], candidate["context"], baseline["nll"] - candidate["nll"]

    def near(context, degree, spacing):
        return spline(np.minimum(context, horizon), degree, 1, horizon, spacing)

    def far(context):
        return spline(context, 2, horizon, max(context.max(), 2 * horizon), 1) * (context > horizon)[:, None]

    parts = [near(a, 1, 2) * (not is_one_model), (near(a, 2, 1) - near(b, 2, 1))[:, :-1], far(b), far(a)]
    ends = np.cumsum([part.shape[1] for part in parts])

    def statistic(kept):
        design = np.hstack(parts)[kept]
        fitted = design.mean(axis=0) * np.linalg.lstsq(design, gain[kept])[0]
        model, _, long_range, beyond = (part.sum() for part in np.split(fitted, ends[:-1]))
        return np.array([model, gain[kept].mean() - model - long_range - beyond, long_range, beyond])

    return statistic


def estimated_sliding(scores, window):
    """A statistic that gives the sliding loss."""
    later = scores["pos"] > window
    top = spline(np.arange(window * 7 // 8 + 1, window + 1), 2, 1, window, 1).mean(axis=0)
    basis = spline(scores["context"], 2, 1, window, 1)

    def statistic(kept):
        level = top @ np.linalg.lstsq(basis[kept & later], scores["nll"][kept & later])[0]
        return np.where(later, level, scores["nll"])[kept].mean()

    return statistic
