#include "analysis/windows/held.h"

#include "analysis/common/protocol.h"
#include "analysis/common/sample.h"

#include <stdlib.h>

/* Of runs that hold one protocol, a run's own comes first, then one at that window, and a sample last. */
static int by_protocol(const void *first, const void *second)
{
    const et_held *a = first, *b = second;
    if (a->window != b->window)
        return a->window < b->window ? -1 : 1;
    if (a->stride != b->stride)
        return a->stride < b->stride ? -1 : 1;
    if (a->is_sample != b->is_sample)
        return a->is_sample ? 1 : -1;
    if (a->is_own != b->is_own)
        return a->is_own ? -1 : 1;
    if (a->is_cut != b->is_cut)
        return a->is_cut ? 1 : -1;
    return (a->run > b->run) - (a->run < b->run);
}

typedef struct listing {
    const et_run *runs;
    const et_held_list *refuted;
    et_held_list *list;
} listing;

static bool propose(const listing *self, size_t run, int64_t window, int64_t stride)
{
    et_held protocol = {.run = run,
                        .window = window,
                        .stride = stride,
                        .is_cut = window < self->runs[run].facts.largest,
                        .has_slid = true};
    for (size_t i = 0; i < self->refuted->count; i++)
        if (by_protocol(&self->refuted->at[i], &protocol) == 0)
            return true;
    return et_push(self->list, protocol);
}

bool et_may_hold(const et_run *run, int64_t window)
{
    const et_facts *facts = &run->facts;
    if (facts->scores == facts->tokens || !facts->spacing || run->dump->keys.at_window)
        return false;
    if (et_protocol_of(run).is_sample)
        return false;
    return run->dump->metadata.prefixes == ET_PREFIXES_NO ? window == facts->largest
                                                          : window <= facts->largest;
}

/* Proposes the finest stride and the nonoverlapping one, and if asked the doublings between them. */
static bool propose_strides(const listing *self, size_t run, int64_t window, bool with_doublings)
{
    int64_t spacing = self->runs[run].facts.spacing;
    if (!et_may_hold(&self->runs[run], window))
        return true;
    for (int64_t stride = spacing; stride < window && (with_doublings || stride == spacing); stride *= 2)
        if (!propose(self, run, window, stride))
            return false;
    return window % spacing || propose(self, run, window, window);
}

/* The list starts with each run's own protocol. Their windows are of most interest, then powers of two. */
static bool propose_derived(const listing *self, size_t run, size_t count)
{
    for (size_t other = 0; other < count; other++)
        if (!propose_strides(self, run, self->list->at[other].window, true))
            return false;
    for (int64_t window = 2; window < self->list->at[run].window; window *= 2)
        if (!propose_strides(self, run, window, false))
            return false;
    return true;
}

static void keep_one_of_each(et_held_list *list)
{
    qsort(list->at, list->count, sizeof *list->at, by_protocol);
    et_held *kept = list->at;
    for (const et_held *next = kept + 1; next < list->at + list->count; next++)
        if (next->window != kept->window || next->stride != kept->stride ||
            next->is_sample != kept->is_sample)
            *++kept = *next;
    list->count = (size_t)(kept - list->at) + 1;
}

bool et_list_held(const et_run *runs, size_t count, const et_held_list *refuted, et_held_list *list)
{
    for (size_t run = 0; run < count; run++) {
        et_run_protocol own = et_protocol_of(&runs[run]);
        int64_t stride = own.is_sample ? et_fine_stride(own.window) : own.stride;
        et_held protocol = {
            run, own.window, stride, .is_own = true, .has_slid = own.has_slid, .is_sample = own.is_sample};
        if (!et_push(list, protocol))
            return false;
    }
    for (size_t run = 0; run < count; run++)
        if (!propose_derived(&(listing){runs, refuted, list}, run, count))
            return false;
    keep_one_of_each(list);
    return true;
}

bool et_is_same_held(const et_held_list *a, const et_held_list *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (by_protocol(&a->at[i], &b->at[i]) != 0 || a->at[i].has_slid != b->at[i].has_slid)
            return false;
    return true;
}
