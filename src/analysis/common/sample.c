#include "analysis/common/sample.h"

#include "analysis/common/nearest.h"
#include "base/kernels.h"

#include <math.h>

#define LARGE_STRATUM 0.01
/* Each phase must have this fraction of an even share of the windows. It is low because chance leaves
 * some phase of a small sample well short of its share. */
#define LEAST_PHASE_SHARE 0.2

double et_observe(double stratum[ET_STRATUM_SUMS], const double *sampled, const double *own, size_t count)
{
    double known = (double)et_count_known(sampled, count);
    stratum[ET_STRATUM_SAMPLED] += known;
    if (known > 0)
        stratum[ET_STRATUM_SUM] += et_sum_known_differences(sampled, own, count);
    return known;
}

double et_stratum_mean(const double *strata, size_t count, size_t own)
{
    for (size_t distance = 0; distance < count; distance++) {
        /* A stratum below the first wraps round, and is passed over like one past the last. */
        size_t neighbours[] = {own - distance, own + distance};
        for (size_t i = 0; i < ET_LENGTH(neighbours); i++) {
            if (neighbours[i] >= count)
                continue;
            const double *stratum = strata + neighbours[i] * ET_STRATUM_SUMS;
            if (stratum[ET_STRATUM_SAMPLED] > 0)
                return stratum[ET_STRATUM_SUM] / stratum[ET_STRATUM_SAMPLED];
        }
    }
    return NAN;
}

double et_stratified_total(const double *strata, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        double tokens = strata[i * ET_STRATUM_SUMS + ET_STRATUM_TOKENS];
        if (tokens > 0)
            total += tokens * et_stratum_mean(strata, count, i);
    }
    return total;
}

static bool is_in_sample(const et_groups *groups, size_t group, size_t first_column, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (et_group_sum(groups, group, first_column + i * ET_STRATUM_SUMS + ET_STRATUM_SAMPLED) > 0)
            return true;
    return false;
}

bool et_reaches_strata(const et_groups *groups, size_t first_column, size_t count, double all_tokens)
{
    for (size_t i = 0; i < count; i++) {
        size_t stratum = first_column + i * ET_STRATUM_SUMS;
        bool is_large = et_total(groups, stratum + ET_STRATUM_TOKENS) >= LARGE_STRATUM * all_tokens;
        if (is_large && et_total(groups, stratum + ET_STRATUM_SAMPLED) == 0)
            return false;
    }
    size_t reached = 0;
    for (size_t group = 0; group < groups->count; group++)
        reached += is_in_sample(groups, group, first_column, count);
    return reached >= ET_LEAST_GROUPS;
}

/* A window under eight tokens has fewer places to start. */
static int64_t count_phases(int64_t window)
{
    return ET_MIN(window, (int64_t)ET_PHASES);
}

void et_add_phases(double phases[ET_PHASES], const et_scores *scores, int64_t window)
{
    int64_t count = count_phases(window);
    for (size_t i = 0; i < scores->all.count; i++) {
        et_segment late = et_segment_within(&scores->all.at[i], et_least_stand_in(window), window);
        /* Where context stays the same, each score has a window of its own. */
        uint32_t windows = late.step ? ET_MIN(late.count, 1U) : late.count;
        for (uint32_t next = 0; next < windows; next++) {
            int64_t start = ET_MAX(late.pos + next - scores->shift - late.context, 0);
            phases[start % window * count / window] += late.step ? late.count : 1;
        }
    }
}

bool et_has_every_phase(const et_groups *groups, size_t first_column, int64_t window)
{
    size_t count = (size_t)count_phases(window);
    double total = 0, least = INFINITY;
    for (size_t phase = 0; phase < count; phase++) {
        total += et_total(groups, first_column + phase);
        least = fmin(least, et_total(groups, first_column + phase));
    }
    return least > 0 && least >= LEAST_PHASE_SHARE * total / (double)count;
}
