#include "scan/stints.h"

#include <stdlib.h>

static void end_last_stint(et_stints *stints, uint64_t piece, uint32_t strip)
{
    if (!stints->count)
        return;
    et_stint *last = &stints->at[stints->count - 1];
    last->piece_count = piece + 1 - last->start.piece;
    last->end_strip = strip;
}

bool et_begin_stint(et_stints *stints, uint32_t doc, et_location start)
{
    if (start.strip)
        end_last_stint(stints, start.piece, start.strip);
    else
        end_last_stint(stints, start.piece - 1, UINT32_MAX);
    return et_push(stints, (et_stint){.first_doc = doc, .start = start});
}

static int by_first_doc(const void *first, const void *second)
{
    const et_stint *a = first, *b = second;
    return (a->first_doc > b->first_doc) - (a->first_doc < b->first_doc);
}

void et_sort_stints(et_stints *stints, uint64_t piece_count)
{
    end_last_stint(stints, piece_count - 1, UINT32_MAX);
    qsort(stints->at, stints->count, sizeof *stints->at, by_first_doc);
}
