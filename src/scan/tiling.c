#include "scan/tiling.h"

#include <stdlib.h>

/* Some tools leave this many tokens unscored before each window, which is no gap. */
enum { SLACK = 1 };

static void note_first(et_tiling *self, const et_segment *segment, int64_t shift)
{
    int64_t start = segment->pos - shift - segment->context;
    self->has_gap |= start > SLACK;
    self->latest_opening = ET_MAX(self->latest_opening, start);
    if (segment->pos - shift <= 1 + SLACK)
        return;
    if (segment->context == 1)
        self->late_openings++;
    else
        self->masks++;
}

static void note_later(et_tiling *self, const et_segment *segment)
{
    int64_t start = segment->pos - segment->context;
    if (start != self->start) {
        self->least_advance = et_least_known(self->least_advance, llabs(start - self->start));
        self->has_gap |= start > self->end;
        self->has_adjacent_windows |= start <= self->end;
    }
    if (segment->pos <= self->end + SLACK)
        return;
    if (segment->context == 1)
        self->skips++;
    else
        self->masks++;
}

void et_tile(et_tiling *tiling, et_segments scores, int64_t shift)
{
    et_tiling copy = *tiling, *self = &copy; /* A local copy can stay in registers. */
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++) {
        if (self->end)
            note_later(self, next);
        else
            note_first(self, next, shift);
        /* Where context stays the same, each score has a window of its own. */
        if (!next->step && next->count > 1) {
            self->least_advance = 1;
            self->has_adjacent_windows = true;
        }
        self->start = next->pos - next->context;
        self->end = ET_MAX(self->end, et_segment_end(next));
    }
    *tiling = copy;
}

void et_tiling_finish(const et_tiling *self, et_facts *facts)
{
    /* Documents that open later than a window's length may only be numbered on from the one before. */
    uint64_t late_openings = self->latest_opening <= facts->largest ? self->late_openings : 0;
    facts->leaves_gaps = self->has_gap && !self->has_adjacent_windows;
    facts->skips_windows = self->skips + late_openings > self->masks;
    facts->least_advance = self->least_advance;
}
