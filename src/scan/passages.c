#include "scan/passages.h"

#include <stdlib.h>

static void end_last_passage(et_passages *passages, uint64_t piece, uint32_t strip)
{
    if (!passages->count)
        return;
    et_passage *last = &passages->at[passages->count - 1];
    last->piece_count = piece + 1 - last->start.piece;
    last->end_strip = strip;
}

bool et_begin_passage(et_passages *passages, uint32_t doc, et_location start)
{
    if (start.strip)
        end_last_passage(passages, start.piece, start.strip);
    else
        end_last_passage(passages, start.piece - 1, UINT32_MAX);
    return et_push(passages, (et_passage){.first_doc = doc, .start = start});
}

static int by_first_doc(const void *first, const void *second)
{
    const et_passage *a = first, *b = second;
    return (a->first_doc > b->first_doc) - (a->first_doc < b->first_doc);
}

void et_sort_passages(et_passages *passages, uint64_t piece_count)
{
    end_last_passage(passages, piece_count - 1, UINT32_MAX);
    qsort(passages->at, passages->count, sizeof *passages->at, by_first_doc);
}
