/* JSON and JSONL: a stream of records, each an object or a list.
 *
 * The first records give a plan (json/plan.h), which every piece is then read by (json/scores.h). A piece is
 * whole records where they are small, and else is cut out of an outline (json/slice.h).
 */
#include "base/system.h"
#include "formats/json/metadata.h"
#include "formats/json/scores.h"

#include <stdlib.h>

enum {
    BYTES_PER_SCORE = 8,
    PIECES_PER_RECORD = 2, /* a record that is longer than this is outlined, */
    SPARSE_PIECES = 8,     /* or than this, if its items are long */
    MOST_SAMPLE = 1 << 16,
    PEEK_SIZE = 1 << 12
};

typedef struct reader {
    const et_input *input;
    et_field_set wants;
    et_keys keys; /* the user's, and the unit that the file states */
    et_source *source;
    et_json_plan plan;
    size_t piece_size; /* in bytes */
    uint64_t offset;   /* of what the source gives next */
    bool has_failed;

    et_json_outline *outline;
    et_json_slicer slicer;
    uint64_t told_lines; /* of the outline's, those that pieces have accounted for */
    uint64_t digest;     /* of the list that is being sliced */
} reader;

typedef struct scratch {
    et_json_tree tree;
    et_json_columns columns;
    et_json_slice slice;
    bool is_sliced;
    uint64_t first_row; /* lines between the last piece and the slice, or this piece's text */
    et_error failure;   /* what cut met, for decode to report where the line is known */
} scratch;

static void release_scratch(void *memory)
{
    scratch *work = memory;
    et_json_tree_free(&work->tree);
    et_json_columns_free(&work->columns);
    free(work->slice.gaps.at);
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && et_json_is_space(*at))
        at++;
    return at;
}

static bool is_opener(char c)
{
    return c == '{' || c == '[';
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
    const char *at = head->bytes, *end = at + head->size;
    while (end - at >= 3 && !memcmp(at, ET_JSON_MARK, 3))
        at += 3;
    at = skip_space(at, end);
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
static size_t last_boundary(const et_bytes *text)
{
    const char *start = text->at, *end = start + text->count;
    for (const char *feed, *before = end; (feed = et_find_last(start, (size_t)(before - start), '\n'));) {
        const char *next = skip_space(feed, end);
        for (before = feed; before > start && et_json_is_space(before[-1]);)
            before--;
        if (next < end && is_opener(*next) && before > start && (before[-1] == '}' || before[-1] == ']'))
            return (size_t)(next - start);
    }
    return 0;
}

static int give_back(reader *file, et_bytes *text, size_t kept, et_error *error)
{
    if (!et_source_unread(file->source, text->at + kept, text->count - kept))
        return et_fail_memory(error);
    text->count = kept;
    return 0;
}

/* Whether to read on for the end of a record. Parsing takes memory by the item, not by the byte. */
static bool has_room(const reader *file, const et_bytes *text)
{
    return text->count < file->piece_size * PIECES_PER_RECORD ||
           (text->count < file->piece_size * SPARSE_PIECES &&
            et_json_count_byte(text->at, text->at + text->count, ',') < file->piece_size / 2);
}

/* Reads about size bytes of whole records. Returns 1, or 0 at the end, or -1. If the next record is too long,
 * text is left empty. */
static int read_records(reader *file, et_bytes *text, size_t size, et_error *error)
{
    text->count = 0;
    size_t boundary = 0;
    for (; !boundary && has_room(file, text); size = ET_MIN(text->count, file->piece_size)) {
        int64_t got = et_source_read(file->source, text, size, error);
        if (got < (int64_t)size)
            return got < 0 ? -1 : text->count > 0;
        boundary = last_boundary(text);
    }
    return give_back(file, text, boundary, error) ? -1 : 1;
}

static const et_json_large *outline_stretch(reader *file, size_t size, et_error *error)
{
    if (!file->outline) {

        file->outline = et_json_outline_new(file->input, file->source, file->piece_size);
        file->slicer = (et_json_slicer){file->outline, &file->plan, file->piece_size, .axes = 0};
    }
    if (!file->outline) {
        (void)et_fail_memory(error);
        return NULL;
    }
    const et_json_large *stretch = et_json_outline_next(file->outline, file->offset, size, error);
    if (stretch) {
        file->offset = stretch->end;
        et_json_slicer_start(&file->slicer, stretch);
    }
    return stretch;
}

static int place_at_line(uint64_t lines_before, et_error *error)
{
    return error->status == ET_ERROR_INPUT
               ? et_place(error, "line %llu", (unsigned long long)lines_before + 1)
               : -1;
}

/* Parses the first records, or the outline of the first, which then stays for the first pieces. */
static int take_sample(reader *file, et_bytes *text, et_json_tree *tree, const et_info *info, et_error *error)
{
    size_t most = file->piece_size * PIECES_PER_RECORD;
    int status = read_records(file, text, ET_MIN(most, MOST_SAMPLE), error);
    if (status < 0)
        return -1;
    if (status && !text->count) {
        const et_json_large *stretch = outline_stretch(file, most, error);
        if (!stretch)
            return file->outline
                       ? place_at_line(info->rows_before + et_json_outline_lines(file->outline), error)
                       : -1;
        if (et_json_slice_sample(file->outline, stretch, text, error))
            return -1;
    }
    if (et_json_parse(tree, text, error))
        return place_at_line(info->rows_before + et_json_count_lines(tree->text, tree->fault), error);
    return 0;
}

/* Whether the sample's first record is the file's only one: 1, 0 or -1. */
static int has_one_record(reader *file, const et_json_tree *sample, et_error *error)
{
    et_bytes rest = {0};
    int status = et_source_read(file->source, &rest, PEEK_SIZE, error) < 0 ? -1 : 0;
    bool is_last = !status && skip_space(rest.at, rest.at + rest.count) == rest.at + rest.count;
    status = status ? -1 : give_back(file, &rest, 0, error);
    free(rest.at);
    return status ? -1 : is_last && sample->nodes.at->count == 1;
}

static int plan_file(reader *file, et_bytes *text, et_json_tree *sample, et_info *info, et_error *error)
{
    if (take_sample(file, text, sample, info, error))
        return -1;
    int is_alone = has_one_record(file, sample, error);
    if (is_alone < 0)
        return -1;
    const et_json_node *first = et_json_element(sample->nodes.at, 0);
    const et_json_node *second = et_json_element(sample->nodes.at, 1);
    bool has_header = !is_alone && !file->outline && et_json_is_header(sample, first, &file->keys);
    /* Of a record that is one document among many, only the unit holds for the run. */
    et_unit unit = 0;
    et_json_read_metadata(sample, first, is_alone || has_header ? &info->metadata : &(et_metadata){0}, &unit);
    file->keys.unit = file->keys.unit ? file->keys.unit : unit;
    if (has_header) {
        file->offset = second ? second->at : text->count;
        info->rows_before = et_json_count_lines(text->at, text->at + file->offset);
        if (give_back(file, text, file->offset, error) || take_sample(file, text, sample, info, error))
            return -1;
    }
    info->format = is_alone || (file->outline && et_json_outline_is_open(file->outline)) ? "JSON" : "JSONL";
    if (et_json_make_plan(&file->plan, sample, &file->keys, file->wants, info, error))
        return -1;
    return file->outline ? 0 : give_back(file, text, 0, error);
}

int et_json_open_directly(const et_input *input, const et_keys *keys, et_field_set wants, size_t piece_size,
                          et_info *info, void **out, et_error *error)
{
    reader *file = *out = calloc(1, sizeof *file);
    if (!file)
        return et_fail_memory(error);
    file->input = input;
    file->keys = *keys;
    file->wants = wants;
    file->piece_size = ET_MAX(piece_size, 1) * BYTES_PER_SCORE;
    file->source = et_source_open(input, error);
    if (!file->source)
        return -1;
    info->row_word = "line";
    et_bytes text = {0};
    et_json_tree sample = {0};
    int status = plan_file(file, &text, &sample, info, error);
    et_json_tree_free(&sample);
    free(text.at);
    return status;
}

/* A fingerprint labels a list's first piece already, so a list that spans pieces is read once ahead. */
static int digest_long_list(reader *file, scratch *work, et_bytes *first_piece, et_error *error)
{
    et_json_slicer ahead = file->slicer;
    et_json_slice slice = {0};
    et_bytes text = {0};
    et_json_walk walk = {&file->plan, &work->tree, &work->slice, .error = error};
    file->digest = 0;
    int status = et_json_parse(&work->tree, first_piece, error) ||
                 et_json_digest(&walk, &work->columns, &file->digest);
    walk.slice = &slice;
    while (!status && et_json_list_goes_on(&ahead))
        status = et_json_slice_next(&ahead, &text, &slice, error) < 0 ||
                 et_json_parse(&work->tree, &text, error) ||
                 et_json_digest(&walk, &work->columns, &file->digest);
    free(slice.gaps.at);
    free(text.at);
    return status ? -1 : 0;
}

static int cut_slice(reader *file, et_piece *piece, scratch *work, et_error *error)
{
    int status = et_json_slice_next(&file->slicer, &piece->bytes, &work->slice, error);
    if (!status)
        return 0;
    work->is_sliced = true;
    work->first_row = work->slice.line - file->told_lines;
    file->told_lines = work->slice.end_line;
    if (status < 0 || !file->plan.has_fingerprints)
        return status;
    bool goes_on = et_json_list_goes_on(&file->slicer), went_on = et_json_list_went_on(&file->slicer);
    if (goes_on && !went_on && digest_long_list(file, work, &piece->bytes, error))
        return -1;
    work->slice.has_digest = goes_on || went_on;
    work->slice.digest = file->digest;
    return 1;
}

/* The lines that the outline has passed since the last piece. */
static uint64_t tell_lines(reader *file)
{
    uint64_t told = file->told_lines;
    file->told_lines = file->outline ? et_json_outline_lines(file->outline) : 0;
    return file->told_lines - told;
}

static int cut_piece(reader *file, et_piece *piece, scratch *work, et_error *error)
{
    int status;
    while (!(status = cut_slice(file, piece, work, error))) {
        size_t size = file->piece_size;
        if (!file->outline || !et_json_outline_is_open(file->outline)) {
            size *= PIECES_PER_RECORD;
            status = read_records(file, &piece->bytes, file->piece_size, error);
            file->offset += piece->bytes.count;
            if (status <= 0 || piece->bytes.count)
                break;
        }
        if (!outline_stretch(file, size, error)) {
            status = -1;
            break;
        }
    }
    if (!work->is_sliced)
        work->first_row = tell_lines(file);
    return status;
}

static int cut(void *memory, size_t size, et_piece *piece, et_error *error)
{
    (void)size;
    reader *file = memory;
    scratch *work = et_piece_scratch(piece, sizeof *work, release_scratch);
    if (!work)
        return et_fail_memory(error);
    if (file->has_failed)
        return 0;
    work->is_sliced = work->slice.has_digest = false;
    work->slice.gaps.count = 0;
    work->failure.status = ET_OK;
    int status = cut_piece(file, piece, work, &work->failure);
    piece->progress = et_source_progress(file->source);
    file->has_failed = status < 0;
    return status != 0;
}

int et_json_decode_directly(const void *memory, et_piece *piece, et_batch *batch, et_error *error)
{
    const reader *file = memory;
    scratch *work = et_piece_scratch(piece, sizeof *work, release_scratch);
    if (work->failure.status) {
        *error = work->failure;
        batch->row = (uint32_t)work->first_row;
        return -1;
    }
    et_json_tree *tree = &work->tree;
    const et_json_slice *slice = &work->slice;
    int status = et_json_parse(tree, &piece->bytes, error);
    const char *from = work->is_sliced ? tree->text + slice->from : tree->text;
    const char *to = work->is_sliced ? tree->text + slice->to : tree->end;
    et_json_lines lines = et_json_lines_from(from, to, work->first_row);
    et_json_walk walk = {&file->plan, tree, slice, .error = error};
    if (status || et_json_add_scores(&walk, &work->columns, &lines, batch)) {
        lines = et_json_lines_from(from, to, work->first_row);
        batch->row = (uint32_t)et_json_line_at(&lines, tree->fault);
        return -1;
    }
    batch->row = (uint32_t)(work->is_sliced ? work->first_row + slice->end_line - slice->line
                                            : et_json_line_at(&lines, to));
    return 0;
}

static void close_json(void *memory)
{
    reader *file = memory;
    et_json_outline_free(file->outline);
    et_source_close(file->source);
    free(file);
}

const et_format et_json_format = {.recognises = recognises, .cut = cut, .close = close_json};
