#include "analysis/common/protocol.h"

#include "analysis/common/sample.h"
#include "base/text.h"

static bool is_sample(const et_run *run)
{
    const et_facts *facts = &run->facts;
    int64_t stated_stride = run->dump->preset ? 0 : run->dump->metadata.stride;
    if (stated_stride && facts->least_advance == ET_ONE_WINDOW_IN * stated_stride)
        return true;
    /* A nonoverlapping run may have gaps as well, but its windows start at multiples of their length. */
    if (facts->later_least != 1 || facts->spacing % facts->largest == 0)
        return false;
    /* That length is one more than the largest context where a window's first token is not scored. */
    return facts->leaves_gaps || (facts->skips_windows && facts->spacing % (facts->largest + 1) != 0);
}

et_run_protocol et_protocol_of(const et_run *run)
{
    const et_dump *dump = run->dump;
    const et_facts *facts = &run->facts;
    et_run_protocol protocol = {.has_slid = facts->later_least != 0};
    int64_t stated = dump->protocol.window ? dump->protocol.window : dump->metadata.window;
    if (!dump->has_context || dump->keys.at_all)
        return protocol;
    if (run->apart_window) {
        protocol.window = protocol.stride = run->apart_window;
    } else if (dump->keys.at_window) {
        protocol.window = dump->keys.at_window;
        protocol.stride = dump->keys.at_stride;
    } else if (dump->protocol.window && stated != ET_WINDOW_FULL) {
        protocol.window = stated;
        protocol.stride = ET_MIN(dump->protocol.stride, stated - dump->protocol.later_least + 1);
    } else {
        bool keeps_stated =
            !protocol.has_slid && stated > facts->selected_largest && stated != ET_WINDOW_FULL;
        protocol.is_whole_prefix = !protocol.has_slid && (!stated || stated == ET_WINDOW_FULL);
        protocol.is_sample = is_sample(run);
        protocol.window = keeps_stated ? stated : facts->selected_largest;
        protocol.stride = protocol.has_slid ? protocol.window - facts->later_least + 1 : protocol.window;
    }
    return protocol;
}

/* In the tool's own numbers, which are what its user will recognise. */
static et_protocol_name name_preset(const et_dump *dump)
{
    long long window = dump->metadata.window;
    long long stride = dump->protocol.window ? dump->protocol.stride : dump->metadata.stride;
    et_protocol_name name;
    et_format_into(name.text, sizeof name.text, "%s, window %lld", et_preset_names[dump->preset], window);
    if (stride && stride != window)
        et_append(name.text, sizeof name.text, ", stride %lld", stride);
    return name;
}

et_protocol_name et_name_protocol(const et_run *run)
{
    const et_dump *dump = run->dump;
    if (!dump->has_context)
        return (et_protocol_name){"not stated"};
    if (dump->keys.at_all)
        return (et_protocol_name){"every score"};
    if (dump->preset && !dump->keys.at_window && dump->metadata.window)
        return name_preset(dump);
    et_run_protocol protocol = et_protocol_of(run);
    long long window = protocol.window, stride = protocol.stride, largest = run->facts.selected_largest;
    et_protocol_name name;
    if (!protocol.has_slid && window <= largest)
        et_format_into(name.text, sizeof name.text, "whole prefix, up to %lld", largest);
    else if (protocol.is_sample)
        et_format_into(name.text, sizeof name.text, "window %lld, a sample", window);
    else if (stride >= window)
        et_format_into(name.text, sizeof name.text, "window %lld, nonoverlapping", window);
    else
        et_format_into(name.text, sizeof name.text, "window %lld, stride %lld", window, stride);
    return name;
}

int et_require_context(const et_run *runs, size_t count, et_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (et_dump_require_context(runs[i].dump, error))
            return -1;
    return 0;
}

int et_require_no_stray_sample(const et_run runs[2], et_error *error)
{
    bool is_first = et_protocol_of(&runs[0]).is_sample, is_second = et_protocol_of(&runs[1]).is_sample;
    if (is_first == is_second)
        return 0;
    const et_run *sample = &runs[is_second];
    et_fail(error, "it is only a sample of windows, so it is no %s for a whole run",
            is_second ? "candidate" : "baseline");
    long long window = et_protocol_of(sample).window;
    if (window <= et_protocol_of(&runs[is_first]).window)
        et_remedy(
            error,
            "give it after the baseline and the candidate; its model's run at a longer window can be both, "
            "as in RUN RUN SAMPLE --horizon %lld",
            window);
    else
        et_remedy(error, "give a whole run in its place, from earlytok-score MODEL TEXT --window %lld",
                  window);
    return et_in_file(error, sample->dump->path);
}

int et_require_one_score(const et_run *runs, size_t count, const char *needer, et_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (runs[i].dump->keys.at_all) {
            et_fail(error, "at=all gives a token several scores, and %s needs one", needer);
            et_remedy(error, "select a protocol with at=L/S");
            return et_in_file(error, runs[i].dump->path);
        }
    return 0;
}
