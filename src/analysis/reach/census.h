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

typedef struct et_census_entry {
    et_level_set levels;
    double tokens; /* that are scored at just these levels */
} et_census_entry;

/* Starts zeroed. */
typedef struct et_census {
    et_index index;
    ET_VECTOR(et_census_entry) entries; /* for sets of two levels or more */
} et_census;

/* Counts tokens whose sets have their first words in low and their second in high. These two return false
 * when memory is short. Merging empties part. */
bool et_census_add(et_census *census, const uint64_t *low, const uint64_t *high, size_t tokens);
bool et_census_merge(et_census *whole, et_census *part);
void et_census_free(et_census *census);

/* As many levels as leave enough tokens that have them all. */
et_level_set et_choose_levels(const et_census *census);

#endif
