#include "result/report.h"

#include "analysis/report/reporter.h"
#include "analysis/tokens/excerpter.h"
#include "api/call.h"
#include "base/text.h"

static int find_excerpts(const et_gains *gains, size_t shown, et_error *error)
{
    const et_excerpts *excerpts = et_add_excerpts(gains, shown, error);
    return excerpts ? et_scan_await(&excerpts->base, error) : -1;
}

static int analyse(et_call *call, et_error *error)
{
    et_split_options options;
    bool is_pair_first;
    if (et_option_split(call->options, &options, error) ||
        et_option_either(call->options, "pair", "auto", "first", &is_pair_first, error))
        return -1;
    size_t shown;
    if (et_option_show(call->options, &shown, error))
        return -1;
    et_checksums *checksums = et_checksums_begin(call->scan, error);
    if (!checksums)
        return -1;
    et_full_report report;
    et_pairing pairing = is_pair_first ? ET_PAIR_FIRST : ET_PAIR_AUTO;
    int status = et_make_report(&report, call->scan, call->names, &options, pairing, &call->arena, error);
    bool has_gains = !status && report.gains && report.gains->base.stage == ET_DONE;
    if (shown && has_gains)
        status = find_excerpts(report.gains, shown, error);
    if (!status)
        status = et_checksums_finish(checksums, error);
    if (!status) {
        call->result = et_present_report(&report, call->names);
        et_show_provenance(call->result, &report.roster, checksums, et_option_text(call->options, "command"));
        if (shown && !has_gains)
            et_say(call->result, ET_FINDING,
                   "--show has no passages, as this report has no gains by token. The command tokens says "
                   "what they need.");
    }
    et_checksums_free(checksums);
    return status;
}

et_result *et_report(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    static const et_command command = {
        .options = "show horizon bins pair command axis range figures", .least_dumps = 1, .analyse = analyse};
    return et_call_command(&command, dumps, count, options, error);
}
