/* The meaning stage behind a made-up format, for what only records and responses can offer it, and behind the
 * real ones for seeking. */
#include "base/text.h"
#include "support/gzip.h"
#include "support/reading.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROOM = 4096, MOST_DOCUMENTS = 64 };

/* Each score as doc:pos@context=loss, with any kl after a ~. */
static void list_entries(char *out, et_entries *entries)
{
    for (size_t k = 0; k < entries->count; k++) {
        const et_segment *segment = &entries->at[k].segment;
        const double *kl = et_segment_column(segment, ET_FIELD_KL);
        for (uint32_t i = 0; i < segment->count; i++) {
            et_append(out, ROOM, "%s%u:%lld", *out ? " " : "", entries->at[k].doc,
                      (long long)segment->pos + i);
            if (segment->context)
                et_append(out, ROOM, "@%u", segment->context + i * segment->step);
            et_append(out, ROOM, "=%g", et_losses(segment)[i]);
            if (kl)
                et_append(out, ROOM, "~%g", kl[i]);
        }
    }
    entries->count = 0;
}

/* A file of records, each of which is a piece. */

typedef struct column {
    const char *name;
    et_extent extent;
    double items[6];
    et_field slot; /* if the column is not offered, but put straight into a slot, as a response's place is */
} column;

typedef struct record {
    size_t cells;
    bool continues;
    column columns[3]; /* the scores first */
} record;

static const record *records;

typedef struct mock {
    const et_request *request;
    et_choice choice;
    size_t next;
} mock;

static et_candidate candidate_of(const column *own)
{
    return (et_candidate){own->name, own->name, ET_FLOAT64, .extents = own->extent};
}

static int open_mock(const et_request *request, et_offer *offer, void **reader, et_error *error)
{
    mock *file = *reader = calloc(1, sizeof *file);
    assert_non_null(file);
    file->request = request;
    *offer =
        (et_offer){"records", .structure = ET_STRUCTURE_LISTS, .is_open_ended = true, .row_word = "line"};
    et_candidate first[ET_LENGTH(records->columns)];
    et_candidates columns = {first, 0};
    for (; columns.count < ET_LENGTH(first) && records->columns[columns.count].name; columns.count++)
        first[columns.count] = candidate_of(&records->columns[columns.count]);
    if (request->choose_lead(request->self, offer, columns, &(et_lead){0}, error))
        return -1;
    return request->choose_rest(request->self, offer, columns, &file->choice, error);
}

static int cut_mock(void *reader, size_t size, et_piece *piece, et_error *error)
{
    (void)size, (void)error;
    mock *file = reader;
    piece->start.list = file->next;
    return records[file->next].cells ? (file->next++, 1) : 0;
}

/* Fills every slot that the column was chosen for, or else asks for one. */
static int fill_slots(const mock *file, const column *own, et_chunk *chunk, et_error *error)
{
    et_items items = {own->items, ET_FLOAT64, .extent = own->extent};
    bool was_chosen = false;
    for (int slot = 0; own->name && slot < ET_SLOTS; slot++) {
        int chosen = file->choice.slots[slot].column;
        if (chosen != ET_NO_COLUMN && strcmp(records->columns[chosen].name, own->name) == 0) {
            chunk->slots[slot] = items;
            was_chosen = true;
        }
    }
    if (was_chosen)
        return 0;
    et_candidate late = candidate_of(own);
    int slot = own->slot ? (int)own->slot : file->request->add_column(file->request->self, &late, error);
    if (slot > ET_LEAD)
        chunk->slots[slot] = items;
    return slot < 0 ? -1 : 0;
}

static int decode_mock(const void *reader, et_piece *piece, const et_sink *sink, et_error *error)
{
    const record *own = &records[piece->start.list];
    et_chunk chunk = {.list_count = 1, .cell_count = own->cells, .continues_list = own->continues};
    chunk.column = own->continues ? own[-1].cells : 0;
    piece->rows = 0;
    for (size_t i = 0; i < ET_LENGTH(own->columns) && own->columns[i].extent; i++)
        if (fill_slots(reader, &own->columns[i], &chunk, error))
            return -1;
    piece->rows = 1;
    return sink->take(sink->self, &chunk, error);
}

static int seek_mock(void *reader, const et_cursor *start, et_error *error)
{
    (void)error;
    assert_null(start);
    ((mock *)reader)->next = 0;
    return 0;
}

static int read_mock(et_file *file, et_dump *dump, char *found, et_error *error)
{
    if (et_file_start(file, error))
        return -1;
    dump->info = file->info;
    static et_catalog catalog;
    et_sequencer sequencer = {.dump = dump, .catalog = &catalog};
    et_piece piece = {0};
    et_batch batch = {0};
    int status = 0;
    while (!status && et_file_cut(file, &piece, error)) {
        status = et_file_decode(file, &piece, &batch, error);
        if (!status)
            status = et_sequence_batch(&sequencer, &(et_arrival){.batch = &batch, .file = file}, error);
        list_entries(found, &sequencer.output);
    }
    et_batch_free(&batch);
    et_piece_free(&piece);
    et_sequencer_free(&sequencer);
    et_catalog_free(&catalog);
    catalog = (et_catalog){0};
    return status;
}

/* expected is the scores, or else a part of the refusal. */
static void check_records(const record *given, const char *keys, const char *expected)
{
    static const et_format format = {NULL, open_mock, cut_mock, decode_mock, seek_mock, free};
    records = given;
    et_dump *dump = open_bytes("", 0, keys);
    et_file file;
    et_error error;
    char found[ROOM] = "";
    assert_int_equal(et_file_prepare(&file, dump, 0, ~0U, 1, &error), 0);
    file.format = &format;
    if (read_mock(&file, dump, found, &error))
        assert_non_null(strstr(error.cause, expected));
    else
        assert_string_equal(found, expected);
    et_file_close(&file);
    et_dump_close(dump);
}

#define CELLS(column_name, ...)                                                                              \
    {                                                                                                        \
        .name = (column_name), .extent = ET_PER_CELL, .items = { __VA_ARGS__ }                               \
    }
#define ONE(column_name, item)                                                                               \
    {                                                                                                        \
        .name = (column_name), .extent = ET_PER_LIST, .items = { item }                                      \
    }
#define RECORD(count, ...)                                                                                   \
    {                                                                                                        \
        .cells = (count), .columns = { __VA_ARGS__ }                                                         \
    }
#define RECORDS(...) ((const record[]){__VA_ARGS__, {0}})

static void a_mask_counts_whichever_record_has_it_first(void **unused)
{
    (void)unused;
    const record plain = RECORD(2, CELLS("nll", 1, 2));
    const record masked =
        RECORD(3, CELLS("nll", 0, 3, 0), CELLS("Loss_Mask", 0, 1, 1), CELLS("LABELS", 5, 5, -100));
    check_records(RECORDS(plain, masked), "", "0:1=1 0:2=2 1:2=3");
    check_records(RECORDS(masked, plain), "", "0:2=3 1:1=1 1:2=2");
    check_records(RECORDS(plain, masked), "loss_mask=none", "0:1=1 0:2=2 1:1=0 1:2=3 1:3=0");
}

static void a_late_place_is_refused_and_a_namesake_is_not(void **unused)
{
    (void)unused;
    const record plain = RECORD(1, CELLS("nll", 1));
    check_records(RECORDS(plain, RECORD(1, CELLS("nll", 2), ONE("doc", 7))), "", "has a doc that");
    check_records(RECORDS(plain, RECORD(1, CELLS("nll", 2), ONE("doc", 7))), "doc=none", "0:1=1 1:1=2");
    check_records(RECORDS(plain, RECORD(1, CELLS("nll", 2), ONE("context", 7), ONE("labels", -100))), "",
                  "0:1=1 1:1=2");
}

static void a_record_s_length_cuts_off_only_padding(void **unused)
{
    (void)unused;
    check_records(RECORDS(RECORD(3, CELLS("nll", 1, 0, NAN), ONE("length", 1))), "", "0:1=1");
    const record *words = RECORDS(RECORD(2, CELLS("nll", 1, 2), ONE("length", 1)));
    check_records(words, "", "past its length");
    check_records(words, "length=length", "0:1=1");
}

static void a_list_may_say_where_it_starts_and_come_in_parts(void **unused)
{
    (void)unused;
    const column place = {.extent = ET_PER_LIST, .items = {7}, .slot = ET_FIELD_POS};
    const record rest = {.cells = 1, .continues = true, .columns = {CELLS("nll", 3), place}};
    check_records(RECORDS(RECORD(2, CELLS("nll", 1, 2), place), rest), "", "0:7=1 0:8=2 0:9=3");
}

static void lists_with_starts_are_windows(void **unused)
{
    (void)unused;
    check_records(RECORDS(RECORD(3, CELLS("nll", NAN, 1, 2), ONE("start", 0)),
                          RECORD(4, CELLS("nll", NAN, NAN, 3, NAN), ONE("start", 1))),
                  "", "0:1@1=1 0:2@2=2 0:3@2=3");
}

static void a_measure_is_carried_and_is_nan_where_it_is_missing(void **unused)
{
    (void)unused;
    const column kl = {"KL", ET_PER_CELL_AND_ONE, .items = {9, 0.5, 0.25}};
    check_records(RECORDS(RECORD(2, CELLS("nll", 1, 2), kl), RECORD(1, CELLS("nll", 3))), "",
                  "0:1=1~0.5 0:2=2~0.25 1:1=3~nan");
    const record *mean = RECORDS(RECORD(1, CELLS("nll", 1), ONE("kl", 0.5)));
    check_records(mean, "", "0:1=1");
    check_records(mean, "kl=kl", "too many or too few items");
}

/* Real files, read once, and then a document at a time from the last to the first. */

typedef struct landmark {
    et_cursor piece;
    et_document_start start;
} landmark;

typedef struct trial {
    et_dump *dump;
    et_catalog catalog;
    et_file file;
    et_piece piece;
    et_batch batch;
    et_error error;
} trial;

static bool decode_next(trial *self)
{
    int status = et_file_cut(&self->file, &self->piece, &self->error);
    assert_true(status >= 0);
    assert_true(!status || !et_file_decode(&self->file, &self->piece, &self->batch, &self->error));
    return status;
}

static size_t read_in_order(trial *self, landmark *landmarks, char *found)
{
    et_sequencer sequencer = {self->dump, &self->catalog, .lists_starts = true};
    const et_arrival arrival = {.batch = &self->batch, .file = &self->file};
    size_t count = 0;
    while (decode_next(self)) {
        assert_int_equal(et_sequence_batch(&sequencer, &arrival, &self->error), ET_SEQUENCE_GOES_ON);
        list_entries(found, &sequencer.output);
        for (; count < sequencer.starts.count; count++)
            landmarks[count] = (landmark){self->piece.start, sequencer.starts.at[count]};
    }
    et_sequencer_free(&sequencer);
    return count;
}

/* Reads from a landmark up to the next, or with NULL to the end. */
static void read_document(trial *self, et_sequencer *sequencer, const landmark *from, const landmark *to,
                          char *found)
{
    const et_arrival arrival = {.batch = &self->batch, .file = &self->file};
    assert_int_equal(et_file_seek(&self->file, &from->piece, &self->error), 0);
    et_sequence_resume(sequencer, from->start.doc);
    bool is_last_piece = false;
    for (size_t first = from->start.strip; !is_last_piece && decode_next(self); first = 0) {
        is_last_piece = to && memcmp(&self->piece.start, &to->piece, sizeof to->piece) == 0;
        size_t end = is_last_piece ? to->start.strip : self->batch.strips.count;
        assert_int_equal(et_sequence_strips(sequencer, &arrival, first, end, &self->error),
                         ET_SEQUENCE_GOES_ON);
        list_entries(found, &sequencer->output);
    }
    assert_int_equal(et_sequence_end_document(sequencer, &self->error), 0);
}

static void check_seeking(et_dump *dump, size_t piece_size, bool seeks_slowly, const char *expected)
{
    trial *self = calloc(1, sizeof *self);
    assert_non_null(self);
    self->dump = dump;
    assert_int_equal(et_dump_describe(dump, &self->error), 0);
    assert_int_equal(et_file_open(&self->file, dump, 0, 0, piece_size, NULL, &self->error), 0);
    assert_int_equal(self->file.info.seeks_slowly, seeks_slowly);
    landmark landmarks[MOST_DOCUMENTS];
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        char found[ROOM] = "";
        count = read_in_order(self, landmarks, found);
        assert_string_equal(found, expected);
        assert_int_equal(et_file_seek(&self->file, NULL, &self->error), 0);
    }

    char later[ROOM] = "";
    et_sequencer sequencer = {.dump = dump, .catalog = &self->catalog};
    for (size_t i = count; i-- > 0;) {
        char found[ROOM] = "";
        read_document(self, &sequencer, &landmarks[i], i + 1 < count ? &landmarks[i + 1] : NULL, found);
        et_append(found, ROOM, "%s%s", *later ? " " : "", later);
        memcpy(later, found, ROOM);
    }
    assert_string_equal(later, expected);
    et_sequencer_free(&sequencer);
    et_batch_free(&self->batch);
    et_piece_free(&self->piece);
    et_file_close(&self->file);
    et_catalog_free(&self->catalog);
    free(self);
}

static void check_sizes(et_dump *dump, bool seeks_slowly, const char *expected)
{
    for (size_t piece_size = 1; piece_size < 9; piece_size++)
        check_seeking(dump, piece_size, seeks_slowly, expected);
    et_dump_close(dump);
}

#define LISTED "0:1=1.5 0:2=2 0:3=3 1:1=4 2:1=5 2:2=6"

static void text_can_be_read_from_any_document(void **unused)
{
    (void)unused;
    static const char *const files[][2] = {
        {"\xef\xbb\xbfRun 7\ndoc,nll\na,\na,1.5\na,2\na,3\nb,4\nc,5\nc,6\n", LISTED},
        {"# run 7\n1.5 2 3\n4\n\n5 6\n", LISTED},
        {"0 a [-1.000000]\tb [-2.000000]\n1 c [-3.000000]\n", "0:1=1 0:2=2 0:3=3"}};
    for (size_t i = 0; i < ET_LENGTH(files); i++) {
        const char *keys = i == 1 ? "nll" : "";
        char text[ROOM];
        size_t size = (size_t)et_format_into(text, sizeof text, "%s", files[i][0]);
        check_sizes(open_bytes(text, size, keys), false, files[i][1]);
        char packed[ROOM];
        check_sizes(open_bytes(packed, gzip_into(packed, sizeof packed, text, size), keys), true,
                    files[i][1]);
    }
}

static void check_arrays(const et_array *arrays, size_t count, const char *expected)
{
    et_error error;
    et_dump *dump = et_dump_from_arrays(arrays, count, &error);
    assert_non_null(dump);
    check_sizes(dump, false, expected);
}

#define CHECK_ARRAYS(expected, ...)                                                                          \
    check_arrays((et_array[]){__VA_ARGS__}, ET_LENGTH(((et_array[]){__VA_ARGS__})), expected)

static void arrays_can_be_read_from_any_document(void **unused)
{
    (void)unused;
    static const double flat[] = {1.5, 2, 3, 4, 5, 6};
    CHECK_ARRAYS(LISTED, {"nll", flat, ET_FLOAT64, 6, 0}, {"lengths", (int[]){3, 1, 2}, ET_INT32, 3, 0});
    CHECK_ARRAYS(LISTED, {"doc1/nll", flat, ET_FLOAT64, 3, 0}, {"doc2/nll", flat + 3, ET_FLOAT64, 1, 0},
                 {"doc3/nll", flat + 4, ET_FLOAT64, 2, 0});

    /* In the smaller pieces these rows come in parts, and their padding and NaN span several. */
    static const float rows[] = {0, 0, 0, NAN, 1, 2, NAN, NAN, NAN, 3, NAN, NAN, NAN, 4, NAN, NAN, NAN, NAN};
    static const uint8_t real[] = {0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    CHECK_ARRAYS("0:1@1=1 0:2@2=2 0:9@3=3 1:1@1=4", {"nll", rows, ET_FLOAT32, 3, 6},
                 {"attention_mask", real, ET_UINT8, 3, 6}, {"doc", (int[]){8, 8, 3}, ET_INT32, 3, 0});
    CHECK_ARRAYS("0:1@1=1.5 0:2@2=2 1:1@1=3 1:2@1=4 2:1@1=5 2:2@2=6", {"nll", flat, ET_FLOAT64, 2, 3},
                 {"position_ids", (int[]){0, 1, 0, 1, 0, 1}, ET_INT32, 2, 3});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mask_counts_whichever_record_has_it_first),
        cmocka_unit_test(a_late_place_is_refused_and_a_namesake_is_not),
        cmocka_unit_test(a_record_s_length_cuts_off_only_padding),
        cmocka_unit_test(a_list_may_say_where_it_starts_and_come_in_parts),
        cmocka_unit_test(lists_with_starts_are_windows),
        cmocka_unit_test(a_measure_is_carried_and_is_nan_where_it_is_missing),
        cmocka_unit_test(text_can_be_read_from_any_document),
        cmocka_unit_test(arrays_can_be_read_from_any_document),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
