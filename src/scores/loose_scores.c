#include "scores/loose_scores.h"

#include "scores/documents.h"

int et_sequence_loose_strip(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                            et_error *error)
{
    et_loose_numbers *numbers = &sequencer->loose;
    const et_batch *batch = numbers->batch = arrival->batch;
    if (!et_reserve(&numbers->docs, batch->loss.count) || !et_reserve(&numbers->domains, batch->loss.count))
        return et_fail_memory(error);
    uint64_t changes;
    if (!et_pass_through_documents(sequencer, arrival, strip, numbers->docs.at + strip->first, &changes))
        return et_fail_memory(error);
    for (uint32_t i = 0; strip->domain != ET_NO_LABEL && i < strip->count; i++)
        if (et_number_domain(sequencer->catalog, batch, strip->domain + i,
                             &numbers->domains.at[strip->first + i], error))
            return et_file_locate(arrival->file, arrival->first_row + strip->row, error);
    et_zeros_take_loose_strip(&sequencer->zeros, strip, changes);
    return 0;
}

et_loose_scores et_loose_scores_of(const et_loose_numbers *numbers, const et_strip *strip)
{
    const et_batch *batch = numbers->batch;
    return (et_loose_scores){.batch = batch,
                             .cell = strip->first,
                             .count = strip->count,
                             .places = batch->places.at + strip->first,
                             .docs = numbers->docs.at + strip->first,
                             .ids = strip->doc == ET_NO_LABEL ? NULL : batch->labels.at + strip->doc,
                             .domains =
                                 strip->domain == ET_NO_LABEL ? NULL : numbers->domains.at + strip->first};
}
