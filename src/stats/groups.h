/* Jackknife groups: the parts of the text that are treated as independent, and their sums.
 *
 * With 5 or more documents the groups are documents (above 1,024, a hash of the id mod 1,024). With fewer,
 * they are at most 32 blocks of a power-of-two length. Which applies is known only at the end of a pass, so
 * sums are filed under units, which are fine enough to be merged either way.
 */
#ifndef ET_STATS_GROUPS_H
#define ET_STATS_GROUPS_H

#include "base/vector.h"

#include <stdint.h>

enum { ET_LEAST_DOCUMENTS = 5, ET_MOST_GROUPS = 1024, ET_MOST_BLOCKS = 32, ET_NO_UNIT = 0 };

typedef struct et_groups {
    size_t count, width;
    double *rows;  /* count rows of width sums */
    double *total; /* of the rows */
    double *grand; /* the same, with the sums that are in no group */
    uint64_t documents;
    int64_t block_length; /* 0 if the groups are documents */
} et_groups;

/* Columns that nothing was added to are 0. */
static inline double et_group_sum(const et_groups *groups, size_t group, size_t column)
{
    return column < groups->width ? groups->rows[group * groups->width + column] : 0;
}

static inline double et_total(const et_groups *groups, size_t column)
{
    return column < groups->width ? groups->total[column] : 0;
}

static inline double et_grand_total(const et_groups *groups, size_t column)
{
    return column < groups->width ? groups->grand[column] : 0;
}

void et_groups_free(et_groups *groups);

/* The group of a document when there are more documents than groups. */
uint16_t et_hashed_group(uint64_t doc_key);

/* The sums of one block of frames, in the order in which they were made. */
typedef struct et_sums {
    ET_VECTOR(struct et_sums_entry { uint32_t unit, first, width; }) entries;
    et_doubles values;
} et_sums;

double *et_sums_at(et_sums *sums, uint32_t unit, size_t first, size_t width);
void et_sums_free(et_sums *sums);

/* Gives out units, to the tokens of one document after another. Starts zeroed. */
typedef struct et_units {
    uint64_t documents;
    uint64_t doc_key;
    uint16_t hashes[ET_MOST_GROUPS]; /* of the first documents */
    int level;                       /* blocks are now 2^level long */
    size_t block_count;
    struct et_block_unit {
        uint32_t doc;
        int64_t first; /* pos - 1 of a token in it */
    } blocks[ET_MOST_BLOCKS * 40];
} et_units;

/* Where the unit that a document's pos would get ends. */
int64_t et_unit_end(const et_units *units, uint64_t doc_key, int64_t pos);
uint32_t et_unit_for(et_units *units, uint64_t doc_key, int64_t pos);

/* The sums of a pass, by unit. Starts zeroed. */
typedef struct et_tally {
    ET_VECTOR(et_doubles) rows;
} et_tally;

/* Adds sums and empties them. These return false when memory is short. */
bool et_tally_add(et_tally *tally, et_sums *sums);
bool et_tally_groups(et_tally *tally, const et_units *units, et_groups *groups);
void et_tally_free(et_tally *tally);

#endif
