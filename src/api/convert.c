/* Rewriting a dump. Here its fields become columns and its segments rows, for any format that writes a table.
 */
#include "api/options.h"
#include "api/sheet.h"
#include "base/text.h"
#include "formats/native.h"
#include "scores/speller.h"

#include <earlytok/writer.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct converter {
    et_sheet_writer writer;
    et_field fields[ET_SLOTS];      /* of the sheet's columns */
    char slopes[ET_ATTRIBUTE_SIZE]; /* the text of that attribute */
    et_speller speller;
} converter;

static void add_column(converter *self, et_field field, et_column_type type)
{
    self->fields[self->writer.sheet.column_count] = field;
    self->writer.sheet.columns[self->writer.sheet.column_count++] =
        (et_heading){.name = et_field_name(field), .type = type};
}

static et_column_type type_of_detail(et_field field, const et_info *info)
{
    switch (et_fields[field].type) {
    case ET_HOLDS_REAL:
        return ET_REALS;
    case ET_HOLDS_NAME:
        return ET_NAMES;
    case ET_HOLDS_TEXT:
        return ET_TEXTS;
    case ET_HOLDS_TOKEN:
        return info->has_token_text ? ET_TEXTS : ET_WHOLES;
    default:
        return ET_WHOLES;
    }
}

static void list_columns(converter *self, const et_dump *dump)
{
    add_column(self, ET_FIELD_DOC, ET_NAMES);
    add_column(self, ET_FIELD_POS, ET_RAMPS);
    if (dump->has_context)
        add_column(self, ET_FIELD_CONTEXT, ET_RAMPS);
    add_column(self, ET_FIELD_NLL, ET_REALS);
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (et_fields[field].role == ET_ROLE_DETAIL && et_has_key(field) && dump->info.has[field])
            add_column(self, field, type_of_detail(field, &dump->info));
    if (self->speller.source != ET_SPELLED_BY_TABLE)
        return;
    if (self->writer.target == &et_csv_target)
        add_column(self, ET_FIELD_SPELLING, ET_TEXTS);
    else
        self->writer.sheet.spellings = &self->speller.table;
}

static void list_attributes(converter *self, const et_dump *dump)
{
    const et_metadata *known = &dump->metadata;
    int64_t window = known->window, stride = known->stride;
    if (dump->keys.at_window) {
        window = dump->keys.at_window;
        stride = dump->keys.at_stride;
    } else if (dump->protocol.window && window != ET_WINDOW_FULL) {
        stride = dump->protocol.stride;
    }
    /* The new file has no masks, so it must say if its tokens have been cleared of padding. */
    bool is_unpadded = dump->info.has[ET_FIELD_TOKEN] && !dump->info.rules.watches_pads;
    et_spell_slopes(&known->slopes, self->slopes, sizeof self->slopes);
    const et_attribute attributes[] = {
        {"model", known->model, 0},
        {"position_method", known->position_method, 0},
        {"scored", known->scored == ET_SCORED_GENERATED ? "generated" : "", 0},
        {"tokenizer", known->tokenizer, 0},
        {"precision", known->precision, 0},
        {"reference", known->reference, 0},
        {"seed", known->seed, 0},
        {"step", known->step, 0},
        {"train_length", "", known->train_length},
        {"heads", "", known->heads},
        {"slopes", self->slopes, 0},
        {"window", window == ET_WINDOW_FULL ? "full" : "", window},
        {"stride", "", stride},
        {"prefixes", known->prefixes == ET_PREFIXES_NO ? "no" : "", 0},
        {ET_PROTOCOL_ATTRIBUTE, dump->preset ? et_preset_names[dump->preset] : "", 0},
        {ET_ZEROS_ATTRIBUTE, "keep", 0},
        {ET_PAD_ATTRIBUTE, is_unpadded ? "none" : "", 0},
    };
    _Static_assert(ET_LENGTH(attributes) <= ET_MOST_ATTRIBUTES, "each attribute needs room");
    et_sheet *sheet = &self->writer.sheet;
    sheet->needs_attributes = dump->keys.zeros || dump->info.is_response || dump->info.zeros_are_real;
    for (size_t i = 0; i < ET_LENGTH(attributes); i++) {
        et_attribute next = attributes[i];
        if (!*next.text)
            next.text = NULL;
        if (!next.text && !next.number)
            continue;
        sheet->attributes[sheet->attribute_count++] = next;
        /* The rows themselves usually tell real zeros. They do not tell a window that no document fills. */
        sheet->needs_attributes |= strcmp(next.name, ET_ZEROS_ATTRIBUTE) != 0;
    }
}

/* In a dump whose shards differ, some tokens may have only an id. This and the next few are NULL when memory
 * is short. */
static const void *token_texts(et_arena *arena, const et_segment *segment)
{
    const uint32_t *offsets = et_segment_column(segment, ET_FIELD_TOKEN_TEXT);
    const uint32_t *codes = et_segment_column(segment, ET_FIELD_TOKEN);
    const char **texts = (const char **)et_arena_take(arena, segment->count, sizeof *texts);
    for (size_t i = 0; texts && i < segment->count; i++) {
        if (offsets && offsets[i] != ET_MISSING) {
            texts[i] = segment->batch->text.at + offsets[i];
        } else if (!codes || codes[i] & ET_TEXT_TOKEN) {
            texts[i] = "";
        } else {
            char *digits = et_arena_take(arena, ET_ID_DIGITS_SIZE, 1);
            if (!digits)
                return NULL;
            et_format_into(digits, ET_ID_DIGITS_SIZE, "%u", codes[i]);
            texts[i] = digits;
        }
    }
    return (const void *)texts;
}

static const char *escaped_copy(et_arena *arena, const char *bytes, et_output *scratch)
{
    scratch->bytes.count = 0;
    et_put_escaped_spelling(scratch, bytes);
    return scratch->failed ? NULL : et_arena_copy(arena, et_output_text(scratch), scratch->bytes.count + 1);
}

static const void *spellings(const et_speller *speller, et_arena *arena, const et_segment *segment)
{
    const char **texts = (const char **)et_arena_take(arena, segment->count, sizeof *texts);
    if (!texts)
        return NULL;
    et_spell_segment(speller, segment, texts);
    et_output scratch = {0};
    for (size_t i = 0; texts && i < segment->count; i++) {
        if (!texts[i])
            texts[i] = "";
        else if (speller->source == ET_SPELLED_BY_TABLE)
            texts[i] = escaped_copy(arena, texts[i], &scratch);
        if (!texts[i])
            texts = NULL;
    }
    free(scratch.bytes.at);
    return (const void *)texts;
}

/* A field that the segment's shard lacks is none throughout. */
static const void *carried_items(et_arena *arena, const et_segment *segment, et_field field)
{
    const void *items = et_segment_column(segment, field);
    if (items)
        return items;
    /* With every bit set, a double is NaN and an integer -1. */
    void *nones = et_arena_take(arena, segment->count, et_carried_size(field));
    return nones ? memset(nones, 0xFF, segment->count * et_carried_size(field)) : NULL;
}

/* Fills any column but the document's. False when memory is short. */
static bool fill_column(const converter *self, et_arena *arena, const et_segment *segment, size_t column,
                        et_column_values *values)
{
    et_field field = self->fields[column];
    switch (field) {
    case ET_FIELD_POS:
        *values = (et_column_values){.ramp = {(uint32_t)segment->pos, 1}};
        return true;
    case ET_FIELD_CONTEXT:
        *values = (et_column_values){.ramp = {segment->context, segment->step}};
        return true;
    case ET_FIELD_NLL:
        values->items = et_losses(segment);
        return true;
    case ET_FIELD_SPELLING:
        values->items = spellings(&self->speller, arena, segment);
        return values->items;
    case ET_FIELD_DOMAIN:
        *values = et_domain_column(&self->writer, segment->domain);
        return true;
    default:
        values->items = self->writer.sheet.columns[column].type == ET_TEXTS
                            ? token_texts(arena, segment)
                            : carried_items(arena, segment, field);
        return values->items;
    }
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const converter *self = user;
    const et_dump *dump = self->writer.base.runs->dump;
    et_segments segments = dump->keys.at_window ? frame->dumps->selected : frame->dumps->all;
    char digits[ET_ID_DIGITS_SIZE];
    et_sheet_rows rows = {.columns = {et_document_column(dump, frame, digits)}};
    for (const et_segment *segment = segments.at; segment < segments.at + segments.count; segment++) {
        et_arena before = *work->arena;
        rows.count = segment->count;
        for (size_t column = 1; column < self->writer.sheet.column_count; column++)
            if (!fill_column(self, work->arena, segment, column, &rows.columns[column]))
                return et_fail_memory(error);
        if (!self->writer.target->add(&self->writer.sheet, work->partial, &rows))
            return et_fail_memory(error);
        et_arena_rewind(work->arena, before);
    }
    return 0;
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    return et_write_sheet_block(user, work->partial, error);
}

static void release(void *user)
{
    converter *self = user;
    et_close_sheet(&self->writer);
    et_speller_close(&self->speller);
}

static int prepare(converter *self, const et_target *target, const char *path, et_error *error)
{
    et_run *run = self->writer.base.runs;
    run->wants = et_fields_in_role(ET_ROLE_DETAIL);
    if (et_open_sheet(&self->writer, target, path, error) ||
        et_speller_open(&self->speller, run->dump, error))
        return -1;
    list_columns(self, run->dump);
    list_attributes(self, run->dump);
    return 0;
}

int et_convert(et_dump *dump, const char *path, const et_options *options, et_error *error)
{
    const et_target *target = et_choose_target("convert", path, error);
    if (!target || et_options_allow(options, "", error))
        return -1;
    et_accumulator_type type = {.size = sizeof(converter),
                                .partial_size = target->block_size,
                                .plan = et_restart_sheet,
                                .add = add,
                                .merge = merge,
                                .finish = et_finish_sheet,
                                .release_partial = target->free_block,
                                .release = release};
    et_scan *scan = et_scan_open(&dump, 1, et_option_settings(options), error);
    converter *self = scan ? et_scan_add(scan, &type, ET_ONE_DUMP(0), error) : NULL;
    int status = self && !prepare(self, target, path, error) ? et_scan_await_all(scan, error) : -1;
    et_scan_close(scan);
    return status;
}
