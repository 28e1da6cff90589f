/* What it means for a feed's segments to be in order. */
#ifndef ET_SCAN_ORDER_H
#define ET_SCAN_ORDER_H

#include "scan/feed.h"
#include "scores/segment.h"

/* A token's place in the order of a pass. */
typedef struct et_order_key {
    uint32_t rank; /* of its document */
    int64_t pos;
} et_order_key;

static inline bool et_comes_before(et_order_key a, et_order_key b)
{
    return a.rank < b.rank || (a.rank == b.rank && a.pos < b.pos);
}

/* Whether a segment may come next. floor is the key before which nothing more may come, and moves up. It
 * stays at the start of the segment's window, since a mask or a batch's end can cut a window into segments
 * and the next window then starts before the last of them. */
static inline bool et_keeps_order(et_order_key *floor, uint32_t rank, const et_segment *segment,
                                  const et_feed *feed)
{
    enum { MOST_HELD_BACK = 1 << 20 };
    et_order_key earliest = {rank, segment->pos};
    if (et_comes_before(earliest, *floor))
        return false;
    if (segment->context && !feed->store && !feed->dump->protocol.window)
        earliest.pos -= ET_MIN(segment->context - 1, MOST_HELD_BACK);
    if (et_comes_before(*floor, earliest))
        *floor = earliest;
    return true;
}

#endif
