/* Jackknife groups: the parts of the text that are treated as independent, and their sums.
 *
 * The groups are documents (above 1,024, a hash of the id mod 1,024). A lone document, or copies of one, is
 * cut into at most 32 blocks of a power-of-two length. Which applies is known only at the end of a pass, so
 * sums are filed under units, which are fine enough to be merged either way.
 */
#ifndef ET_STATS_GROUPS_H
#define ET_STATS_GROUPS_H

#include "base/vector.h"

#include <stdint.h>

/* A finding that picks among many intervals, such as the worst bin, needs this many groups behind each. */
enum { ET_LEAST_GROUPS = 5 };

enum { ET_MOST_GROUPS = 1024, ET_MOST_BLOCKS = 32, ET_NO_UNIT = 0 };

/* A cell: the two sums behind a mean. */
enum { ET_CELL_SUM, ET_CELL_COUNT, ET_CELL };

static inline void et_add_to_cell(double cell[ET_CELL], double sum, double count)
{
    cell[ET_CELL_SUM] += sum;
    cell[ET_CELL_COUNT] += count;
}

typedef struct et_groups {
    size_t count, width;
    et_doubles *rows; /* one for each group, of up to width sums */
    double *total;    /* of the rows */
    double *grand;    /* the same, with the sums that are in no group */
    uint64_t documents;
    int64_t block_length; /* 0 if the groups are documents */
} et_groups;

/* Columns that nothing was added to are 0. */
static inline double et_group_sum(const et_groups *groups, size_t group, size_t column)
{
    return column < groups->rows[group].count ? groups->rows[group].at[column] : 0;
}

static inline double et_total(const et_groups *groups, size_t column)
{
    return column < groups->width ? groups->total[column] : 0;
}

static inline double et_grand_total(const et_groups *groups, size_t column)
{
    return column < groups->width ? groups->grand[column] : 0;
}

/* How many groups have something in a column of counts. */
size_t et_groups_reached(const et_groups *groups, size_t column);

/* Frees the sums. What they were made of (documents and block_length) is still told. */
void et_groups_free(et_groups *groups);

/* The group of a document when there are more documents than groups. */
uint16_t et_hashed_group(uint64_t doc_key);

/* Some columns of one row. */
typedef struct et_sums_entry {
    uint32_t key, first, width;
} et_sums_entry;

/* Sums that one thread has made, in the order in which it made them. Starts zeroed. */
typedef struct et_sums {
    ET_VECTOR(et_sums_entry) entries;
    et_doubles values; /* of one entry after another */
} et_sums;

/* width sums to add to, which stay valid until the next call. NULL when memory is short. */
double *et_sums_at(et_sums *sums, uint32_t key, size_t first, size_t width);

static inline void et_sums_empty(et_sums *sums)
{
    sums->entries.count = sums->values.count = 0;
}

void et_sums_free(et_sums *sums);

/* Gives out units, to the tokens of one document after another. Starts zeroed. */
typedef struct et_units {
    uint64_t documents;
    uint64_t doc_key;
    uint16_t hashes[ET_MOST_GROUPS]; /* of the first documents */
    int level;                       /* blocks are now 2^level long */
    size_t block_count;
    int64_t block_starts[ET_MOST_BLOCKS * 40]; /* pos - 1 of a token in each unit of the first document */
} et_units;

/* Tells it that so many consecutive tokens of a document are about to get units. The first document then
 * skips the short blocks that those would outgrow anyway, each of which costs a row of sums. */
void et_expect_tokens(et_units *units, uint64_t doc_key, int64_t count);

/* Where the unit that a document's pos would get ends. */
int64_t et_unit_end(const et_units *units, uint64_t doc_key, int64_t pos);
uint32_t et_unit_for(et_units *units, uint64_t doc_key, int64_t pos);

/* The sums of a pass, by unit. Starts zeroed. */
typedef struct et_tally {
    ET_VECTOR(et_doubles) rows;
    size_t width;   /* of the widest row */
    bool is_hashed; /* the documents have outnumbered the groups */
} et_tally;

/* These fail only when memory is short. */

/* Adds sums whose keys are units, and empties them. Another thread may be giving out later units meanwhile.
 */
bool et_tally_add(et_tally *tally, const et_units *units, et_sums *sums);
/* Moves the tally's sums into groups. */
bool et_tally_groups(et_tally *tally, const et_units *units, et_groups *groups);
void et_tally_free(et_tally *tally);

#endif
