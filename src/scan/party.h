/* Parties: which of a scan's accumulators can run, and which of them run together. */
#ifndef ET_SCAN_PARTY_H
#define ET_SCAN_PARTY_H

#include "scan/accumulator.h"

typedef ET_VECTOR(et_accumulator *) et_party;

static inline bool et_is_over(const et_accumulator *accumulator)
{
    return accumulator->stage == ET_DONE || accumulator->stage == ET_REFUSED;
}

/* The accumulator itself if it has nothing left to wait for; else the one that must run first. */
et_accumulator *et_first_in_line(et_accumulator *accumulator);

static inline bool et_can_run(et_accumulator *accumulator)
{
    return !et_is_over(accumulator) && et_first_in_line(accumulator) == accumulator;
}

/* Refuses each that relies on or waits for one that is refused, however long the chain. */
void et_pass_on_refusals(const et_party *all);

/* Has those that are not over forget what they learned, since their frames were incomplete or out of step. */
void et_start_over(const et_party *all);

/* Fills party, which has room for all, with those that can run and share a dump with the host, directly or
 * through others. Marks their dumps, by number, in is_needed, which starts false. */
void et_gather_party(const et_party *all, const et_accumulator *host, et_party *party, bool *is_needed);

/* It includes what those that are waiting want, since a survey or a sorted dump may be kept for them. */
et_field_set et_wants_of_dump(const et_party *all, size_t number);

#endif
