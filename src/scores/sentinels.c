#include "scores/sentinels.h"

#include "scores/batch.h"

#include <math.h>

enum {
    BINS_AN_OCTAVE = 4,
    LEAST_FAR_BIN = BINS_AN_OCTAVE, /* the bins below it only show whether those above are in a crowd */
    LEAD_OVER_CROWD = 4
};

/* transformers' label for an ignored token is a sentinel even if it comes once. */
#define IGNORED_LABEL 100.0

static void add_votes(et_far_bin *bin, et_far_bin votes)
{
    bin->count += votes.count;
    if (bin->commonest == votes.commonest) {
        bin->lead += votes.lead;
    } else if (bin->lead >= votes.lead) {
        bin->lead -= votes.lead;
    } else {
        bin->lead = votes.lead - bin->lead;
        bin->commonest = votes.commonest;
    }
}

void et_count_far_loss(et_far_census *census, double loss, double unit)
{
    int bin = (int)(BINS_AN_OCTAVE * log2(loss / (ET_ORDINARY_LIMIT * unit)));
    add_votes(&census->bins[ET_MIN(bin, ET_FAR_BINS - 1)], (et_far_bin){1, 1, loss});
}

void et_add_far_census(et_far_census *total, const et_far_census *part)
{
    for (int bin = 0; bin < ET_FAR_BINS; bin++)
        add_votes(&total->bins[bin], part->bins[bin]);
}

/* The other losses within about a factor of two of a bin's commonest. A bin that holds just one repeated
 * value is left out, so that two sentinels do not vouch for each other. */
static uint64_t crowd_around(const et_far_census *census, int middle)
{
    uint64_t crowd = census->bins[middle].count - census->bins[middle].lead;
    for (int other = middle - BINS_AN_OCTAVE; other <= ET_MIN(middle + BINS_AN_OCTAVE, ET_FAR_BINS - 1);
         other++) {
        const et_far_bin *bin = &census->bins[other];
        bool is_one_value = other >= LEAST_FAR_BIN && bin->lead > 1 && bin->lead == bin->count;
        if (other != middle && !is_one_value)
            crowd += bin->count;
    }
    return crowd;
}

double et_find_sentinel(const et_far_census *census, uint64_t scores, double unit)
{
    for (int index = LEAST_FAR_BIN; index < ET_FAR_BINS; index++) {
        const et_far_bin *bin = &census->bins[index];
        bool is_repeated_outlier = bin->lead > 1 && bin->count < scores;
        bool is_suspect = is_repeated_outlier || bin->commonest == IGNORED_LABEL * unit;
        if (is_suspect && bin->lead > LEAD_OVER_CROWD * crowd_around(census, index))
            return bin->commonest;
    }
    return 0;
}
