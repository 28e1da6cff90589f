#include "scores/fairseq.h"

#include "base/assert.h"
#include "base/text.h"

#include <inttypes.h>

void et_take_fairseq_clue(et_fairseq_clues *clues, const char *key, const char *text)
{
    const struct {
        const char *key;
        int64_t *number;
    } known[] = {{"context_window", &clues->context_window}, {"tokens_per_sample", &clues->tokens_per_sample},
                 {"add_bos_token", &clues->add_bos_token},   {"blocks", &clues->blocks},
                 {"longest_block", &clues->longest_block},   {"tokens", &clues->tokens}};
    for (size_t i = 0; i < ET_LENGTH(known); i++)
        if (strcmp(key, known[i].key) == 0)
            et_parse_integer(text, strlen(text), known[i].number);
}

/* From overlap=, the log's configuration, or what window= leaves. -1 if none of them says. */
static int find_overlap(const et_fairseq_clues *log, const et_keys *keys, int64_t *overlap, et_error *error)
{
    if (keys->overlap >= 0 && log->context_window >= 0 && keys->overlap != log->context_window) {
        et_fail(error, "overlap=%" PRId64 " contradicts the log's context_window of %" PRId64, keys->overlap,
                log->context_window);
        return et_remedy(error, "leave overlap= out");
    }
    *overlap = ET_MAX(keys->overlap, log->context_window);
    int64_t window = keys->metadata.window;
    if (*overlap >= 0 || !window)
        return 0;
    bool are_even = log->tokens > (log->blocks - 1) * log->longest_block;
    int64_t stride = keys->metadata.stride ? keys->metadata.stride : log->longest_block;
    if (!are_even || stride > window || (log->blocks > 1 && stride != log->longest_block)) {
        et_fail(error, "window= does not settle what context these blocks carry");
        return et_remedy(error, "give fairseq's --context-window as overlap=");
    }
    *overlap = window - stride;
    return 0;
}

int et_describe_fairseq(const et_fairseq_clues *clues, const et_keys *keys, et_info *info, et_error *error)
{
    if (!info->has[ET_FIELD_POS]) {
        et_fail(error, "the blocks of a fairseq log may come in any order, so their positions are needed");
        return et_remedy(error, "leave pos= out");
    }
    if (find_overlap(clues, keys, &info->rules.overlap, error))
        return -1;
    info->layout = ET_LAYOUT_TABLE;
    info->gives_context = info->rules.has_blocks = info->rules.overlap >= 0;
    info->rules.adds_bos = clues->add_bos_token;
    int64_t window = clues->tokens_per_sample ? clues->tokens_per_sample : keys->metadata.window;
    info->rules.most_inputs = window > info->rules.overlap ? window : ET_MOST_CONTEXT;
    info->context_remedy =
        "a fairseq log does not show the context that blocks carry: give --context-window as "
        "overlap= (overlap=0 if it was not set)";
    return 0;
}

void et_add_block_context(const et_cell_rules *rules, et_chunk *chunk, int64_t *context)
{
    ET_ASSERT(chunk->list_count == 1 && chunk->cell_count && !chunk->continues_list);
    int64_t pos;
    et_items_wholes(&chunk->slots[ET_FIELD_POS], 0, 1, &pos);
    int64_t room = rules->most_inputs - (int64_t)chunk->cell_count - rules->adds_bos;
    int64_t carried = ET_MIN(ET_MIN(rules->overlap, pos - 1), room);
    *context = ET_MAX(carried, 0) + 1 + rules->adds_bos;
    chunk->slots[ET_FIELD_CONTEXT] = (et_items){context, ET_INT64, .extent = ET_PER_LIST};
}
