/* What it means for a dump's segments to be in order: none starts before the frontier, which only moves on.
 */
#ifndef ET_SCAN_FRONTIER_H
#define ET_SCAN_FRONTIER_H

#include "scan/dump_reader.h"

/* A token's place in the order of a read. Documents come in the order of their numbers in the catalog. */
typedef struct et_token_place {
    uint32_t doc;
    int64_t pos;
} et_token_place;

static inline bool et_comes_before(et_token_place a, et_token_place b)
{
    return a.doc < b.doc || (a.doc == b.doc && a.pos < b.pos);
}

/* Moves the frontier on for the reader's next entry. False if that entry is out of order.
 *
 * Where a file states contexts, its windows may overlap. A mask or the end of a piece can cut a window into
 * segments, and the next window then starts before the last of them. So the frontier stays at the start of
 * the entry's window. */
static inline bool et_move_frontier(et_token_place *frontier, const et_dump_reader *reader,
                                    const et_entry *entry)
{
    enum { MOST_HELD_BACK = 1 << 20 };
    const et_segment *segment = &entry->segment;
    et_token_place earliest = {entry->doc, segment->pos};
    if (et_comes_before(earliest, *frontier))
        return false;
    if (segment->context && !reader->spill && !reader->dump->protocol.window)
        earliest.pos -= ET_MIN(segment->context - 1, MOST_HELD_BACK);
    if (et_comes_before(*frontier, earliest))
        *frontier = earliest;
    return true;
}

#endif
