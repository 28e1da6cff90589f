#include "result/runs.h"

#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"
#include "result/rounding.h"

#include <string.h>

/* The first tokens of shorter windows than this are too much of the text to overlook. */
enum { SHORTEST_FORGIVEN_WINDOW = 32 };

static bool have_one_stem(const et_name *names, const et_run *a, const et_run *b)
{
    size_t length = et_stem_length(et_run_name(names, a), et_protocol_of(a).window);
    return length == et_stem_length(et_run_name(names, b), et_protocol_of(b).window) &&
           strncmp(et_run_name(names, a), et_run_name(names, b), length) == 0;
}

const char *et_model_name(const et_accumulator *model, const et_name *names, et_dump_list shown)
{
    const et_run *namesake = model->runs;
    for (const et_run *run = model->runs; run < model->runs + model->run_count; run++)
        if (et_outnames(run->dump, et_protocol_of(run).window, et_protocol_of(namesake).window))
            namesake = run;
    const char *name = namesake->dump->metadata.model;
    bool is_usable = et_goes_by_model(namesake->dump);
    for (const size_t *other = shown.at; other < shown.at + shown.count && is_usable; other++)
        if (!et_find_run(model->runs, model->run_count, *other))
            is_usable = strcmp(et_scan_dump(model->scan, *other)->metadata.model, name) != 0 &&
                        strcmp(names[*other].text, name) != 0;
    if (is_usable)
        return name;
    return et_run_name(names, have_one_stem(names, model->runs, namesake) ? model->runs : namesake);
}

void et_say_findings(et_result *result, const char *name, const et_run *run)
{
    const et_dump *dump = run->dump;
    const et_facts *facts = &run->facts;
    if (facts->cells.skipped)
        et_say(result, ET_FINDING,
               "%s: dropped %llu scores that are NaN, infinite or sentinels (invalid=skip).", name,
               (unsigned long long)facts->cells.skipped);
    if (facts->cells.replaced)
        et_say(result, ET_FINDING,
               "%s: %llu tokens hold the replacement character U+FFFD and count its three bytes, as when a "
               "part of a character is decoded alone. Bits per byte are then too low: take bytes from the "
               "text itself.",
               name, (unsigned long long)facts->cells.replaced);
    if (facts->repeated)
        et_say(result, ET_FINDING,
               "%s: %llu scores repeat another's document, position and context, and count once.", name,
               (unsigned long long)facts->repeated);
    if (dump->pos_offset)
        et_say(result, ET_FINDING, "%s: its positions count from %s, so they were moved by %+d.", name,
               dump->pos_offset > 0 ? "0 at the first scored token" : "1 at the unscored first token",
               dump->pos_offset);
    if (facts->later_window_gap)
        et_say(result, ET_FINDING,
               "%s: later windows are about %.1f nats worse than a document's first, even at equal context. "
               "A model that needs a BOS does that if only first windows start with one, and it passes for "
               "the early-token curse. If so, score again with a BOS in every window.",
               name, facts->later_window_gap);
    if (et_is_generated(dump)) {
        et_result_mark_generated(result);
        et_say(result, ET_FINDING,
               "%s: its scores are of tokens that the model generated, not of a given text.", name);
    }
    if (dump->info.note)
        et_say(result, ET_FINDING, "%s: %s", name, dump->info.note);
    if (facts->cells.noted && *dump->info.counted_note)
        et_say(result, ET_FINDING, "%s: %llu %s", name, (unsigned long long)facts->cells.noted,
               dump->info.counted_note);
}

void et_say_runs(et_result *result, const et_accumulator *accumulator, const et_name *names)
{
    for (size_t i = 0; i < accumulator->run_count; i++) {
        const et_run *run = &accumulator->runs[i];
        et_say_findings(result, et_run_name(names, run), run);
        if (et_has_aliases(&run->dump->aliases) && accumulator->run_count > 1)
            et_say(result, ET_NOTE, "The documents of %s have other ids, and are paired by their tokens.",
                   et_run_name(names, run));
        if (run->shift && accumulator->run_count > 1)
            et_say(result, ET_NOTE,
                   "The positions of %s are shifted by %+lld to pair its tokens with the others'.",
                   et_run_name(names, run), (long long)run->shift);
    }
}

void et_say_unpaired(et_result *result, const et_accumulator *pair, double paired, const et_name *names)
{
    for (size_t side = 0; side < 2; side++) {
        double unpaired = et_unpaired_share(&pair->runs[side], paired);
        if (unpaired > ET_MOST_UNPAIRED)
            et_say(result, ET_VERDICT,
                   "This leaves out %.*f%% of the tokens of %s, which the other run did not score.",
                   unpaired < 0.1, 100 * unpaired, et_run_name(names, &pair->runs[side]));
    }
}

static bool falls_short(double part, double whole)
{
    return part < (1 - ET_MOST_UNPAIRED) * whole;
}

static bool covers_less(et_covered a, et_covered b)
{
    double documents = (double)a.run->facts.documents;
    /* One document may be all of them, joined into a stream, and lists with no ids may be windows. */
    bool counts_documents =
        documents > 1 && a.run->dump->info.has[ET_FIELD_DOC] && b.run->dump->info.has[ET_FIELD_DOC];
    return falls_short(a.size + a.slack, b.size) ||
           (counts_documents && falls_short(documents, (double)b.run->facts.documents));
}

void et_note_coverage(et_texts_covered *coverage, const et_run *run, double token_size)
{
    if (isnan(token_size) || et_protocol_of(run).is_sample || et_is_generated(run->dump))
        return;
    const et_facts *facts = &run->facts;
    double tokens = (double)ET_MIN(facts->selected, facts->tokens), windows = (double)facts->documents;
    if (facts->selected_largest)
        windows += tokens / (double)ET_MAX(facts->selected_largest, SHORTEST_FORGIVEN_WINDOW);
    et_covered next = {run, tokens * token_size, windows * token_size};
    if (!coverage->first.run)
        coverage->first = next;
    else if (!coverage->unlike.run &&
             (covers_less(next, coverage->first) || covers_less(coverage->first, next)))
        coverage->unlike = next;
}

static et_phrase covered_phrase(et_covered covered, et_loss_unit unit, const et_name *names)
{
    double documents = (double)covered.run->facts.documents;
    return et_phrase_of("%s has %s %s in %s document%s", et_run_name(names, covered.run),
                        et_decimal_of(covered.size, 0, true).text,
                        unit == ET_BITS_PER_BYTE ? "bytes" : "tokens", et_decimal_of(documents, 0, true).text,
                        documents == 1 ? "" : "s");
}

void et_say_coverage(et_result *result, const et_texts_covered *coverage, const et_name *names)
{
    if (coverage->unlike.run)
        et_say(result, ET_FINDING,
               "The runs seem to cover different text, so their figures do not compare: %s, and %s. "
               "The command compare uses only the part that two runs share.",
               covered_phrase(coverage->first, coverage->unit, names).text,
               covered_phrase(coverage->unlike, coverage->unit, names).text);
}

void et_say_intervals(et_result *result, const et_groups *groups, double confidence)
{
    const char *over = groups->block_length                 ? "blocks of consecutive tokens"
                       : groups->documents > ET_MOST_GROUPS ? "1,024 groups of documents"
                                                            : "documents";
    const char *covers = "They cover the choice of text";
    if (groups->block_length)
        covers = groups->documents > 1
                     ? "The documents all have the same scores, so they cover this text only"
                     : "With one document they cover this text only";
    et_say(result, ET_NOTE, "Intervals are %g%%, from a jackknife over %s. %s, not the training seed.",
           100 * confidence, over, covers);
    et_say(result, ET_METHOD,
           "Intervals are %g%% Student's t intervals from a leave-one-out jackknife over %s, with Hansen's "
           "adjustment for unequal sizes and differences paired by token. %s, not the training seed.",
           100 * confidence, over, covers);
}
