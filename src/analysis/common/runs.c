#include "analysis/common/runs.h"

#include "base/text.h"

#include <strings.h>

static void describe(et_run_protocol *protocol, const et_facts *facts)
{
    long long window = protocol->window, stride = protocol->stride;
    if (!protocol->has_slid && protocol->window <= facts->selected_largest)
        et_format_into(protocol->text, sizeof protocol->text, "whole prefix, up to %lld",
                       (long long)facts->selected_largest);
    else if (stride >= window)
        et_format_into(protocol->text, sizeof protocol->text, "window %lld, nonoverlapping", window);
    else
        et_format_into(protocol->text, sizeof protocol->text, "window %lld, stride %lld", window, stride);
}

/* In the tool's own numbers, which are what its user will recognise. */
static void describe_preset(et_run_protocol *protocol, const et_dump *dump)
{
    long long window = dump->metadata.window,
              stride = dump->protocol.window ? dump->protocol.stride : dump->metadata.stride;
    et_format_into(protocol->text, sizeof protocol->text, "%s, window %lld", et_preset_names[dump->preset],
                   window);
    if (stride && stride != window)
        et_append(protocol->text, sizeof protocol->text, ", stride %lld", stride);
}

et_run_protocol et_protocol_of(const et_dump *dump, const et_facts *facts)
{
    et_run_protocol protocol = {.has_slid = facts->later_least != 0};
    int64_t stated = dump->protocol.window ? dump->protocol.window : dump->metadata.window;
    if (!dump->has_context || dump->keys.at_all) {
        et_format_into(protocol.text, sizeof protocol.text, "%s",
                       dump->has_context ? "every score" : "not stated");
        return protocol;
    }
    if (dump->keys.at_window) {
        protocol.window = dump->keys.at_window;
        protocol.stride = dump->keys.at_stride;
    } else if (dump->protocol.window && stated != ET_WINDOW_FULL) {
        protocol.window = stated;
        protocol.stride = ET_MIN(dump->protocol.stride, stated - dump->protocol.later_least + 1);
    } else {
        bool keeps_stated =
            !protocol.has_slid && stated > facts->selected_largest && stated != ET_WINDOW_FULL;
        protocol.window = keeps_stated ? stated : facts->selected_largest;
        protocol.stride = protocol.has_slid ? protocol.window - facts->later_least + 1 : protocol.window;
    }
    describe(&protocol, facts);
    if (dump->preset && !dump->keys.at_window && dump->metadata.window)
        describe_preset(&protocol, dump);
    return protocol;
}

int et_require_one_score(et_dump *const *dumps, size_t count, const char *needer, et_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (dumps[i]->keys.at_all) {
            et_fail(error, "at=all gives a token several scores, and %s needs one", needer);
            et_remedy(error, "select a protocol with at=L/S");
            return et_in_file(error, dumps[i]->path);
        }
    return 0;
}

bool et_names_side(const char *model, size_t side)
{
    return strcasecmp(model, side ? "candidate" : "baseline") == 0;
}

void et_say_findings(et_result *result, const char *name, const et_dump *dump, const et_facts *facts)
{
    if (facts->skipped)
        et_say(result, ET_FINDING,
               "%s: dropped %llu scores that are NaN, infinite or sentinels (invalid=skip).", name,
               (unsigned long long)facts->skipped);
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
    if (dump->info.note)
        et_say(result, ET_FINDING, "%s: %s", name, dump->info.note);
    if (facts->noted && dump->info.counted_note)
        et_say(result, ET_FINDING, "%s: %llu %s", name, (unsigned long long)facts->noted,
               dump->info.counted_note);
}

void et_say_intervals(et_result *result, const et_groups *groups, double confidence)
{
    const char *over = groups->block_length                 ? "blocks of consecutive tokens"
                       : groups->documents > ET_MOST_GROUPS ? "1,024 groups of documents"
                                                            : "documents";
    const char *covers = groups->block_length ? "With fewer than 5 documents they cover these texts only"
                                              : "They cover the choice of text";
    et_say(result, ET_NOTE, "Intervals are %g%%, from a jackknife over %s. %s, not the training seed.",
           100 * confidence, over, covers);
    et_say(result, ET_METHOD,
           "Intervals are %g%% Student's t intervals from a leave-one-out jackknife over %s, with "
           "differences paired by token. %s, not the training seed.",
           100 * confidence, over, covers);
}
