/* Scores as CSV, a row each. */
#include "base/number.h"
#include "base/text.h"
#include "formats/native.h"
#include "formats/write/target.h"
#include "io/atomic.h"
#include "io/csv_field.h"

#include <stdlib.h>
#include <string.h>

#define NUMBER_SIZE ((size_t)1 + ET_DIGITS_SIZE)

typedef struct csv_file {
    et_atomic_file file;
    bool is_spent; /* rows went into a pipe, and cannot be taken back */
} csv_file;

/* Workers cannot look up a group's name, so the rows leave room for it. */
typedef struct group_place {
    size_t offset;
    uint16_t group;
} group_place;

typedef struct csv_block {
    et_output rows, doc, grouped;
    ET_VECTOR(group_place) groups;
} csv_block;

/* Writes a comma and the digits, and returns their end. */
static char *write_number(char *at, double number)
{
    *at++ = ',';
    return at + et_shortest_digits(at, number);
}

/* The fields that every row has, in one step. */
static void put_score(const et_conversion *job, csv_block *block, const et_segment *segment, size_t index)
{
    et_bytes doc = block->doc.bytes;
    char *at = et_put_room(&block->rows, doc.count + 3 * NUMBER_SIZE);
    if (!at)
        return;
    memcpy(at, doc.at, doc.count);
    at = write_number(at + doc.count, (double)(segment->pos + (int64_t)index));
    if (job->has_context)
        at = write_number(at, (double)(segment->context + index * segment->step));
    at = write_number(at, et_losses(segment)[index]);
    block->rows.bytes.count = (size_t)(at - block->rows.bytes.at);
}

static void put_optional(et_output *out, const uint32_t *numbers, size_t index)
{
    et_put_bytes(out, ",", 1);
    if (numbers && numbers[index] < ET_TEXT_TOKEN)
        et_put_exact(out, numbers[index]);
}

static bool add_segment(const et_conversion *job, csv_block *block, const et_segment *segment)
{
    et_output *out = &block->rows;
    for (size_t i = 0; i < segment->count; i++) {
        put_score(job, block, segment, i);
        if (job->has_token_text) {
            char digits[12];
            const char *text = et_token_text(segment, i, digits);
            et_put_bytes(out, ",", 1);
            et_put_csv_field(out, text, strlen(text));
        } else if (job->has_token) {
            put_optional(out, et_segment_column(segment, ET_FIELD_TOKEN), i);
        }
        if (job->has_bytes)
            put_optional(out, et_segment_column(segment, ET_FIELD_BYTES), i);
        if (job->has_group && !et_push(&block->groups, (group_place){out->bytes.count, segment->domain}))
            return false;
        out->failed |= job->has_metadata && !et_push(&out->bytes, ',');
        out->failed |= !et_push(&out->bytes, '\n');
    }
    return !out->failed;
}

static bool add(const et_conversion *job, void *state, const et_excerpt *excerpt)
{
    csv_block *block = state;
    block->doc.bytes.count = 0;
    if (excerpt->doc_text)
        et_put_csv_field(&block->doc, excerpt->doc_text, strlen(excerpt->doc_text));
    else
        et_print(&block->doc, "%lld", (long long)excerpt->doc_number);
    for (size_t i = 0; i < excerpt->segments.count; i++)
        if (!add_segment(job, block, &excerpt->segments.at[i]))
            return false;
    return !block->doc.failed;
}

static const et_output *insert_groups(const et_conversion *job, csv_block *block)
{
    et_output *out = &block->grouped;
    size_t done = out->bytes.count = 0;
    for (size_t i = 0; i < block->groups.count; i++) {
        group_place place = block->groups.at[i];
        const char *name = place.group ? et_scan_domain(job->scan, place.group) : "";
        et_put_bytes(out, block->rows.bytes.at + done, place.offset - done);
        et_put_bytes(out, ",", 1);
        et_put_csv_field(out, name, strlen(name));
        done = place.offset;
    }
    et_put_bytes(out, block->rows.bytes.at + done, block->rows.bytes.count - done);
    return out;
}

static int start_file(const et_conversion *job, csv_file *csv, et_error *error)
{
    if (csv->is_spent) {
        et_fail(error, "the dump has to be read again in another order, which a pipe cannot take");
        return et_remedy(error, "write to a file");
    }
    char header[96];
    et_format_into(header, sizeof header, "doc,pos%s,nll%s%s%s%s\n", job->has_context ? ",context" : "",
                   job->has_token ? ",token" : "", job->has_bytes ? ",bytes" : "",
                   job->has_group ? ",group" : "", job->has_metadata ? "," ET_METADATA_COLUMN : "");
    if (et_atomic_open(&csv->file, job->path, error))
        return -1;
    csv->is_spent = !csv->file.temporary;
    return et_atomic_write(&csv->file, header, strlen(header), error);
}

/* Writes the first row up to its end, which is its empty metadata cell, and fills that. */
static int write_metadata(const et_conversion *job, csv_file *csv, et_span *rows, et_error *error)
{
    size_t end = 0;
    for (bool is_quoted = false; is_quoted || rows->at[end] != '\n'; end++)
        is_quoted ^= rows->at[end] == '"';
    et_output row = {0};
    et_put_bytes(&row, rows->at, end);
    *rows = (et_span){rows->at + end, rows->length - end};
    for (size_t i = 0; i < job->attribute_count; i++) {
        et_print(&row, "%s%s=", i ? "&" : "", job->attributes[i].name);
        for (const char *at = job->attributes[i].text; *at; at++)
            et_print(&row, (unsigned char)*at <= ' ' || strchr("%&\",;|\x7f", *at) ? "%%%02X" : "%c",
                     (unsigned char)*at);
    }
    int status = row.failed ? et_fail_memory(error)
                            : et_atomic_write(&csv->file, row.bytes.at, row.bytes.count, error);
    free(row.bytes.at);
    return status;
}

static int write_block(const et_conversion *job, void *file, void *state, et_error *error)
{
    csv_file *csv = file;
    csv_block *block = state;
    const et_output *out = block->groups.count ? insert_groups(job, block) : &block->rows;
    et_span rows = {out->bytes.at, out->bytes.count};
    block->rows.bytes.count = block->groups.count = 0;
    if (out->failed)
        return et_fail_memory(error);
    if (!rows.length)
        return 0;
    if (!csv->file.path &&
        (start_file(job, csv, error) || (job->has_metadata && write_metadata(job, csv, &rows, error))))
        return -1;
    return et_atomic_write(&csv->file, rows.at, rows.length, error);
}

static int finish(const et_conversion *job, void *file, et_error *error)
{
    (void)job;
    return et_atomic_commit(&((csv_file *)file)->file, error);
}

static void abandon(void *file)
{
    et_atomic_abandon(&((csv_file *)file)->file);
}

static void free_block(void *state)
{
    csv_block *block = state;
    free(block->rows.bytes.at);
    free(block->doc.bytes.at);
    free(block->grouped.bytes.at);
    free(block->groups.at);
}

const et_target et_csv_target = {sizeof(csv_file), sizeof(csv_block), add,       write_block,
                                 finish,           abandon,           free_block};
