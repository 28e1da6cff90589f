#include "analysis/common/overlap.h"

#include <stdlib.h>

bool et_make_versions(et_versions *versions, size_t count)
{
    versions->bytes = calloc(count, sizeof *versions->bytes);
    versions->openings = calloc(count, sizeof *versions->openings);
    versions->closings = calloc(count, sizeof *versions->closings);
    versions->count = versions->bytes && versions->openings && versions->closings ? count : 0;
    return versions->count;
}

void et_empty_versions(et_versions *versions)
{
    for (size_t run = 0; run < versions->count; run++) {
        versions->bytes[run] = 0;
        versions->openings[run].count = versions->closings[run].count = 0;
    }
}

void et_free_versions(et_versions *versions)
{
    for (size_t run = 0; run < versions->count; run++) {
        free(versions->openings[run].at);
        free(versions->closings[run].at);
    }
    free(versions->bytes);
    free(versions->openings);
    free(versions->closings);
}

int64_t et_shortest_version(const et_versions *versions)
{
    int64_t shortest = versions->bytes[0];
    for (size_t run = 1; run < versions->count; run++)
        shortest = ET_MIN(shortest, versions->bytes[run]);
    return shortest;
}

bool et_are_even(const et_versions *versions)
{
    for (size_t run = 1; run < versions->count; run++)
        if (versions->bytes[run] != versions->bytes[0])
            return false;
    return true;
}

bool et_have_one_length(const et_versions *versions)
{
    int64_t most = et_shortest_version(versions) + ET_MOST_OFFSET;
    for (size_t run = 0; run < versions->count; run++)
        if (versions->bytes[run] > most)
            return false;
    return true;
}

void et_line_up(et_versions *versions)
{
    for (size_t run = 1; run < versions->count; run++) {
        /* Versions of nearly one length most likely end together. */
        int64_t lack = versions->bytes[0] - versions->bytes[run];
        int64_t guess = llabs(lack) <= ET_MOST_OFFSET ? lack : 0;
        int64_t offset = lack ? et_find_offset(&versions->openings[0], &versions->openings[run], guess) : 0;
        et_move_snippet(&versions->openings[run], offset);
        et_move_snippet(&versions->closings[run], offset);
    }
}

bool et_have_one_end(const et_versions *versions)
{
    int64_t end = versions->openings[0].at[0].start + versions->bytes[0];
    for (size_t run = 1; run < versions->count; run++)
        if (versions->openings[run].at[0].start + versions->bytes[run] != end)
            return false;
    return true;
}

int64_t et_find_overlap(const et_versions *versions, et_token_range *ranges)
{
    int64_t from = et_first_shared_boundary(versions->openings, versions->count);
    int64_t to = et_last_shared_boundary(versions->closings, versions->count);
    memset(ranges, 0, versions->count * sizeof *ranges);
    if (from == ET_NO_BOUNDARY || to <= from)
        return 0;
    for (size_t run = 0; run < versions->count; run++)
        ranges[run] = (et_token_range){(uint32_t)et_pos_after(&versions->openings[run], from),
                                       (uint32_t)et_pos_after(&versions->closings[run], to)};
    return to - from;
}
