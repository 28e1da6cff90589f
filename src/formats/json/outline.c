#include "formats/json/outline.h"

#include "base/system.h"
#include "formats/json/tree.h"
#include "io/temporary.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    PARTS_PER_PIECE = 32,
    LEAST_PART = 8,
    LEAST_LARGE_STRING = 16,
    LEAST_BLOCK = 64,
    MOST_BLOCK = 1 << 17,
    LONGEST_CHARACTER = 6
};

typedef struct place {
    uint64_t offset, line;
} place;

/* A container that the scan is inside. */
typedef struct frame {
    et_json_large *large; /* made once it has a part */
    place opener;
    uint64_t count;
    place part, item; /* where the small items in no part yet begin, and where the latest item does */
    uint64_t part_first;
    et_json_large *large_item; /* the latest item, if that is large */
    uint64_t string_offset;    /* of the latest item, if that is a string; else 0 */
} frame;

struct et_json_outline {
    et_source *source;
    size_t part_size, block_size;
    et_input store;        /* the input, or a temporary file for text that is compressed there */
    uint64_t store_offset; /* of the stretch */
    bool has_spill;

    et_bytes block;
    uint64_t block_offset, stretch_offset, stretch_size;
    bool is_last_block;
    et_json_index index;
    et_json_lines lines;
    et_json_grammar grammar;
    frame frames[ET_JSON_MOST_DEPTH + 1];
    bool is_resumed; /* frames[1] is a list that an earlier stretch began */
    bool is_short_of_memory;
    ET_VECTOR(et_json_large *) made;
};

et_json_outline *et_json_outline_new(const et_input *input, et_source *source, size_t piece_size)
{
    et_json_outline *outline = calloc(1, sizeof *outline);
    if (outline)
        *outline = (et_json_outline){.source = source,
                                     .part_size = ET_MAX(piece_size / PARTS_PER_PIECE, LEAST_PART),
                                     .block_size = ET_MIN(ET_MAX(piece_size, LEAST_BLOCK), MOST_BLOCK),
                                     .store = *input};
    return outline;
}

static void forget_stretch(et_json_outline *outline)
{
    for (size_t i = 0; i < outline->made.count; i++) {
        free(outline->made.at[i]->parts.at);
        free(outline->made.at[i]);
    }
    outline->made.count = 0;
}

void et_json_outline_free(et_json_outline *outline)
{
    if (!outline)
        return;
    forget_stretch(outline);
    if (outline->has_spill)
        close(outline->store.fd);
    et_json_index_free(&outline->index);
    free(outline->made.at);
    free(outline->block.at);
    free(outline);
}

bool et_json_outline_is_open(const et_json_outline *outline)
{
    return outline->grammar.depth;
}

uint64_t et_json_outline_lines(const et_json_outline *outline)
{
    return outline->lines.count;
}

int et_json_outline_read(const et_json_outline *outline, char *bytes, uint64_t offset, size_t size,
                         et_error *error)
{
    return et_read_at(&outline->store, bytes, size, offset - outline->stretch_offset + outline->store_offset,
                      error);
}

/* Making parts */

static et_json_large *make_large(et_json_outline *outline, char opener, place start)
{
    et_json_large *large = calloc(1, sizeof *large);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a vector of pointers
    if (large && et_push(&outline->made, large)) {
        *large = (et_json_large){.opener = opener, .offset = start.offset, .line = start.line};
        return large;
    }
    free(large);
    outline->is_short_of_memory = true;
    return NULL;
}

static et_json_large *large_at(et_json_outline *outline, unsigned depth)
{
    frame *open = &outline->frames[depth];
    char opener = outline->grammar.is_object[depth] ? '{' : '[';
    if (!open->large)
        open->large = make_large(outline, (char)(depth ? opener : 0), open->opener);
    return open->large;
}

static void add_part(et_json_outline *outline, unsigned depth, place from, place to, uint64_t count,
                     et_json_large *item)
{
    frame *open = &outline->frames[depth];
    et_json_large *large = large_at(outline, depth);
    et_json_part part = {from.offset, to.offset, open->part_first, count, from.line, to.line, item};
    open->part_first += count;
    if (large && et_push(&large->parts, part))
        large->count = open->part_first;
    else
        outline->is_short_of_memory = true;
}

static void add_small_items(et_json_outline *outline, unsigned depth, place to, uint64_t last)
{
    frame *open = &outline->frames[depth];
    if (last > open->part_first)
        add_part(outline, depth, open->part, to, last - open->part_first, NULL);
}

/* Ends the latest item, and returns whether that ended a part. */
static bool end_item(et_json_outline *outline, unsigned depth, place end, bool ends_part)
{
    frame *open = &outline->frames[depth];
    unsigned comma = depth > 0;
    ends_part = ends_part || end.offset - open->part.offset >= outline->part_size;
    if (ends_part && open->string_offset &&
        end.offset - open->string_offset >= ET_MAX(outline->part_size, LEAST_LARGE_STRING)) {
        open->large_item = make_large(outline, '"', (place){open->string_offset, end.line});
        if (open->large_item)
            open->large_item->end = end.offset;
    }
    if (open->large_item) {
        add_small_items(outline, depth, (place){open->item.offset - comma, open->item.line}, open->count - 1);
        add_part(outline, depth, (place){open->item.offset, ET_MAX(open->item.line, open->large_item->line)},
                 end, 1, open->large_item);
        open->large_item = NULL;
        ends_part = true;
    } else if (ends_part) {
        add_small_items(outline, depth, end, open->count);
    }
    open->string_offset = 0;
    open->item = (place){end.offset + comma, end.line};
    if (ends_part)
        open->part = open->item;
    return ends_part;
}

/* Hands a container, if it is large, to the one around it. */
static void leave(et_json_outline *outline, unsigned depth, uint64_t end)
{
    bool is_partial = depth == 1 && outline->is_resumed;
    et_json_large *large = is_partial ? large_at(outline, depth) : outline->frames[depth].large;
    if (large) {
        large->end = end;
        large->is_partial = is_partial;
    }
    outline->frames[depth - 1].large_item = large;
}

static inline place place_of(et_json_outline *outline, const char *at)
{
    return (place){outline->block_offset + (uint64_t)(at - outline->block.at),
                   et_json_line_at(&outline->lines, at)};
}

static bool is_long_enough(const et_json_outline *outline, place end)
{
    return end.offset - outline->stretch_offset >= outline->stretch_size;
}

/* Both return whether the stretch ends with this token. */

static inline bool take_comma(et_json_outline *outline, const char *at)
{
    unsigned depth = outline->grammar.depth;
    place comma = place_of(outline, at);
    frame *open = &outline->frames[depth];
    /* Nearly every comma is in the middle of a part. */
    if (!open->large_item && comma.offset - open->part.offset < outline->part_size) {
        open->string_offset = 0;
        open->item = (place){comma.offset + 1, comma.line};
        return false;
    }
    if (!end_item(outline, depth, comma, false) || depth > 1 || outline->grammar.is_object[1] ||
        !is_long_enough(outline, comma))
        return false;
    outline->is_resumed = true;
    leave(outline, 1, comma.offset);
    end_item(outline, 0, comma, true);
    return true;
}

static bool take_close(et_json_outline *outline, const char *at)
{
    unsigned depth = outline->grammar.depth + 1;
    const frame *open = &outline->frames[depth];
    place end = place_of(outline, at);
    end_item(outline, depth, end, open->large || (depth == 1 && outline->is_resumed));
    leave(outline, depth, ++end.offset);
    if (depth > 1)
        return false;
    bool ends = outline->is_resumed || is_long_enough(outline, end);
    end_item(outline, 0, end, ends);
    outline->is_resumed = false;
    return ends;
}

/* Returns 1 if the stretch ends with this token, 0 if not, or -1. */
__attribute__((always_inline)) static inline int take_token(et_json_outline *outline, const char *at,
                                                            const char *end, et_error *error)
{
    frame *open = &outline->frames[outline->grammar.depth];
    switch (et_json_take(&outline->grammar, *at)) {
    case ET_JSON_WORD:
        open->count++;
        return et_json_is_word(at, end) ? 0 : et_json_fail_word(at, end, error);
    case ET_JSON_QUOTED:
        open->count++;
        open->string_offset = place_of(outline, at).offset;
        return 0;
    case ET_JSON_OPEN: {
        place inside = place_of(outline, at + 1);
        open->count++;
        open[1] = (frame){.opener = {inside.offset - 1, inside.line}, .part = inside, .item = inside};
        return 0;
    }
    case ET_JSON_COMMA:
        return take_comma(outline, at);
    case ET_JSON_CLOSE:
        return take_close(outline, at);
    case ET_JSON_MISPLACED:
        return et_json_is_seam(&outline->grammar, at) ? 0
                                                      : et_json_fail_token(&outline->grammar, at, end, error);
    default:
        return 0;
    }
}

/* Checks many words of a list at once. Returns the comma after the last, which alone can end a part. */
static const uint32_t *pass_words(et_json_outline *outline, const uint32_t *token, const uint32_t *last)
{
    et_json_node unused[ET_JSON_MOST_WORDS];
    size_t words = et_json_read_words(outline->block.at, token, last, unused);
    if (!words)
        return token;
    outline->frames[outline->grammar.depth].count += words;
    outline->grammar.expected = ET_JSON_WANT_COMMA;
    return token + 2 * words - 1;
}

/* Reading blocks */

static int spill(const et_json_outline *outline, size_t from, et_error *error)
{
    const et_bytes *block = &outline->block;
    while (from < block->count) {
        off_t offset = (off_t)(outline->block_offset + from - outline->stretch_offset);
        ssize_t wrote = pwrite(outline->store.fd, block->at + from, block->count - from, offset);
        if (wrote < 0) {
            et_fail_system(error, "write a temporary file", outline->store.path);
            return et_remedy(error, "decompress the file first, or set TMPDIR to a folder with room for it");
        }
        from += (size_t)wrote;
    }
    return 0;
}

static void drop(et_json_outline *outline, size_t used)
{
    et_bytes *block = &outline->block;
    et_json_line_at(&outline->lines, block->at + used);
    block->count -= used;
    memmove(block->at, block->at + used, block->count);
    outline->block_offset += used;
}

static int fill(et_json_outline *outline, et_error *error)
{
    et_bytes *block = &outline->block;
    size_t kept = block->count;
    if (et_source_read(outline->source, block, outline->block_size - kept, error) < 0)
        return -1;
    if (!et_json_pad(block))
        return et_fail_memory(error);
    outline->is_last_block = block->count < outline->block_size;
    outline->lines = et_json_lines_from(block->at, block->at + block->count, outline->lines.count);
    return outline->has_spill ? spill(outline, kept, error) : 0;
}

/* Passes the string that the block starts with, however long it is, and leaves the block to be filled. */
static int pass_string(et_json_outline *outline, et_error *error)
{
    const et_bytes *block = &outline->block;
    if (take_token(outline, block->at, block->at + block->count, error))
        return -1;
    for (size_t at = 1;;) {
        if (block->count - at < LONGEST_CHARACTER && !outline->is_last_block) {
            drop(outline, at);
            if (fill(outline, error))
                return -1;
            at = 0;
        }
        if (block->at[at] == '"') {
            drop(outline, at + 1);
            return 0;
        }
        size_t length = et_json_character_length(block->at + at);
        if (!length)
            return et_json_fail_character(block->at + at, block->at + block->count, error);
        at += length;
    }
}

/* Where the last string in the first size bytes opens, given that it does not close there. */
static size_t open_string_start(const char *text, size_t size)
{
    for (const char *quote; (quote = et_find_last(text, size, '"'));) {
        size_t start = size = (size_t)(quote - text);
        while (size && text[size - 1] == '\\')
            size--;
        if ((start - size) % 2 == 0)
            return start;
    }
    return 0;
}

/* Indexes as much of the block as holds only whole tokens. *size is 0 if the first token is not whole. */
static int index_block(et_json_outline *outline, size_t *size, et_error *error)
{
    const char *text = outline->block.at, *fault;
    size_t whole = outline->block.count;
    while (!outline->is_last_block && whole && !et_json_ends_word(text[whole - 1]) &&
           !strchr(":[{", text[whole - 1] ? text[whole - 1] : '0'))
        whole--;
    et_json_indexed indexed = et_json_index_text(&outline->index, text, whole);
    if (indexed == ET_JSON_OPEN_STRING && !outline->is_last_block) {
        whole = open_string_start(text, whole);
        indexed = et_json_index_text(&outline->index, text, whole);
    }
    *size = whole;
    if (!et_json_check_strings(indexed, text, text + whole, &fault, error))
        return 0;
    place_of(outline, fault);
    return -1;
}

/* Returns 1 at the end of the stretch, 0 for more, or -1, and leaves the block to be filled. */
static int scan_block(et_json_outline *outline, et_error *error)
{
    size_t size;
    if (index_block(outline, &size, error))
        return -1;
    const char *text = outline->block.at, *end = text + outline->block.count;
    if (!size && *text == '"')
        return pass_string(outline, error);
    if (!size && !outline->is_last_block)
        return et_json_fail_word(text, text + ET_JSON_PADDING, error);
    const uint32_t *token = outline->index.at, *last = token ? token + outline->index.count : NULL;
    for (; token && token < last; token++) {
        if (et_json_meets_words(&outline->grammar, text, token, last))
            token = pass_words(outline, token, last);
        const char *at = text + *token;
        int status = take_token(outline, at, end, error);
        if (status) {
            drop(outline, (size_t)(at + 1 - text));
            return status;
        }
    }
    if (outline->is_last_block && outline->grammar.depth) {
        place_of(outline, end - (size > 0));
        return et_json_fail_cut(error);
    }
    if (outline->is_last_block)
        add_small_items(outline, 0, outline->frames[0].item, outline->frames[0].count);
    drop(outline, size);
    return outline->is_last_block;
}

static int choose_store(et_json_outline *outline, uint64_t offset, et_error *error)
{
    if (!et_source_is_compressed(outline->source)) {
        /* The source has passed over any byte order marks. */
        char mark[3];
        uint64_t start = 0;
        while (!et_read_at(&outline->store, mark, sizeof mark, start, error) &&
               !memcmp(mark, ET_JSON_MARK, 3))
            start += sizeof mark;
        outline->store_offset = start + offset;
    } else if (!outline->has_spill) {
        outline->store.digest = NULL;
        outline->store.fd = et_temporary_file(outline->store.path, error);
        outline->has_spill = outline->store.fd >= 0;
        return outline->has_spill ? 0 : -1;
    }
    return 0;
}

const et_json_large *et_json_outline_next(et_json_outline *outline, uint64_t offset, size_t size,
                                          et_error *error)
{
    forget_stretch(outline);
    if (choose_store(outline, offset, error))
        return NULL;
    outline->block_offset = outline->stretch_offset = offset;
    outline->stretch_size = size;
    place start = {offset, outline->lines.count};
    outline->frames[0] = (frame){.opener = start, .count = outline->is_resumed, .part = start, .item = start};
    outline->frames[1].large = NULL;
    int status = 0;
    while (!status && !outline->is_short_of_memory)
        status = fill(outline, error) ? -1 : scan_block(outline, error);
    if (status < 0)
        return NULL;
    et_json_large *stream = large_at(outline, 0);
    if (outline->is_short_of_memory ||
        !et_source_unread(outline->source, outline->block.at, outline->block.count)) {
        (void)et_fail_memory(error);
        return NULL;
    }
    outline->block.count = 0;
    stream->end = outline->block_offset;
    return stream;
}
