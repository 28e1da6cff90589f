/* JSON and JSONL: a stream of records, each an object or a list.
 *
 * A preview of the first records finds the columns (preview.h), the request chooses among them (plan.h), and
 * each piece of whole records is then parsed into those columns (columns.h) and made into chunks (decode.h).
 */
#include "base/number.h"
#include "base/system.h"
#include "formats/json/decode.h"
#include "formats/json/parse.h"
#include "formats/text.h"

#include <stdlib.h>

enum { PREVIEWED_CELLS = 1 << 13, LONGEST_RECORD = 1 << 30 };

typedef struct reader {
    et_text_file text;
    et_json_plan plan;
} reader;

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && et_json_is_space(*at))
        at++;
    return at;
}

static bool is_opener(char letter)
{
    return letter == '{' || letter == '[';
}

/* A log line may start with a bracket too, as in "[2024-05-01 10:00:00] " or "[0] ". */
static bool starts_list(const char *at, const char *end)
{
    if (at == end || is_opener(*at) || *at == '"' || *at == ']')
        return true;
    double number;
    const char *after = et_parse_number(at, end, '.', &number);
    if (!after && end - at >= 4 && (!memcmp(at, "null", 4) || !memcmp(at, "None", 4)))
        after = at + 4;
    if (!after || (after = skip_space(after, end)) == end || *after == ',')
        return after;
    if (*after != ']')
        return false;
    const char *next = skip_space(after + 1, end);
    return next == end || (*next == '[' && memchr(after, '\n', (size_t)(next - after)));
}

static bool recognises(const et_head *head)
{
    const char *end = head->bytes + head->size, *at = skip_space(head->bytes, end);
    /* JSON under a comment or a markdown fence is refused as such. */
    const char *feed = at < end && *at && strchr("/#`", *at) ? memchr(at, '\n', (size_t)(end - at)) : NULL;
    at = feed ? skip_space(feed, end) : at;
    if (at == end || !is_opener(*at))
        return false;
    const char *inside = skip_space(at + 1, end);
    if (*at == '[')
        return starts_list(inside, end);
    return inside == end || *inside == '"' || *inside == '\'' || *inside == '}';
}

/* Where the last record that starts a line begins, or 0. No string holds a line feed, and inside a value a
 * comma stands between a closing bracket and an opening one. */
static size_t whole_records(const void *context, const char *text, size_t size)
{
    (void)context;
    const char *end = text + size;
    for (const char *feed, *before = end; (feed = et_find_last(text, (size_t)(before - text), '\n'));) {
        const char *next = skip_space(feed, end);
        for (before = feed; before > text && et_json_is_space(before[-1]);)
            before--;
        if (next < end && is_opener(*next) && before > text && (before[-1] == '}' || before[-1] == ']'))
            return (size_t)(next - text);
    }
    return 0;
}

static size_t lines_before(const et_piece *sample, const char *place)
{
    return et_count_byte((et_span){sample->bytes.at, (size_t)(place - sample->bytes.at)}, '\n');
}

static int preview_records(reader *file, const et_request *request, et_piece *sample, const et_offer *offer,
                           et_error *error)
{
    et_json_columns *columns = &file->plan.columns;
    if (et_text_cut(file, PREVIEWED_CELLS, sample, error) < 0)
        return -1;
    if (!et_json_pad(&sample->bytes))
        return et_fail_memory(error);
    if (et_json_preview(columns, &sample->bytes, request, error) == 0)
        return 0;
    if (error->status != ET_ERROR_INPUT)
        return -1;
    uint64_t line = offer->rows_before + lines_before(sample, columns->fault) + 1;
    return et_place(error, "line %llu", (unsigned long long)line);
}

static int plan_file(reader *file, const et_request *request, et_piece *sample, et_offer *offer,
                     et_error *error)
{
    et_json_columns *columns = &file->plan.columns;
    if (preview_records(file, request, sample, offer, error))
        return -1;
    const et_json_values *records = &columns->at->rows.values;
    bool is_alone = sample->is_last && records->count == 1;
    bool has_header = records->count && !is_alone && et_json_has_header(columns);
    offer->format = is_alone ? "JSON" : "JSONL";
    et_json_offer_attributes(columns, columns->at, is_alone || has_header);
    if (has_header) {
        const char *next = records->count > 1 ? records->at[1].at : sample->bytes.at + sample->bytes.count;
        file->text.data_offset += (uint64_t)(next - sample->bytes.at);
        offer->rows_before = lines_before(sample, next);
        if (et_text_seek(file, NULL, error) || preview_records(file, request, sample, offer, error))
            return -1;
    }
    if (et_json_make_plan(&file->plan, offer, error))
        return -1;
    et_json_columns_shrink(columns);
    return et_text_seek(file, NULL, error);
}

static int open_json(const et_request *request, et_offer *offer, void **opened, et_error *error)
{
    reader *file = *opened = calloc(1, sizeof *file);
    if (!file)
        return et_fail_memory(error);
    static const char write_lines[] =
        "write each record on a line of its own, as jq -c '.[]' does for a list of them";
    file->text.cutter = (et_cutter){whole_records, NULL, "JSON value", LONGEST_RECORD, write_lines};
    file->text.source = et_source_open(request->input, error);
    if (!file->text.source)
        return -1;
    offer->is_open_ended = true;
    et_text_start(&file->text, offer);
    et_piece sample = {0};
    int status = plan_file(file, request, &sample, offer, error);
    et_piece_free(&sample);
    return status;
}

static int decode_json(const void *opened, et_piece *piece, const et_sink *sink, et_error *error)
{
    return et_json_decode(&((const reader *)opened)->plan, piece, sink, error);
}

static void close_json(void *opened)
{
    reader *file = opened;
    et_json_columns_free(&file->plan.columns);
    et_source_close(file->text.source);
    free(file);
}

const et_format et_json_format = {recognises, open_json, et_text_cut, decode_json, et_text_seek, close_json};
