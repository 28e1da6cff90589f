#include "scan/first_window.h"

#include "base/kernels.h"
#include "stats/jackknife.h"
#include "stats/octave.h"

enum { MOST_EXAMINED = 1 << 21, SEGMENT_COST = 32, LEAST_WINDOW = 16 };

#define LEAST_GAP 0.2
/* A title or a licence can save this many nats in the late part of a short first window. */
#define OPENING_NATS 32.0
#define CONFIDENCE 0.999

/* A window's late part starts after the largest power of two that is at most half of it. */
static size_t first_late_octave(int64_t window)
{
    return et_octave_of(window / 2 + 1);
}

static int64_t least_late_context(int64_t window)
{
    return (INT64_C(1) << first_late_octave(window)) / 2 + 1;
}

static double late_length(int64_t window)
{
    return (double)(window - least_late_context(window) + 1);
}

static void add_part(et_window_watch *watch, et_loss_sum *sum, et_segment part)
{
    sum->loss += part.count ? et_sum(et_losses(&part), part.count) : 0;
    sum->count += part.count;
    watch->examined += part.count;
}

static void add_first(et_window_watch *watch, const et_segment *segment)
{
    int64_t last = et_last_context(segment);
    size_t octave =
        ET_MAX(et_octave_of(segment->context), first_late_octave(ET_MAX(watch->window, LEAST_WINDOW)) - 1);
    for (; octave <= et_octave_of(last); octave++) {
        int64_t most = INT64_C(1) << octave;
        add_part(watch, &watch->open.first[octave], et_segment_within(segment, most / 2 + 1, most));
    }
    watch->open.largest = ET_MAX(watch->open.largest, last);
}

static void add_later(et_window_watch *watch, const et_segment *segment, int64_t shift)
{
    int64_t window = watch->window;
    et_segment late = et_segment_within(segment, least_late_context(window), window);
    for (int64_t pos = ET_MAX(late.pos, shift + window + 1), end; pos < et_segment_end(&late); pos = end) {
        int64_t index = (pos - shift - 1) / window;
        if (index > ET_WATCHED_WINDOWS)
            return;
        end = ET_MIN(et_segment_end(&late), shift + (index + 1) * window + 1);
        add_part(watch, &watch->open.later[index - 1], et_segment_part(&late, pos, end));
    }
}

static void add_document(et_window_watch *watch)
{
    const struct et_watched_document *document = &watch->open;
    double enough = late_length(watch->window) / 2;
    et_loss_sum first = {0};
    for (size_t octave = first_late_octave(watch->window); octave < ET_WATCHED_OCTAVES; octave++) {
        first.loss += document->first[octave].loss;
        first.count += document->first[octave].count;
    }
    if (first.count < enough || document->later[0].count < enough)
        return;
    double count = 0, gaps = 0, squares = 0;
    for (size_t i = 0; i < ET_WATCHED_WINDOWS && document->later[i].count >= enough; i++) {
        double gap = document->later[i].loss / document->later[i].count - first.loss / first.count;
        watch->jumps += i ? 0 : gap;
        gaps += gap;
        squares += gap * gap;
        count++;
    }
    et_loss_sum middle = document->first[first_late_octave(watch->window) - 1];
    watch->rises += middle.count ? first.loss / first.count - middle.loss / middle.count : 0;
    watch->documents++;
    watch->gaps += gaps / count;
    watch->gap_squares += gaps * gaps / (count * count);
    watch->squares += squares - gaps * gaps / count;
    watch->freedom += count - 1;
    watch->variance_units += 1 + 1 / count;
}

static void close_document(et_window_watch *watch)
{
    if (watch->window >= LEAST_WINDOW && watch->open.later[0].count)
        add_document(watch);
    watch->open = (struct et_watched_document){0};
}

static bool is_in_first_window(const et_segment *segment, int64_t shift)
{
    return et_segment_end(segment) - 1 - shift <= et_last_context(segment);
}

void et_watch_frame(et_window_watch *watch, const et_dump *dump, const et_frame *frame, et_segments scores,
                    int64_t shift)
{
    /* These tools put a BOS in every window. */
    bool is_immune = dump->preset == ET_PRESET_LLAMA_CPP || dump->preset == ET_PRESET_YARN;
    if (watch->examined > MOST_EXAMINED || !dump->has_context || is_immune)
        return;
    if (frame->doc != watch->doc)
        close_document(watch);
    watch->doc = frame->doc;
    if (!watch->window)
        watch->window = dump->protocol.window ? dump->protocol.window : dump->info.most_context;
    if (watch->window && frame->pos - shift > (ET_WATCHED_WINDOWS + 1) * watch->window)
        return;
    watch->examined += scores.count * SEGMENT_COST;
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++)
        if (is_in_first_window(next, shift))
            add_first(watch, next);
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++) {
        if (is_in_first_window(next, shift))
            continue;
        if (!watch->window && watch->open.largest)
            watch->window = ET_MAX(watch->open.largest, et_last_context(next));
        if (watch->window)
            add_later(watch, next, shift);
    }
}

double et_watch_finish(et_window_watch *watch)
{
    close_document(watch);
    if (!watch->documents)
        return 0;
    double count = watch->documents, gap = watch->gaps / count;
    /* With few documents, the spread of their later windows shows how far one window may stray. */
    bool has_many = count >= ET_LEAST_GROUPS;
    double variance = has_many ? (watch->gap_squares / count - gap * gap) / (count - 1)
                               : watch->squares / watch->freedom * watch->variance_units / (count * count);
    et_estimate found = {.value = gap,
                         .se = sqrt(fmax(variance, 0)),
                         .groups = (size_t)(has_many ? count : watch->freedom + 1)};
    /* An easy opening fades by degrees: loss rises within the first window, or goes on rising after the
     * second. */
    bool may_be_opening = watch->rises > watch->gaps / 4 || watch->jumps < watch->gaps * 3 / 4;
    double least = fmax(LEAST_GAP, may_be_opening ? OPENING_NATS / late_length(watch->window) : 0);
    return gap > least && watch->jumps > watch->gaps / 2 && et_with_interval(found, CONFIDENCE).low > 0 ? gap
                                                                                                        : 0;
}
