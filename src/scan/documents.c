#include "scan/documents.h"

#include "base/kernels.h"

#include <string.h>

int et_end_document(et_accumulator *accumulator, et_document_total *open, et_error *error)
{
    if (!open->end)
        return 0;
    int status = accumulator->type->end_document(accumulator, open, error);
    memset(open->sums.at + open->first, 0, (open->end - open->first) * sizeof(double));
    open->end = 0;
    return status;
}

/* The id's text is copied, since a document may outlast the batch that holds it. */
static void open_document(et_document_total *open, const et_frame *frame)
{
    open->id = *frame;
    open->first = SIZE_MAX;
    if (!frame->doc_text)
        return;
    size_t length = strnlen(frame->doc_text, sizeof open->text - 1);
    open->id.doc_text = memcpy(open->text, frame->doc_text, length);
    open->text[length] = '\0';
}

int et_add_to_documents(et_accumulator *accumulator, et_document_total *open, et_work *work, et_error *error)
{
    et_sums *sums = &work->document_sums;
    const double *values = sums->values.at;
    for (size_t i = 0; i < sums->entries.count; i++) {
        et_sums_entry entry = sums->entries.at[i];
        const et_frame *frame = &work->frames[entry.key];
        if (frame->doc != open->id.doc && et_end_document(accumulator, open, error))
            return -1;
        if (!open->end)
            open_document(open, frame);
        size_t end = (size_t)entry.first + entry.width;
        if (!et_extend(&open->sums, end))
            return et_fail_memory(error);
        open->first = ET_MIN(open->first, entry.first);
        open->end = ET_MAX(open->end, end);
        et_add_into(open->sums.at + entry.first, values, entry.width);
        values += entry.width;
    }
    et_sums_empty(sums);
    return 0;
}
