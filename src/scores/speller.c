#include "scores/speller.h"

#include "formats/detect.h"
#include "formats/hdf5/spellings.h"
#include "scores/file.h"

static int read_table(const et_dump *dump, size_t shard, et_spellings *table, et_error *error)
{
    et_file file;
    const et_request *request = &file.opening.request;
    const et_format *format = NULL;
    if (!et_file_prepare(&file, dump, shard, 0, ET_PIECE_SIZE, error))
        format = et_find_format(request, error);
    int status = format ? 0 : -1;
    if (format == &et_hdf5_format)
        status = et_hdf5_read_spellings(request, table, error);
    et_file_close(&file);
    return status ? et_in_file(error, dump->shards.at[shard].path) : 0;
}

int et_speller_open(et_speller *speller, const et_dump *dump, et_error *error)
{
    const et_info *info = &dump->info;
    if (info->has[ET_FIELD_SPELLING] || info->has_token_text) {
        speller->source = info->has[ET_FIELD_SPELLING] ? ET_SPELLED_BESIDE_IDS : ET_SPELLED_BY_TOKENS;
        return 0;
    }
    if (!info->has[ET_FIELD_TOKEN] || et_is_left_out(&dump->keys, ET_FIELD_SPELLING))
        return 0;
    /* As with its fields, the first shard says what a dump has. */
    for (size_t shard = 0; shard < dump->shards.count; shard++) {
        if (read_table(dump, shard, &speller->table, error))
            return -1;
        if (!speller->table.starts.count)
            return 0;
    }
    speller->source = ET_SPELLED_BY_TABLE;
    return 0;
}

void et_speller_close(et_speller *speller)
{
    et_spellings_free(&speller->table);
    speller->source = ET_UNSPELLED;
}

static et_field field_of_texts(const et_speller *speller)
{
    static const et_field fields[] = {[ET_UNSPELLED] = ET_FIELD_TOKEN,
                                      [ET_SPELLED_BY_TABLE] = ET_FIELD_TOKEN,
                                      [ET_SPELLED_BESIDE_IDS] = ET_FIELD_SPELLING,
                                      [ET_SPELLED_BY_TOKENS] = ET_FIELD_TOKEN_TEXT};
    return fields[speller->source];
}

et_field_set et_speller_wants(const et_speller *speller)
{
    return ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(field_of_texts(speller));
}

void et_spell_segment(const et_speller *speller, const et_segment *segment, const char **texts)
{
    et_field field = field_of_texts(speller);
    const uint32_t *items = et_segment_column(segment, field);
    for (size_t i = 0; i < segment->count; i++) {
        if (!items || items[i] == ET_MISSING)
            texts[i] = NULL;
        else if (field == ET_FIELD_TOKEN)
            texts[i] = et_spelling_of(&speller->table, items[i]);
        else
            texts[i] = segment->batch->text.at + items[i];
    }
}
