#include "formats/json/slice.h"

#include "base/system.h"

enum {
    MOST_PIECE_MIB = 32,
    MOST_KEY_BYTES = 4 * ET_NAME_SIZE, /* with the white space before it */
    MOST_FIELDS = 128,
    MOST_COLUMNS = 32,
    SAMPLE_LIST_BYTES = 1 << 15,
    SAMPLE_RECORD_BYTES = 1 << 23,
    SAMPLE_LEAST_RECORD_BYTES = 1 << 19
};

typedef struct writer {
    const et_json_outline *outline;
    et_bytes *text;
    et_error *error;
    const et_json_slicer *slicer;
    et_json_slice *slice;
} writer;

static int fail_too_large(et_error *error)
{
    et_fail(error, "an id, a token or the other fields of one record take more than the limit of %d MiB",
            MOST_PIECE_MIB);
    return et_remedy(error, "write one document a line, with its scores in a list");
}

static int put(const writer *out, const char *text)
{
    for (; *text; text++)
        if (!et_push(out->text, *text))
            return et_fail_memory(out->error);
    return 0;
}

static int copy(const writer *out, uint64_t offset, uint64_t end)
{
    et_bytes *text = out->text;
    if (text->count + (end - offset) > (uint64_t)MOST_PIECE_MIB << 20)
        return fail_too_large(out->error);
    size_t size = (size_t)(end - offset);
    if (!et_reserve(text, text->count + size + 1))
        return et_fail_memory(out->error);
    text->count += size;
    return et_json_outline_read(out->outline, text->at + text->count - size, offset, size, out->error);
}

static int put_opener(const writer *out, const et_json_large *large)
{
    return put(out, (char[]){large->opener, '\0'});
}

static int put_closer(const writer *out, const et_json_large *large)
{
    return put(out, !large->opener ? "" : large->opener == '[' ? "]" : "}");
}

/* Writes a part, except for a large item itself. */
static int put_part(const writer *out, const et_json_large *large, const et_json_part *part, bool is_first)
{
    if (!is_first && large->opener && put(out, ","))
        return -1;
    if (!part->large)
        return copy(out, part->offset, part->end);
    return large->opener == '{' ? copy(out, part->offset, part->large->offset) : 0;
}

static bool can_enter(const et_json_step *step, const et_json_large *large)
{
    return et_json_step_kind(step) == ET_JSON_OBJECT ? large->opener == '{'
                                                     : large->opener == '[' || !large->opener;
}

/* Whether a step leads to a large item: 1, 0 or -1. */
static int leads_to(const et_json_outline *outline, const et_json_step *step, const et_json_part *part,
                    et_error *error)
{
    if (step->move != ET_JSON_TO_KEY)
        return et_json_is_axis(step) || step->number == part->first;
    char text[MOST_KEY_BYTES];
    size_t size = (size_t)ET_MIN(part->large->offset - part->offset, sizeof text);
    if (et_json_outline_read(outline, text, part->large->offset - size, size, error))
        return -1;
    const char *open = memchr(text, '"', size), *close = et_find_last(text, size, '"');
    return open && (size_t)(close - open) == step->number + 1 && !memcmp(open + 1, step->key, step->number);
}

/* The first part that holds the item or a later one. */
static size_t part_with(const et_json_large *large, uint64_t item)
{
    size_t low = 0, high = large->parts.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (large->parts.at[middle].first + large->parts.at[middle].count <= item)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_slot(unsigned slots, int slot)
{
    return slots >> slot & 1;
}

/* Widens *parts to those of large that one path needs at this step. */
static void widen(const et_json_slicer *slicer, const et_json_path *path, unsigned step,
                  struct et_json_cut *parts)
{
    const et_json_large *large = parts->large;
    size_t from = 0, to = large->parts.count;
    for (unsigned axis = 0; axis < ET_MIN(path->axes, slicer->axes); axis++) {
        const struct et_json_cut *cut = &slicer->cuts[axis];
        if (path->axis_step[axis] != step)
            continue;
        const et_json_part *last = &cut->large->parts.at[cut->to - 1];
        /* A list of tokens may have one more item than its scores. */
        uint64_t last_item = last->first + last->count - (large->count == cut->large->count);
        from = part_with(large, cut->large->parts.at[cut->from].first);
        to = ET_MIN(part_with(large, last_item) + 1, to);
    }
    parts->from = ET_MIN(parts->from, from);
    parts->to = ET_MAX(parts->to, to);
}

static int put_large(const writer *out, const et_json_large *large, unsigned slots, unsigned step);

static int put_large_item(const writer *out, const et_json_part *part, unsigned slots, unsigned step)
{
    unsigned inside = 0;
    for (int slot = 0; slot < ET_JSON_SLOTS; slot++) {
        const et_json_step *next = &out->slicer->plan->paths[slot].steps[step];
        int leads = has_slot(slots, slot) ? leads_to(out->outline, next, part, out->error) : 0;
        if (leads < 0)
            return -1;
        inside |= (unsigned)leads << slot;
    }
    return put_large(out, part->large, inside, step + 1);
}

static int put_parts(const writer *out, const struct et_json_cut *parts, unsigned slots, unsigned step)
{
    const et_json_large *large = parts->large;
    const struct et_json_cut *scores = &out->slicer->cuts[out->slicer->axes - 1];
    uint64_t skipped = parts->from < parts->to ? large->parts.at[parts->from].first : 0;
    if (large->opener && !et_push(&out->slice->gaps, (et_json_gap){out->text->count, skipped, large->count}))
        return et_fail_memory(out->error);
    if (put_opener(out, large))
        return -1;
    if (large == scores->large)
        out->slice->from = out->slice->to = out->text->count;
    for (size_t i = parts->from; i < parts->to; i++) {
        const et_json_part *part = &large->parts.at[i];
        if (put_part(out, large, part, i == parts->from) ||
            (part->large && put_large_item(out, part, slots, step)))
            return -1;
        if (large == scores->large && !part->large)
            out->slice->to = out->text->count;
    }
    return put_closer(out, large);
}

/* Writes what the paths in slots, which have come to large by this step, need of it. */
static int put_large(const writer *out, const et_json_large *large, unsigned slots, unsigned step)
{
    struct et_json_cut parts = {large, large->parts.count, 0};
    unsigned entering = 0;
    for (int slot = 0; slot < ET_JSON_SLOTS; slot++) {
        const et_json_path *path = &out->slicer->plan->paths[slot];
        if (!has_slot(slots, slot))
            continue;
        if (large->is_partial && (step == path->length || !et_json_is_axis(&path->steps[step])))
            return fail_too_large(out->error);
        if (step == path->length)
            return copy(out, large->offset, large->end);
        if (can_enter(&path->steps[step], large)) {
            entering |= 1U << slot;
            widen(out->slicer, path, step, &parts);
        }
    }
    return entering ? put_parts(out, &parts, entering, step) : put(out, "null");
}

/* Follows the scores' path from a large item of an axis to the next axis, as long as the values are large. */
static int find_next_axis(const et_json_slicer *slicer, const et_json_large **found, et_error *error)
{
    const et_json_path *path = &slicer->plan->paths[ET_JSON_VALUE];
    for (unsigned i = path->axis_step[slicer->axes - 1] + 1; *found; i++) {
        const et_json_large *large = *found;
        *found = NULL;
        if (slicer->axes == path->axes || !can_enter(&path->steps[i], large))
            break;
        if (et_json_is_axis(&path->steps[i])) {
            *found = large;
            break;
        }
        for (size_t k = 0; k < large->parts.count && !*found; k++) {
            const et_json_part *part = &large->parts.at[k];
            int leads = part->large ? leads_to(slicer->outline, &path->steps[i], part, error) : 0;
            if (leads < 0)
                return -1;
            *found = leads ? part->large : NULL;
        }
    }
    return 0;
}

static void take_small_parts(const et_json_slicer *slicer, struct et_json_cut *cut)
{
    const et_json_part *parts = cut->large->parts.at, *first = &parts[cut->from];
    while (cut->to < cut->large->parts.count && !parts[cut->to].large &&
           parts[cut->to].end - first->offset <= slicer->piece_size &&
           parts[cut->to].first - first->first <= slicer->piece_size / 8)
        cut->to++;
}

static int advance(et_json_slicer *slicer, et_error *error)
{
    while (slicer->axes) {
        struct et_json_cut *cut = &slicer->cuts[slicer->axes - 1];
        if (cut->to == cut->large->parts.count) {
            slicer->axes--;
            continue;
        }
        cut->from = cut->to++;
        const et_json_large *inner = cut->large->parts.at[cut->from].large;
        if (!inner)
            take_small_parts(slicer, cut);
        if (find_next_axis(slicer, &inner, error))
            return -1;
        if (!inner)
            return 1;
        slicer->cuts[slicer->axes++] = (struct et_json_cut){inner, 0, 0};
    }
    return 0;
}

void et_json_slicer_start(et_json_slicer *slicer, const et_json_large *stretch)
{
    slicer->cuts[0] = (struct et_json_cut){stretch, 0, 0};
    slicer->axes = 1;
}

int et_json_slice_next(et_json_slicer *slicer, et_bytes *text, et_json_slice *slice, et_error *error)
{
    int status = advance(slicer, error);
    if (status <= 0)
        return status;
    const struct et_json_cut *cut = &slicer->cuts[slicer->axes - 1];
    slice->line = cut->large->parts.at[cut->from].line;
    slice->end_line = cut->large->parts.at[cut->to - 1].end_line;
    slice->gaps.count = text->count = 0;
    unsigned slots = 0;
    for (int slot = 0; slot < ET_JSON_SLOTS; slot++)
        slots |= (unsigned)et_json_reads(slicer->plan, slot) << slot;
    const writer out = {slicer->outline, text, error, slicer, slice};
    return put_large(&out, slicer->cuts[0].large, slots, 0) ? -1 : 1;
}

bool et_json_list_goes_on(const et_json_slicer *slicer)
{
    const struct et_json_cut *cut = &slicer->cuts[slicer->plan->token_axis];
    return slicer->axes > slicer->plan->token_axis && cut->to < cut->large->parts.count;
}

bool et_json_list_went_on(const et_json_slicer *slicer)
{
    return slicer->axes > slicer->plan->token_axis && slicer->cuts[slicer->plan->token_axis].from;
}

/* A little of a list shows what its items are like, but any member of a record may be the one that matters.
 */
static int put_sample(const writer *out, const et_json_large *large, size_t record_bytes)
{
    if (large->opener == '"')
        return put(out, "\"text\"");
    if (put_opener(out, large))
        return -1;
    bool is_object = large->opener == '{';
    /* A short list may be a table's row. */
    bool is_record = is_object ? large->count <= MOST_FIELDS
                               : large->opener && !large->is_partial && large->count <= MOST_COLUMNS;
    size_t end = out->text->count + (is_record ? record_bytes : SAMPLE_LIST_BYTES);
    size_t inner_bytes = is_record ? ET_MAX(record_bytes / 4, SAMPLE_LEAST_RECORD_BYTES) : record_bytes;
    /* It takes two members to see that an object is keyed by document. */
    for (size_t i = 0; i < large->parts.count && (i <= is_object || out->text->count < end); i++) {
        const et_json_part *part = &large->parts.at[i];
        if (put_part(out, large, part, !i) || (part->large && put_sample(out, part->large, inner_bytes)))
            return -1;
    }
    return put_closer(out, large);
}

int et_json_slice_sample(const et_json_outline *outline, const et_json_large *stretch, et_bytes *text,
                         et_error *error)
{
    text->count = 0;
    return put_sample(&(writer){outline, text, error, NULL, NULL}, stretch, SAMPLE_RECORD_BYTES);
}
