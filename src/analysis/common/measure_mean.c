#include "analysis/common/measure_mean.h"

static double count_tokens(const et_groups *groups, const double *cells)
{
    double tokens = 0;
    for (size_t group = 0; group < groups->count; group++)
        tokens += cells[group * ET_CELL + ET_CELL_COUNT];
    return tokens;
}

static et_estimate within_possible(et_field field, et_estimate mean)
{
    bool is_share = et_is_yes_or_no(field);
    /* A mean that rounding put just below 0 stays within its interval. */
    if ((is_share || et_is_in_nats(field)) && mean.low < 0)
        mean.low = fmin(0, mean.value);
    if (is_share && mean.high > 1)
        mean.high = 1;
    return mean;
}

et_estimate et_mean_of_measure(et_field field, const et_groups *groups, double *cells, double confidence)
{
    et_estimate mean = et_skewed_own_mean_by_group(groups, cells, confidence);
    /* Two models can differ far more in a rare document, and a text that lacks it shows no skew. */
    if (field == ET_FIELD_KL)
        mean = et_lopsided(mean, confidence);
    if (field == ET_FIELD_AGREE)
        mean = et_allow_for_skew(mean, -ET_LOPSIDED_SKEWNESS, confidence);
    /* Where every token gives the same answer the groups show no spread, however few the tokens are. */
    if (et_is_yes_or_no(field))
        mean = et_cover_wilson(mean, count_tokens(groups, cells), confidence);
    return within_possible(field, mean);
}
