#include "analysis/reach/census.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* A power of two is chosen if it leaves this share of the first two levels' tokens. Only shares decide, so
 * that more of the same text gives the same curve, with narrower intervals. */
#define OCTAVE_SHARE 0.05

/* A level in between is chosen if it leaves this share of the tokens that are left. */
#define FINE_SHARE 0.9

bool et_census_look_up(et_census *census, et_level_set levels)
{
    uint32_t place = et_index_add(&census->index, levels.words[0] ^ et_mix(levels.words[1]));
    if (place == ET_NO_INDEX || !et_extend(&census->entries, (size_t)place + 1))
        return false;
    census->entries.at[place].levels = levels;
    census->next = place;
    return true;
}

bool et_census_merge(et_census *whole, et_census *part)
{
    for (size_t i = 0; i < part->entries.count; i++)
        if (!et_census_add(whole, part->entries.at[i].levels, part->entries.at[i].tokens))
            return false;
    et_census_free(part);
    return true;
}

void et_census_free(et_census *census)
{
    et_index_free(&census->index);
    free(census->entries.at);
    *census = (et_census){0};
}

static double tokens_with(const et_census *census, et_level_set set, size_t level)
{
    et_level_set wanted = et_with_level(set, level);
    double tokens = 0;
    for (size_t i = 0; i < census->entries.count; i++)
        tokens += et_holds_levels(census->entries.at[i].levels, wanted) ? census->entries.at[i].tokens : 0;
    return tokens;
}

/* The highest level that is not rare, and the lower one that most of its tokens have. */
static et_level_set choose_first_levels(const et_census *census, size_t *top, double *tokens)
{
    double counts[ET_LEVELS], most = 0;
    for (size_t level = 0; level < ET_LEVELS; level++)
        most = fmax(most, counts[level] = tokens_with(census, (et_level_set){{0}}, level));
    for (*top = ET_LEVELS - 1; counts[*top] < OCTAVE_SHARE * most;)
        --*top;
    et_level_set set = et_with_level((et_level_set){{0}}, *top);
    size_t partner = 0;
    *tokens = 0;
    for (size_t level = 0; level < ET_LEVELS; level++) {
        double count = level == *top ? 0 : tokens_with(census, set, level);
        partner = count >= *tokens ? level : partner;
        *tokens = fmax(*tokens, count);
    }
    return et_with_level(set, partner);
}

/* Each level costs the tokens that lack it, so powers of two come first, from the top down. */
et_level_set et_choose_levels(const et_census *census)
{
    if (!census->entries.count)
        return (et_level_set){{0}};
    size_t top = 0;
    double tokens = 0;
    et_level_set set = choose_first_levels(census, &top, &tokens);
    double least = OCTAVE_SHARE * tokens;
    for (int is_fine = 0; is_fine < 2; is_fine++)
        for (size_t level = top; level-- > 0;) {
            double left = is_fine == et_ends_octave(level) ? 0 : tokens_with(census, set, level);
            if (left >= (is_fine ? FINE_SHARE * tokens : least)) {
                set = et_with_level(set, level);
                tokens = left;
            }
        }
    return set;
}
