#include "formats/fixed.h"

#include "base/assert.h"
#include "base/text.h"

int et_offer_fixed(et_fixed_columns *columns, const et_request *request, const et_offer *offer,
                   et_error *error)
{
    ET_ASSERT(columns->count <= ET_MOST_FIXED_COLUMNS);
    et_candidate candidates[ET_MOST_FIXED_COLUMNS];
    for (size_t i = 0; i < columns->count; i++) {
        const et_fixed_column *column = &columns->at[i];
        candidates[i] = (et_candidate){column->name, column->name, column->type, .extents = ET_PER_CELL};
    }
    et_candidates offered = {candidates, columns->count};
    et_lead lead;
    if (request->choose_lead(request->self, offer, offered, &lead, error))
        return -1;
    if (candidates[lead.column].type == ET_STRING)
        return et_fail(error, "'%s' holds text, not a score for each token", candidates[lead.column].name);
    return request->choose_rest(request->self, offer, offered, &columns->choice, error);
}

void et_fill_fixed(const et_fixed_columns *columns, const void *const *items, et_chunk *chunk)
{
    for (size_t slot = 0; slot < ET_SLOTS; slot++) {
        int column = columns->choice.slots[slot].column;
        if (column != ET_NO_COLUMN)
            chunk->slots[slot] = (et_items){items[column], columns->at[column].type, .extent = ET_PER_CELL};
    }
}

int et_offer_number(const et_request *request, const char *key, int64_t number, et_error *error)
{
    char text[24];
    et_format_into(text, sizeof text, "%lld", (long long)number);
    return request->take_attribute(request->self, key, text, error);
}
