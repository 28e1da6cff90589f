#include "result/common_text.h"

#include "analysis/common/same_text.h"
#include "base/text.h"

static void append_reason(et_phrase *phrase, uint64_t documents, const char *reason)
{
    if (documents)
        et_add_words(phrase, "%s%llu %s %s", *phrase->text ? ", and " : "", (unsigned long long)documents,
                     documents == 1 ? "document is" : "documents are", reason);
}

et_phrase et_left_out_phrase(const et_common_text *text)
{
    et_phrase phrase = {""};
    append_reason(&phrase, text->cut_documents, "cut at different places");
    append_reason(&phrase, text->unshared_documents, "not in every run");
    return *phrase.text ? phrase : (et_phrase){"the runs start their documents at different bytes"};
}

void et_say_common_text(et_result *result, const et_common_text *text, const et_name *names)
{
    et_say(result, ET_VERDICT,
           "The tokenizers differ, so the runs are compared over the same bytes of each document.");
    et_say(result, ET_METHOD,
           "Runs with different tokenizers were compared in bits per byte, on each document from the first "
           "to the last byte at which all were between two scored tokens.");
    for (size_t run = 0; run < text->base.run_count; run++) {
        double share = et_share_left_out(text, run);
        if (share > 0)
            et_say(result, share > ET_MOST_UNPAIRED ? ET_VERDICT : ET_NOTE,
                   "This leaves out %.*f%% of the bytes of %s, since %s.", share < 0.1 ? 2 : 0, 100 * share,
                   et_run_name(names, &text->base.runs[run]), et_left_out_phrase(text).text);
    }
}
