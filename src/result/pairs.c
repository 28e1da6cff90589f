#include "result/pairs.h"

et_result *et_present_pairs(const et_split *split, const et_name *names, bool has_text)
{
    static const et_column columns[] = {{"baseline", "baseline", ET_TEXT},
                                        {"candidate", "candidate", ET_TEXT},
                                        {"tokens", "rows", ET_COUNT},
                                        {"horizon", "horizon", ET_INDEX},
                                        {"horizon_source", "horizon from", ET_TEXT}};
    et_result *result = et_result_new("pairs", "");
    const et_run *runs = split->base.runs;
    et_add_row(et_add_table(result, "summary", "The table of paired tokens", "", columns),
               ET_T(et_run_name(names, &runs[0])), ET_T(et_run_name(names, &runs[1])), ET_N(split->tokens),
               ET_N(split->terms.horizon), ET_T(et_horizon_source_name(split->horizon_source)));
    if (!has_text)
        et_say(result, ET_NOTE, "The column text needs the tokens' spellings, which earlytok score stores.");
    et_say_unpaired(result, &split->base, split->tokens, names);
    et_say_runs(result, &split->base, names);
    return result;
}
