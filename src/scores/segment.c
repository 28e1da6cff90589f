#include "scores/segment.h"

#include "base/kernels.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint64_t et_count_scores(et_segments segments)
{
    uint64_t count = 0;
    for (size_t i = 0; i < segments.count; i++)
        count += segments.at[i].count;
    return count;
}

double et_sum_losses(et_segments segments)
{
    double sum = 0;
    for (size_t i = 0; i < segments.count; i++)
        sum += et_sum(et_losses(&segments.at[i]), segments.at[i].count);
    return sum;
}

ET_VECTORISED
double et_sum_bytes(et_segments segments)
{
    uint64_t sum = 0;
    uint32_t largest = 0;
    for (size_t i = 0; i < segments.count; i++) {
        const uint32_t *bytes = et_segment_column(&segments.at[i], ET_FIELD_BYTES);
        if (!bytes)
            return NAN;
        for (size_t j = 0, count = segments.at[i].count; j < count; j++) {
            sum += bytes[j];
            largest = ET_MAX(largest, bytes[j]);
        }
    }
    return largest == ET_MISSING ? NAN : (double)sum;
}

bool et_select_between(et_arena *arena, et_segments segments, int64_t pos, int64_t end, et_segments *selected)
{
    et_segment *list = et_arena_take(arena, segments.count, sizeof *list);
    if (!list)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < segments.count; i++) {
        const et_segment *next = &segments.at[i];
        if (next->pos < end && et_segment_end(next) > pos)
            list[count++] = et_segment_part(next, ET_MAX(pos, next->pos), ET_MIN(end, et_segment_end(next)));
    }
    *selected = (et_segments){list, count};
    return true;
}

/* The pos of the first input of the first score's window. */
static int64_t window_start(const et_segment *segment)
{
    return segment->context ? segment->pos - segment->context : 0;
}

/* Whether each score comes from a window of its own. */
static bool slides(const et_segment *segment)
{
    return segment->context && !segment->step && segment->count > 1;
}

static bool is_disjoint(et_segments segments)
{
    for (size_t i = 1; i < segments.count; i++)
        if (segments.at[i].pos < et_segment_end(&segments.at[i - 1]))
            return false;
    return true;
}

/* Whether the segments are in the order of their windows, with no score repeated. */
static bool is_window_by_window(et_segments segments)
{
    for (size_t i = 0; i < segments.count; i++) {
        const et_segment *next = &segments.at[i];
        if (slides(next))
            return false;
        int64_t advance = i ? window_start(next) - window_start(next - 1) : 1;
        if (advance < 0 || (advance == 0 && next->pos < et_segment_end(next - 1)))
            return false;
    }
    return true;
}

static int by_window(const void *first, const void *second)
{
    const et_segment *a = first, *b = second;
    int64_t order = window_start(a) != window_start(b) ? window_start(a) - window_start(b) : a->pos - b->pos;
    return (order > 0) - (order < 0);
}

static int by_pos(const void *first, const void *second)
{
    const et_segment *a = first, *b = second;
    return (a->pos > b->pos) - (a->pos < b->pos);
}

static et_segment single(const et_segment *segment, int64_t pos)
{
    et_segment score = et_segment_part(segment, pos, pos + 1);
    score.step = score.context != 0;
    return score;
}

/* Appends a score, as part of the last segment where it continues that. */
static void append_score(et_segment *list, size_t *count, et_segment score)
{
    et_segment *last = *count ? &list[*count - 1] : NULL;
    if (last && last->batch == score.batch && last->cell + last->count == score.cell &&
        et_segment_end(last) == score.pos && et_context_at(last, score.pos) == score.context &&
        last->domain == score.domain)
        last->count++;
    else
        list[(*count)++] = score;
}

/* An order of values that favours neither high nor low ones. */
static uint64_t scramble(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return et_mix(bits);
}

static size_t keep_one_of_each(et_segment *scores, size_t count, et_repeats *repeats)
{
    size_t kept = 0;
    for (size_t i = 0; i < count;) {
        et_segment chosen = scores[i];
        for (i++; i < count && by_window(&scores[i], &chosen) == 0; i++) {
            double difference = fabs(*et_losses(&scores[i]) - *et_losses(&chosen));
            repeats->count++;
            repeats->squares += difference * difference;
            if (difference > repeats->worst) {
                repeats->worst = difference;
                repeats->worst_pos = chosen.pos;
            }
            if (scramble(*et_losses(&scores[i])) < scramble(*et_losses(&chosen)))
                chosen = scores[i];
        }
        append_score(scores, &kept, chosen);
    }
    return kept;
}

bool et_remove_repeats(et_arena *arena, et_segments segments, et_segments *distinct, et_repeats *repeats)
{
    *distinct = segments;
    if (is_disjoint(segments) || is_window_by_window(segments))
        return true;

    et_segment *list = et_arena_take(arena, segments.count, sizeof *list);
    if (!list)
        return false;
    memcpy(list, segments.at, segments.count * sizeof *list);
    qsort(list, segments.count, sizeof *list, by_window);
    distinct->at = list;
    if (is_disjoint(*distinct) || is_window_by_window(*distinct))
        return true;

    size_t count = 0;
    if (!(list = et_arena_take(arena, et_count_scores(segments), sizeof *list)))
        return false;
    for (const et_segment *next = segments.at; next < segments.at + segments.count; next++)
        for (int64_t pos = next->pos; pos < et_segment_end(next); pos++)
            list[count++] = single(next, pos);
    qsort(list, count, sizeof *list, by_window);
    *distinct = (et_segments){list, keep_one_of_each(list, count, repeats)};
    return true;
}

static void find_span(et_segments segments, int64_t *first, int64_t *end)
{
    *first = segments.count ? segments.at[0].pos : 0;
    *end = *first;
    for (size_t i = 0; i < segments.count; i++) {
        *first = ET_MIN(*first, segments.at[i].pos);
        *end = ET_MAX(*end, et_segment_end(&segments.at[i]));
    }
}

/* Gives each token to the earliest window that scores it, one token at a time. */
static bool select_token_by_token(et_arena *arena, et_segments all, et_segments *selected)
{
    int64_t first, end;
    find_span(all, &first, &end);
    size_t length = (size_t)(end - first), count = 0;
    size_t *owner = et_arena_take(arena, length, sizeof *owner);
    et_segment *list = et_arena_take(arena, length, sizeof *list);
    if (!owner || !list)
        return false;
    memset(owner, 0, length * sizeof *owner);
    for (size_t i = all.count; i-- > 0;)
        for (int64_t pos = all.at[i].pos; pos < et_segment_end(&all.at[i]); pos++)
            owner[pos - first] = i + 1;
    for (int64_t pos = first; pos < end; pos++)
        if (owner[pos - first])
            append_score(list, &count, single(&all.at[owner[pos - first] - 1], pos));
    *selected = (et_segments){list, count};
    return true;
}

bool et_select_largest(et_arena *arena, et_segments all, et_segments *selected)
{
    *selected = all;
    if (is_disjoint(all))
        return true;
    et_segment *list = et_arena_take(arena, all.count, sizeof *list);
    if (!list)
        return false;
    /* Usually each window only adds tokens past the last. Every token from floor to covered is taken. */
    int64_t floor = all.at[0].pos, covered = floor;
    size_t count = 0;
    for (const et_segment *next = all.at; next < all.at + all.count; next++) {
        if (next->pos < floor)
            return select_token_by_token(arena, all, selected);
        if (next->pos > covered)
            floor = covered = next->pos;
        if (et_segment_end(next) > covered) {
            list[count++] = et_segment_part(next, covered, et_segment_end(next));
            covered = et_segment_end(next);
        }
    }
    *selected = (et_segments){list, count};
    return true;
}

/* Whether a segment's window is one of those that start a stride apart. */
static inline bool is_on_stride(const et_segment *segment, int64_t stride, int64_t shift)
{
    int64_t start = window_start(segment) - shift;
    bool is_power_of_two = !(stride & (stride - 1));
    return start >= 0 && !(is_power_of_two ? start & (stride - 1) : start % stride);
}

/* The part of a segment from such a window that the protocol keeps. */
static inline et_segment protocol_part(const et_segment *segment, int64_t window, int64_t stride,
                                       int64_t shift)
{
    return et_segment_within(segment, window_start(segment) > shift ? window - stride + 1 : 1, window);
}

bool et_select_protocol(et_arena *arena, et_segments all, int64_t window, int64_t stride, int64_t shift,
                        et_segments *selected)
{
    size_t room = all.count, count = 0;
    for (size_t i = 0; i < all.count; i++)
        room += slides(&all.at[i]) ? all.at[i].count / (size_t)stride + 1 : 0;
    et_segment *list = et_arena_take(arena, room, sizeof *list);
    if (!list)
        return false;
    for (const et_segment *next = all.at; next < all.at + all.count; next++) {
        if (!slides(next)) {
            if (!is_on_stride(next, stride, shift))
                continue;
            list[count] = protocol_part(next, window, stride, shift);
            count += list[count].count != 0;
            continue;
        }
        int64_t first = next->context + shift, end = et_segment_end(next);
        if (stride == 1 && next->context == window && next->pos >= first) {
            list[count++] = *next;
            continue;
        }
        if (first < next->pos)
            first += (next->pos - first + stride - 1) / stride * stride;
        for (int64_t pos = first; pos < end; pos += stride) {
            et_segment score = single(next, pos);
            if (is_on_stride(&score, stride, shift) && protocol_part(&score, window, stride, shift).count)
                list[count++] = score;
        }
    }
    *selected = (et_segments){list, count};
    if (!is_disjoint(*selected))
        qsort(list, count, sizeof *list, by_pos);
    return true;
}

/* Whether segments that are disjoint and ascending leave no gap. There is at least one. */
static bool are_unbroken(et_segments segments)
{
    int64_t span = et_segment_end(&segments.at[segments.count - 1]) - segments.at[0].pos;
    return et_count_scores(segments) == (uint64_t)span;
}

uint64_t et_count_shared(et_segments a, et_segments b)
{
    if (a.count && b.count && are_unbroken(a) && are_unbroken(b)) {
        int64_t end = ET_MIN(et_segment_end(&a.at[a.count - 1]), et_segment_end(&b.at[b.count - 1]));
        return (uint64_t)ET_MAX(end - ET_MAX(a.at[0].pos, b.at[0].pos), 0);
    }
    uint64_t count = 0;
    for (et_pair pair; et_take_pair(&a, &b, &pair);)
        count += pair.a.count;
    return count;
}

bool et_pair_tokens(et_arena *arena, et_segments a, et_segments b, et_pairs *pairs)
{
    et_pair *list = et_arena_take(arena, a.count + b.count, sizeof *list);
    if (!list)
        return false;
    size_t count = 0;
    while (et_take_pair(&a, &b, &list[count]))
        count++;
    *pairs = (et_pairs){list, count};
    return true;
}

/* Where two overlapping segments have the same context: everywhere, at one token or nowhere. */
static bool coincide(const et_segment *a, const et_segment *b, et_pair *pair)
{
    int64_t pos = ET_MAX(a->pos, b->pos), end = ET_MIN(et_segment_end(a), et_segment_end(b));
    int64_t gap = et_context_at(a, pos) - et_context_at(b, pos);
    if (a->step != b->step) {
        int64_t crossing = pos + (a->step ? -gap : gap);
        if (crossing < pos || crossing >= end)
            return false;
        pos = crossing;
        end = crossing + 1;
    } else if (gap) {
        return false;
    }
    *pair = (et_pair){et_segment_part(a, pos, end), et_segment_part(b, pos, end)};
    return true;
}

/* The low bits that the starts of all their windows have in common, as a mask. */
static uint64_t bits_of_every_start(et_segments segments)
{
    uint64_t differing = 0;
    for (const et_segment *next = segments.at; next < segments.at + segments.count; next++)
        differing |= (uint64_t)(window_start(next) ^ window_start(segments.at)) | slides(next);
    return (differing & -differing) - 1;
}

bool et_pair_scores(et_arena *arena, et_segments a, et_segments b, et_pairs *pairs)
{
    /* Scores coincide only if their windows start together. Of windows that overlap, most fail that by a
     * look at a few bits. */
    uint64_t mask = bits_of_every_start(a), start = a.count ? (uint64_t)window_start(a.at) : 0;
    size_t count = 0, room = a.count + 8, first = 0;
    et_pair *list = et_arena_take(arena, room, sizeof *list);
    for (const et_segment *next = b.at; list && next < b.at + b.count; next++) {
        if (((uint64_t)window_start(next) ^ start) & mask && !slides(next))
            continue;
        while (first && et_segment_end(&a.at[first - 1]) > next->pos)
            first--;
        while (first < a.count && et_segment_end(&a.at[first]) <= next->pos)
            first++;
        for (size_t i = first; list && i < a.count && a.at[i].pos < et_segment_end(next); i++) {
            count += coincide(&a.at[i], next, &list[count]);
            if (count == room) {
                et_pair *larger = et_arena_take(arena, room *= 2, sizeof *list);
                list = larger ? memcpy(larger, list, count * sizeof *list) : NULL;
            }
        }
    }
    *pairs = (et_pairs){list, count};
    return list;
}
