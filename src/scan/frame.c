#include "scan/frame.h"

#include "base/text.h"

#include <stdlib.h>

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
