#include "scores/response_file.h"

#include "base/error.h"
#include "base/kernels.h"
#include "scores/responses.h"

#include <math.h>
#include <stdlib.h>

enum { PREVIEWED_CELLS = 1 << 10, PREVIEWED_PROMPTS = 8 };

static et_response start_response(const et_info *info, const et_keys *keys, const et_chunk *chunk)
{
    return (et_response){chunk, info->producer, keys, .may_be_left_out = !info->notes_guesses};
}

/* What the file scores */

typedef struct preview {
    const et_keys *keys;
    et_info *info;
    et_scored scored;
    bool is_placed, has_seen_enough;

    /* For a producer that repeats prompts: the last one's hash, and the responses in a row that hold it. */
    uint64_t prompt, in_a_row;
    size_t prompts;
} preview;

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static void end_prompt(preview *self)
{
    self->info->copies = common_divisor(self->info->copies, self->in_a_row);
    self->prompts += self->in_a_row > 0;
    self->in_a_row = 0;
}

/* No response says what n was. Every prompt comes n times in a row, whereas a text repeats only some, so n is
 * the greatest number that divides the counts of the first prompts. True while more of those are wanted. */
static bool count_copies(preview *self, const et_response *response)
{
    const et_items *slots = response->chunk->slots;
    if (!response->producer->repeats_prompt || self->info->has[ET_FIELD_DOC] || !slots[ET_FIELD_TOKEN].extent)
        return false;
    uint64_t prompt = et_fingerprint_of(response, response->lists.at);
    if (prompt != self->prompt)
        end_prompt(self);
    self->prompt = prompt;
    self->in_a_row++;
    return self->info->copies != 1 && self->prompts < PREVIEWED_PROMPTS;
}

/* Stops the decoding once it has seen enough prompts, or an answer of several tokens. */
static int preview_response(void *context, const et_chunk *chunk, et_error *error)
{
    preview *self = context;
    et_response response = start_response(self->info, self->keys, chunk);
    int status = et_reconcile_response(&response, error);
    if (!status && response.scored && !self->scored) {
        self->scored = response.scored;
        self->is_placed = response.is_placed;
    }
    if (!status && response.scored == ET_SCORED_TEXT)
        self->has_seen_enough = !count_copies(self, &response);
    for (size_t i = 0; !status && response.scored == ET_SCORED_GENERATED && i < response.lists.count; i++)
        self->has_seen_enough |= response.lists.at[i].kept > 1;
    free(response.lists.at);
    return self->has_seen_enough ? -1 : status;
}

static int check_scored(const preview *self, bool has_read_all, et_error *error)
{
    et_scored given = self->keys->metadata.scored;
    if (self->scored == ET_SCORED_GENERATED && has_read_all && given != ET_SCORED_GENERATED) {
        et_fail(error,
                "each response scores one generated token and not its prompt, as when a server ignores echo");
        return et_remedy(error,
                         "score the text with earlytok-score, or on a server that returns a prompt's scores, "
                         "such as vLLM; if those single tokens are what you mean, add scored=generated");
    }
    if (!given || !self->scored || given == self->scored)
        return 0;
    et_fail(error, "the responses' counts show that they score %s",
            self->scored == ET_SCORED_TEXT ? "their prompts" : "generated tokens");
    return et_remedy(error, "leave out scored=");
}

int et_preview_responses(const et_format *format, void *reader, const et_keys *keys, et_info *info,
                         et_error *error)
{
    preview self = {keys, .info = info};
    et_piece piece = {0};
    et_error ignored; /* decoding will meet the same fault, and place it */
    int status;
    while ((status = format->cut(reader, PREVIEWED_CELLS, &piece, &ignored)) > 0)
        if (format->decode(reader, &piece, &(et_sink){preview_response, .self = &self}, &ignored))
            break;
    et_piece_free(&piece);
    if (status == 0)
        end_prompt(&self);
    if (check_scored(&self, status == 0, error))
        return -1;
    info->metadata.scored = self.scored == ET_SCORED_GENERATED ? ET_SCORED_GENERATED : 0;
    if (self.scored && !self.is_placed)
        info->context_remedy =
            "save whole responses to one prompt each, since their usage says how long it was";
    return format->seek(reader, NULL, error);
}

/* One response's documents */

/* The items of one list, from one of the chunk's cells on. */
static et_items items_from(et_items items, size_t list, size_t cell)
{
    size_t size = items.type == ET_STRING ? sizeof(et_span) : et_type_size(items.type);
    if (items.extent)
        items.at = (const char *)items.at + et_item_index(&items, list, cell) * size;
    return items;
}

static void write_id(const et_items *ids, size_t list, char *text, size_t size)
{
    int64_t number;
    et_items_wholes(ids, list, 1, &number);
    if (ids->type != ET_STRING)
        et_format_into(text, size, "%lld", (long long)number);
    else
        et_format_into(text, size, "%.*s", (int)ET_MIN(et_item_text(ids, list).length, size),
                       et_item_text(ids, list).at);
}

/* One request's later choices are documents of their own: "id#1", "id#2"... False for any other list. */
static bool name_choice(const et_response *response, const et_response_list *list, char *name, size_t size)
{
    const et_items *ids = &response->chunk->slots[ET_FIELD_DOC];
    if (ids->extent != ET_PER_LIST || list == response->lists.at ||
        (ids->type == ET_STRING && !et_item_text(ids, list->list).at))
        return false;
    if (et_equal_items_end(ids, 0, response->chunk->list_count) < response->chunk->list_count)
        return false;
    write_id(ids, list->list, name, size - 24);
    et_append(name, size, "#%lld", (long long)list->index);
    return true;
}

static int give_document(const et_cells *cells, const et_response *response, const et_response_list *list,
                         const et_sink *sink, et_error *error)
{
    const et_chunk *whole = response->chunk;
    size_t first = list->first + list->lead_in;
    et_chunk part = {.list_count = 1,
                     .cell_count = list->kept - list->lead_in,
                     .row = whole->cell_rows ? whole->row : whole->row + (uint32_t)list->list,
                     .cell_rows = whole->cell_rows ? whole->cell_rows + first : NULL};
    for (size_t slot = 0; slot < ET_SLOTS; slot++)
        part.slots[slot] = items_from(whole->slots[slot], list->list, first);

    int64_t pos = list->first_pos + (int64_t)list->lead_in;
    if (!part.slots[ET_FIELD_POS].extent)
        part.slots[ET_FIELD_POS] = (et_items){&pos, ET_INT64, .extent = ET_PER_LIST};
    bool is_hashed = et_labels_by_tokens(cells->info);
    int64_t fingerprint = is_hashed ? (int64_t)(et_fingerprint_of(response, list) >> 1) : 0;
    if (is_hashed)
        part.slots[ET_FIELD_DOC] = (et_items){&fingerprint, ET_INT64, .extent = ET_PER_LIST};
    char name[2 * ET_NAME_SIZE];
    et_span id = {name, name_choice(response, list, name, sizeof name) ? strlen(name) : 0};
    if (id.length)
        part.slots[ET_FIELD_DOC] = (et_items){&id, ET_STRING, .extent = ET_PER_LIST};

    /* A NaN among the scores must not pass for the list's unscored first token, so the list begins before it.
     */
    if (part.cell_count && isnan(*(const double *)part.slots[ET_LEAD].at)) {
        et_chunk start = part;
        start.cell_count = 0;
        part.continues_list = true;
        if (sink->take(sink->self, &start, error))
            return -1;
    }
    return sink->take(sink->self, &part, error);
}

static int require_one_kind(const et_info *info, et_response *response, et_error *error)
{
    bool is_generated = response->scored == ET_SCORED_GENERATED;
    if (is_generated != (info->metadata.scored == ET_SCORED_GENERATED)) {
        et_fail(error, "this response scores %s, unlike those before it",
                is_generated ? "generated tokens" : "its prompt");
        return et_remedy(error, "keep the two kinds in separate files");
    }
    if (response->is_placed == !info->context_remedy)
        return 0;
    et_fail(error, "only some of the responses say how long their prompt was");
    return et_remedy(error, "save whole responses to one prompt each");
}

static int give_documents(et_cells *cells, et_response *response, et_batch *batch, const et_sink *sink,
                          et_error *error)
{
    if (et_reconcile_response(response, error) ||
        (response->scored && require_one_kind(cells->info, response, error)))
        return -1;
    batch->noted += response->chunk->noted + !response->scored;
    for (size_t i = 0; response->scored && i < response->lists.count; i++) {
        const et_response_list *list = &response->lists.at[i];
        if (list->is_copy || !list->kept)
            continue;
        batch->masked += list->lead_in - (list->lead_in && !list->first_pos);
        if (give_document(cells, response, list, sink, error))
            return -1;
    }
    return 0;
}

int et_divide_response(et_cells *cells, const et_chunk *chunk, et_batch *batch, const et_sink *sink,
                       et_error *error)
{
    et_response response = start_response(cells->info, cells->keys, chunk);
    cells->fault_row = chunk->row;
    int status = give_documents(cells, &response, batch, sink, error);
    free(response.lists.at);
    return status;
}
