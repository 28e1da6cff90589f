#include "scan/tidy.h"

#include "base/text.h"

#include <math.h>

/* Scoring a text twice in bfloat16 moves losses by up to this much, as a root mean square; no single one
 * moves by a whole nat. */
#define NOISE_RMS 0.1
#define NOISE_MOST 1.0
enum { ENOUGH_REPEATS = 32 };

int64_t et_common_divisor(int64_t a, int64_t b)
{
    if (a && !(a & (a - 1)) && !(b & (a - 1)))
        return a;
    while (a) {
        int64_t rest = b % a;
        b = a;
        a = rest;
    }
    return b < 0 ? -b : b;
}

static void note_all(const et_scores *scores, et_facts *facts)
{
    uint64_t count = 0;
    int64_t largest = facts->largest, spacing = facts->spacing;
    for (const et_segment *next = scores->all.at; next < scores->all.at + scores->all.count; next++) {
        count += next->count;
        largest = ET_MAX(largest, et_last_context(next));
        if (!next->context)
            continue;
        bool slides = !next->step && next->count > 1;
        spacing = slides ? 1 : et_common_divisor(spacing, next->pos - scores->shift - next->context);
    }
    facts->scores += count;
    facts->largest = largest;
    facts->spacing = spacing;
}

static void note_selected(const et_scores *scores, et_facts *facts)
{
    et_segments selected = scores->selected;
    uint64_t count = 0;
    int64_t largest = facts->selected_largest, later_least = facts->later_least;
    for (const et_segment *next = selected.at; next < selected.at + selected.count; next++) {
        count += next->count;
        largest = ET_MAX(largest, et_last_context(next));
        if (et_segment_end(next) - 1 - scores->shift > et_last_context(next))
            later_least = et_least_known(later_least, next->context);
    }
    facts->selected += count;
    facts->selected_largest = largest;
    facts->later_least = later_least;
}

static bool exceeds_noise(const et_repeats *repeats)
{
    return repeats->worst > NOISE_MOST || repeats->squares > NOISE_RMS * NOISE_RMS * (double)repeats->count;
}

static void add_repeats(et_tidying *to, const et_repeats *repeats, const char *doc)
{
    to->repeats.count += repeats->count;
    to->repeats.squares += repeats->squares;
    if (repeats->worst > to->repeats.worst) {
        to->repeats.worst = repeats->worst;
        to->repeats.worst_pos = repeats->worst_pos;
        et_format_into(to->worst_doc, sizeof to->worst_doc, "%s", doc);
    }
}

bool et_tidy(const et_dump *dump, const et_frame *frame, et_scores *scores, et_arena *arena, et_tidying *seen)
{
    const et_keys *keys = &dump->keys;
    scores->largest = scores->all;
    if (scores->all.count > 1) {
        et_repeats repeats = {0};
        if (!et_remove_repeats(arena, scores->all, &scores->all, &repeats) ||
            !et_select_largest(arena, scores->all, &scores->largest))
            return false;
        if (repeats.count) {
            char doc[sizeof seen->worst_doc];
            repeats.worst_pos -= scores->shift;
            add_repeats(seen, &repeats, et_frame_doc_name(frame, doc, sizeof doc));
            seen->has_conflict |= repeats.count >= ENOUGH_REPEATS && exceeds_noise(&repeats);
        }
    }
    seen->facts.tokens += et_count_scores(scores->largest);
    scores->selected = keys->at_all ? scores->all : scores->largest;
    if (keys->at_window && !et_select_protocol(arena, scores->all, keys->at_window, keys->at_stride,
                                               scores->shift, &scores->selected))
        return false;
    note_all(scores, &seen->facts);
    note_selected(scores, &seen->facts);
    return true;
}

void et_tidying_merge(et_tidying *whole, et_tidying *part)
{
    et_facts *to = &whole->facts;
    const et_facts *from = &part->facts;
    to->scores += from->scores;
    to->tokens += from->tokens;
    to->selected += from->selected;
    to->repeated += part->repeats.count;
    to->largest = ET_MAX(to->largest, from->largest);
    to->selected_largest = ET_MAX(to->selected_largest, from->selected_largest);
    to->spacing = et_common_divisor(to->spacing, from->spacing);
    to->later_least = et_least_known(to->later_least, from->later_least);
    add_repeats(whole, &part->repeats, part->worst_doc);
    whole->has_conflict |= part->has_conflict;
    *part = (et_tidying){0};
}

static int refuse_conflict(const et_tidying *whole, const et_dump *dump, et_error *error)
{
    const et_repeats *repeats = &whole->repeats;
    et_fail(error,
            "conflict: %llu scores repeat the token and context of another and differ from it, here by %.3g "
            "nats (RMS %.3g)",
            (unsigned long long)repeats->count, repeats->worst,
            sqrt(repeats->squares / (double)repeats->count));
    et_place(error, "document %s, position %lld", whole->worst_doc, (long long)repeats->worst_pos);
    return et_remedy(error, "keep one run in a dump%s%s",
                     dump->shards.count > 1 ? "; if ids restart in each shard, add ids=per-shard" : "",
                     dump->info.layout == ET_LAYOUT_LIST
                         ? "; if ids start again in each batch, add ids=restart; if lists continue their "
                           "document, add rows=stream"
                         : "");
}

static int refuse_protocol(const et_facts *facts, const et_dump *dump, et_error *error)
{
    et_fail(error, "the dump holds window %lld at stride %lld for only %llu of its %llu tokens",
            (long long)dump->keys.at_window, (long long)dump->keys.at_stride,
            (unsigned long long)facts->selected, (unsigned long long)facts->tokens);
    if (facts->scores == facts->tokens)
        return et_remedy(error, "it keeps one score a token, so it holds its own window and stride alone; "
                                "score again with all positions kept");
    return et_remedy(
        error,
        "its largest context is %lld and its windows start at multiples of %lld; choose a window no longer "
        "and a stride that is a multiple of that, and start windows up to each document's end",
        (long long)facts->largest, (long long)(facts->spacing ? facts->spacing : facts->largest));
}

int et_tidying_check(const et_tidying *whole, const et_dump *dump, et_error *error)
{
    const et_facts *facts = &whole->facts;
    if (!facts->scores) {
        et_fail(error, "there are no scores in it");
        et_remedy(error, "check that the run finished and that its scores are not all masked");
    } else if (whole->has_conflict || exceeds_noise(&whole->repeats)) {
        refuse_conflict(whole, dump, error);
    } else if (facts->selected < facts->tokens) {
        refuse_protocol(facts, dump, error);
    } else {
        return 0;
    }
    return et_in_file(error, dump->path);
}
