#include "scan/party.h"

et_accumulator *et_first_in_line(et_accumulator *accumulator)
{
    for (size_t i = 0; i < accumulator->awaited.count; i++)
        if (accumulator->awaited.at[i]->stage != ET_DONE)
            return et_first_in_line(accumulator->awaited.at[i]);
    /* One that is refused leaves the queue, so the wait is then for the one that was ahead of it. */
    et_accumulator *ahead = accumulator->ahead;
    while (ahead && ahead->stage == ET_REFUSED)
        ahead = ahead->ahead;
    return ahead && ahead->stage != ET_DONE ? et_first_in_line(ahead) : accumulator;
}

static bool inherit_refusal(et_accumulator *accumulator, et_accumulator *const *others, size_t count)
{
    for (size_t i = 0; i < count && !et_is_over(accumulator); i++)
        if (others[i]->stage == ET_REFUSED) {
            accumulator->refusal = others[i]->refusal;
            accumulator->stage = ET_REFUSED;
            return true;
        }
    return false;
}

void et_pass_on_refusals(const et_party *all)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (size_t i = 0; i < all->count; i++) {
            et_accumulator *accumulator = all->at[i];
            has_spread |= inherit_refusal(accumulator, accumulator->checks.at, accumulator->checks.count);
            has_spread |= inherit_refusal(accumulator, accumulator->awaited.at, accumulator->awaited.count);
        }
    }
}

void et_start_over(const et_party *all)
{
    for (size_t i = 0; i < all->count; i++)
        if (!et_is_over(all->at[i])) {
            all->at[i]->stage = ET_UNTRIED;
            all->at[i]->attempts = 0;
        }
}

static bool has_needed_dump(const bool *is_needed, const et_accumulator *accumulator)
{
    for (size_t i = 0; i < accumulator->run_count; i++)
        if (is_needed[accumulator->runs[i].number])
            return true;
    return false;
}

/* Returns whether any of its dumps was not needed before. */
static bool need_dumps_of(bool *is_needed, const et_accumulator *accumulator)
{
    bool is_any_new = false;
    for (size_t i = 0; i < accumulator->run_count; i++) {
        is_any_new |= !is_needed[accumulator->runs[i].number];
        is_needed[accumulator->runs[i].number] = true;
    }
    return is_any_new;
}

void et_gather_party(const et_party *all, const et_accumulator *host, et_party *party, bool *is_needed)
{
    for (bool has_grown = need_dumps_of(is_needed, host); has_grown;) {
        has_grown = false;
        party->count = 0;
        for (size_t i = 0; i < all->count; i++) {
            et_accumulator *accumulator = all->at[i];
            if (!has_needed_dump(is_needed, accumulator) || !et_can_run(accumulator))
                continue;
            party->at[party->count++] = accumulator;
            has_grown |= need_dumps_of(is_needed, accumulator);
        }
    }
}

et_field_set et_wants_of_dump(const et_party *all, size_t number)
{
    et_field_set wants = 0;
    for (size_t i = 0; i < all->count; i++) {
        const et_accumulator *accumulator = all->at[i];
        for (size_t run = 0; run < accumulator->run_count && !et_is_over(accumulator); run++)
            if (accumulator->runs[run].number == number)
                wants |= accumulator->runs[run].wants;
    }
    return wants;
}
