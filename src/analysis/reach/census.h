/* A census of the levels of context at which tokens are scored. It shows which levels many tokens share. */
#ifndef ET_ANALYSIS_REACH_CENSUS_H
#define ET_ANALYSIS_REACH_CENSUS_H

#include "analysis/common/levels.h"
#include "base/index.h"
#include "base/vector.h"

enum { ET_WORD_BITS = 64 };

/* A bit for each level. */
typedef struct et_level_set {
    uint64_t words[2];
} et_level_set;

static inline et_level_set et_with_level(et_level_set set, size_t level)
{
    set.words[level / ET_WORD_BITS] |= UINT64_C(1) << level % ET_WORD_BITS;
    return set;
}

static inline bool et_holds_levels(et_level_set set, et_level_set part)
{
    return !((part.words[0] & ~set.words[0]) | (part.words[1] & ~set.words[1]));
}

static inline bool et_is_same_set(et_level_set a, et_level_set b)
{
    return a.words[0] == b.words[0] && a.words[1] == b.words[1];
}

typedef struct et_census_entry {
    et_level_set levels;
    double tokens; /* that are scored at just these levels */
} et_census_entry;

/* Starts zeroed. */
typedef struct et_census {
    et_index index;
    ET_VECTOR(et_census_entry) entries; /* for sets of two levels or more */
    size_t next;                        /* the entry after the one that was last counted */
} et_census;

/* Windows give far fewer sets of levels than this. Any more only go uncounted in choosing levels. */
enum { ET_MOST_LEVEL_SETS = 1 << 16 };

/* The next three return false when memory is short. */

/* Makes the set's entry the next, and adds one if it has none. */
bool et_census_look_up(et_census *census, et_level_set levels);

/* Sets come round in the same order with each stride, so the next entry is usually the one. */
static inline bool et_census_add(et_census *census, et_level_set levels, double tokens)
{
    uint64_t low = levels.words[0], high = levels.words[1];
    bool has_two = (low & (low - 1)) || (high & (high - 1)) || (low && high);
    if (!has_two || census->entries.count == ET_MOST_LEVEL_SETS)
        return true;
    bool is_next = census->next < census->entries.count &&
                   et_is_same_set(census->entries.at[census->next].levels, levels);
    if (!is_next && !et_census_look_up(census, levels))
        return false;
    census->entries.at[census->next++].tokens += tokens;
    return true;
}

/* It empties part. */
bool et_census_merge(et_census *whole, et_census *part);
void et_census_free(et_census *census);

/* As many levels as leave enough tokens that have them all. */
et_level_set et_choose_levels(const et_census *census);

#endif
