#include "formats/json/variants.h"

#include "formats/json/paths.h"

typedef struct taker {
    et_json_columns *columns;
    et_json_rows *lead;
    const et_json_column *variants, *values, *keys;
    const double *ranks;
    uint64_t *noted;
} taker;

static int64_t find_key(const taker *self, et_json_range variants, double wanted)
{
    for (size_t i = 0; i < variants.count; i++) {
        et_span key = et_span_unquote(self->variants->rows.keys.at[variants.first + i]);
        int64_t number;
        if (et_parse_integer(key.at, key.length, &number) && (double)number == wanted)
            return (int64_t)i;
    }
    return -1;
}

static int take_variant(const taker *self, size_t row, et_json_value key, double key_number, et_error *error)
{
    self->lead->keys.at[row] = key;
    if (et_json_kind_of(self->lead->values.at[row]) != ET_JSON_OBJECT)
        return 0;
    bool has_key = !et_json_is_absent(key);
    et_json_range range = et_json_items_at(self->variants, row);
    int64_t index = has_key ? find_key(self, range, key_number) : -1;
    if (index < 0) {
        et_variants variants = {range.count, self->ranks ? self->ranks + range.first : NULL, has_key,
                                self->keys};
        index = self->columns->request->records->choose_variant(variants, self->noted, error);
    }
    if (index < 0)
        return et_json_blame(self->columns, self->lead->values.at[row]);
    size_t own = range.first + (size_t)index;
    if (!has_key)
        self->lead->keys.at[row] = self->variants->rows.keys.at[own];
    /* A variant may be its value alone. */
    bool has_value = self->values && !et_json_is_absent(self->values->rows.values.at[own]);
    self->lead->values.at[row] = (has_value ? self->values : self->variants)->rows.values.at[own];
    return 0;
}

int et_json_take_variants(et_json_columns *columns, et_json_column *lead, et_json_column *keys,
                          uint64_t *noted, et_error *error)
{
    const et_record_rules *rules = columns->request->records;
    taker self = {columns,
                  &lead->rows,
                  et_json_follow(lead, "*", NULL),
                  et_json_follow(lead, rules->variant_value, NULL),
                  keys,
                  .noted = noted};
    /* The ranks are read only where there are no keys. */
    et_json_column *guide = keys ? keys : et_json_follow(lead, rules->variant_rank, NULL);
    const double *numbers = guide ? et_json_numbers(guide) : NULL;
    if (!self.variants || (guide && !numbers) || !et_json_fill(&lead->rows.keys, lead->rows.values.count))
        return et_fail_memory(error);
    self.ranks = keys ? NULL : numbers;
    for (size_t list = 0; list < lead->parent->rows.values.count; list++) {
        et_json_range cells = et_json_items_at(lead, list);
        et_json_range listed = keys ? et_json_items_at(keys, list) : (et_json_range){0};
        bool has_keys = listed.count >= cells.count;
        for (size_t i = 0; i < cells.count; i++) {
            size_t key = listed.first + listed.count - cells.count + i;
            if (take_variant(&self, cells.first + i, has_keys ? keys->rows.values.at[key] : et_json_missing,
                             has_keys ? numbers[key] : 0, error))
                return -1;
        }
    }
    lead->rows.numbers.count = 0;
    return 0;
}
