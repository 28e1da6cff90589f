#include "scores/documents.h"

#include "base/text.h"

#include <stdlib.h>

void et_catalog_free(et_catalog *catalog)
{
    for (size_t i = 0; i < ET_MOST_DOMAINS && catalog->labels[i]; i++)
        free(catalog->labels[i]);
    et_index_free(&catalog->docs);
    et_index_free(&catalog->label_keys);
}

int et_number_domain(et_catalog *catalog, const et_batch *batch, uint32_t label, uint16_t *group,
                     et_error *error)
{
    const et_label *name = &batch->labels.at[label];
    uint32_t number = et_index_add(&catalog->label_keys, name->key);
    if (number == ET_NO_INDEX)
        return et_fail_memory(error);
    if (number >= ET_MOST_DOMAINS) {
        et_fail(error, "there are more than the limit of %d groups", ET_MOST_DOMAINS);
        return et_remedy(error, "name a coarser column with group=COL, or leave it out with group=none");
    }
    *group = (uint16_t)(number + 1);
    if (catalog->labels[number])
        return 0;
    char digits[24];
    et_format_into(digits, sizeof digits, "%lld", (long long)name->key);
    catalog->labels[number] = strdup(name->text == ET_NO_LABEL ? digits : batch->text.at + name->text);
    return catalog->labels[number] ? 0 : et_fail_memory(error);
}

/* Responses to equal prompts are separate documents. */
static int count_occurrence(et_sequencer *sequencer, uint64_t *key, et_error *error)
{
    uint32_t seen = et_index_add(&sequencer->fingerprints, *key);
    if (seen == ET_NO_INDEX || !et_extend(&sequencer->occurrences, (size_t)seen + 1))
        return et_fail_memory(error);
    *key = et_mix(*key + sequencer->occurrences.at[seen]++);
    return 0;
}

int et_find_next_key(et_sequencer *sequencer, const et_parcel *parcel, const et_strip *run, uint64_t *key,
                     et_error *error)
{
    const et_keys *keys = &sequencer->feed->dump->keys;
    const et_info *info = &parcel->reading->file.info;
    if (run->doc != ET_NO_LABEL && !info->fingerprints) {
        *key = parcel->batch->labels.at[run->doc].key;
        if (keys->ids == ET_IDS_PER_SHARD)
            *key = et_mix(*key) + sequencer->shard;
        return !sequencer->has_doc || *key != sequencer->doc_key;
    }
    bool begins = keys->rows == ET_ROWS_DOCUMENTS
                      ? (run->flags & (ET_BEGINS_LIST | ET_BEGINS_ROW)) || !sequencer->is_in_shard
                      : keys->rows != ET_ROWS_STREAM && (run->flags & ET_BEGINS_LIST);
    if (sequencer->has_doc && !begins)
        return 0;
    *key = sequencer->lists++;
    if (run->doc == ET_NO_LABEL || !sequencer->catalog->uses_fingerprints)
        return 1;
    *key = parcel->batch->labels.at[run->doc].key;
    return count_occurrence(sequencer, key, error) ? -1 : 1;
}

/* A document's rows may lie apart in a shard and go on counting. In another shard they are a repeat. */
int et_begin_document(et_sequencer *sequencer, uint64_t key, bool is_counted, et_error *error)
{
    uint32_t doc = et_index_add(&sequencer->catalog->docs, key);
    if (doc == ET_NO_INDEX)
        return et_fail_memory(error);
    struct et_bookmark mark = {0};
    if (sequencer->documents_recur && is_counted) {
        if (!et_extend(&sequencer->bookmarks, sequencer->catalog->docs.keys.count))
            return et_fail_memory(error);
        if (sequencer->has_doc)
            sequencer->bookmarks.at[sequencer->doc] =
                (struct et_bookmark){sequencer->next_pos, sequencer->doc_shard};
        if (sequencer->bookmarks.at[doc].shard == sequencer->shard)
            mark = sequencer->bookmarks.at[doc];
    }
    sequencer->has_doc = true;
    sequencer->doc = doc;
    sequencer->doc_key = key;
    sequencer->next_pos = mark.next_pos;
    sequencer->doc_has_begun = mark.next_pos > 0;
    return 0;
}
