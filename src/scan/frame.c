#include "scan/frame.h"

#include "base/text.h"

#include <stdlib.h>

bool et_crop_scores(et_arena *arena, et_scores *scores, int64_t pos, int64_t end)
{
    return et_select_between(arena, scores->all, pos, end, &scores->all) &&
           et_select_between(arena, scores->largest, pos, end, &scores->largest) &&
           et_select_between(arena, scores->selected, pos, end, &scores->selected);
}

const char *et_frame_doc_name(const et_frame *frame, char *buffer, size_t size)
{
    if (frame->doc_text)
        et_format_into(buffer, size, "%s", frame->doc_text);
    else
        et_format_into(buffer, size, "%lld", (long long)frame->doc_number);
    return buffer;
}

void et_bundle_free(et_bundle *bundle)
{
    free(bundle->frames.at);
    free(bundle->segments.at);
    free(bundle->ends.at);
}
