#include "formats/json/bridge.h"

enum { MOST_NAMES = 64 };

int et_choose_fields(const char *const *names, size_t count, const et_keys *keys, int chosen[ET_FIELDS],
                     et_info *info, et_error *error)
{
    et_candidate columns[MOST_NAMES];
    count = ET_MIN(count, MOST_NAMES);
    for (size_t i = 0; i < count; i++)
        columns[i] = (et_candidate){names[i], names[i], ET_STRING, .is_mixed = true,
                                    .extents = ET_PER_LIST | ET_PER_CELL};
    et_chooser chooser = {keys, &(et_offer){.structure = ET_STRUCTURE_LISTS}, .columns = {columns, count}};
    et_lead lead;
    if (et_choose_scores(&chooser, &lead, error) || et_find_scale(&chooser, 0, &info->scale, error) ||
        et_choose_other_fields(&chooser, &lead, error))
        return -1;
    bool labels_are_named = keys->field_given[ET_FIELD_LABELS] || keys->field_given[ET_FIELD_LOSS_MASK];
    if (labels_are_named && chooser.chosen[ET_FIELD_LOSS_MASK] == ET_NO_COLUMN)
        chooser.chosen[ET_FIELD_LOSS_MASK] = chooser.chosen[ET_FIELD_LABELS];
    for (et_field field = 0; field < ET_FIELDS; field++) {
        chosen[field] = et_has_field(ET_JSON_FIELDS, field) ? chooser.chosen[field] : ET_NO_COLUMN;
        info->has[field] = chosen[field] != ET_NO_COLUMN;
    }
    return lead.column;
}

static int check_range(const char *field, const int64_t *numbers, size_t i, et_error *error)
{
    if (!numbers || (numbers[i] >= 0 && numbers[i] <= ET_MOST_POS))
        return 0;
    et_fail(error, "%s is %lld, outside the limits of 0 and %lld", field, (long long)numbers[i],
            (long long)ET_MOST_POS);
    return et_remedy(error, "if that column holds something else, name the right one with %s=", field);
}

static bool extend(et_strip *last, const et_strip *cell, bool has_context)
{
    if (last->doc != cell->doc || last->domain != cell->domain ||
        (last->pos >= 0 && cell->pos != last->pos + last->count))
        return false;
    bool step = last->count == 1 ? !has_context || cell->context != last->context : last->step;
    if (has_context && (!last->context || cell->context != last->context + last->count * step))
        return false;
    last->step = step;
    last->count++;
    return true;
}

int et_batch_add_rows(et_batch *batch, const et_table_rows *rows, et_error *error)
{
    for (size_t i = 0; i < rows->count; i++, batch->row++) {
        if (check_range("pos", rows->pos, i, error) || check_range("context", rows->context, i, error))
            return -1;
        et_strip cell = {.pos = rows->pos ? rows->pos[i] : ET_POS_NEXT,
                         .context = rows->context ? (uint32_t)rows->context[i] : 0,
                         .first = (uint32_t)(batch->loss.count - rows->count + i),
                         .count = 1,
                         .doc = rows->doc[i],
                         .domain = rows->domain[i],
                         .step = true};
        if (i && extend(&batch->strips.at[batch->strips.count - 1], &cell, rows->context))
            continue;
        if (!et_batch_add_strip(batch, cell))
            return et_fail_memory(error);
    }
    return 0;
}
