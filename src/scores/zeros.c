#include "scores/zeros.h"

enum {
    SUSPICIOUS_AT_AN_END = 8,
    SUSPICIOUS_INSIDE = 1024 /* between scores, as when one rank never wrote its part of an array */
};

#define KEYS_REMEDY "use zeros=padding to drop them, or zeros=keep if they are real"

/* Any stretch of SUSPICIOUS_INSIDE zeros covers one of the cells that are looked at. */
static bool has_many_zeros_together(const double *loss, size_t count)
{
    for (size_t cell = SUSPICIOUS_INSIDE - 1; cell < count; cell += SUSPICIOUS_INSIDE) {
        size_t first = cell, end = cell;
        while (end < count && end - cell < SUSPICIOUS_INSIDE && loss[end] == 0)
            end++;
        while (end > cell && first && loss[first - 1] == 0)
            first--;
        if (end - first >= SUSPICIOUS_INSIDE)
            return true;
    }
    return false;
}

void et_count_zeros(const et_batch *batch, et_strip *strip)
{
    uint32_t count = strip->kind == ET_STRIP_SCORES ? strip->count : 0, first = 0, end = count;
    const double *loss = count ? batch->loss.at + strip->first : NULL;
    while (first < count && loss[first] == 0)
        first++;
    while (end > first && loss[end - 1] == 0)
        end--;
    strip->leading_zeros = first;
    strip->trailing_zeros = first == count ? count : count - end;
    strip->has_inner_zeros =
        end - first > SUSPICIOUS_INSIDE && has_many_zeros_together(loss + first, end - first);
}

void et_zeros_take_file(et_zero_judge *judge, const et_keys *keys, const et_info *info)
{
    judge->rule = keys->zeros;
    judge->is_trusted = info->is_response || info->zeros_are_real;
}

static bool has_doubts(const et_zero_judge *judge)
{
    return !judge->rule && !judge->is_trusted;
}

/* The zeros that end where a strip's first other score is. */
static int judge_zeros_before(const et_zero_judge *judge, const et_strip *strip, et_error *error)
{
    if (judge->is_leading && judge->leading >= SUSPICIOUS_AT_AN_END && has_doubts(judge)) {
        et_fail(error, "the scores start with %llu exact zeros, which look like padding or unwritten data",
                (unsigned long long)judge->leading);
        return et_remedy(error,
                         "use zeros=padding if they are left padding, zeros=padding,left=context if the "
                         "model saw those tokens, or zeros=keep if they are real");
    }
    bool resumes = !judge->is_leading && judge->trailing + strip->leading_zeros >= SUSPICIOUS_INSIDE;
    if ((!resumes && !strip->has_inner_zeros) || judge->rule == ET_ZEROS_KEEP || judge->is_trusted)
        return 0;
    et_fail(error, "about here, %d or more scores in a row are exact zeros, which looks like unwritten data",
            SUSPICIOUS_INSIDE);
    return et_remedy(error, "score that part again, or use zeros=keep if they are real");
}

int et_zeros_judge_strip(et_zero_judge *judge, const et_strip *strip, uint64_t first_row, et_error *error)
{
    uint32_t before_trailing = strip->count - strip->trailing_zeros;
    judge->leading += strip->leading_zeros;
    if (before_trailing) {
        if (judge_zeros_before(judge, strip, error))
            return -1;
        judge->is_leading = false;
        judge->trailing = 0;
    }
    if (!judge->trailing)
        judge->trailing_row = first_row + strip->row + (uint64_t)before_trailing * strip->row_step;
    judge->trailing += strip->trailing_zeros;
    return 0;
}

int et_zeros_end_row(et_zero_judge *judge, et_error *error)
{
    /* The count goes on into the next row, since unwritten rows may each be too short to be suspicious. */
    if (!has_doubts(judge))
        judge->trailing = 0;
    if (judge->trailing < SUSPICIOUS_AT_AN_END)
        return 0;
    et_fail(error, "the scores end in %llu exact zeros, which look like padding or unwritten data",
            (unsigned long long)judge->trailing);
    return et_remedy(error, KEYS_REMEDY);
}

int et_zeros_conclude(const et_zero_judge *judge, et_error *error)
{
    if (judge->openings < 2 || judge->zero_openings < judge->openings || !has_doubts(judge))
        return 0;
    et_fail(error, "every document or row starts with an exact zero, which looks like a placeholder for an "
                   "unscored token");
    return et_remedy(error, KEYS_REMEDY);
}
