/* What the Arrow format makes of hand-built batches, wherever its pieces fall. */
#include "support/arrow_streams.h"
#include "support/reading.h"

#include <earlytok/arrow.h>
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROOM = 1024 };

#define NODE(...) (&(const arrow_node){.format = __VA_ARGS__})
#define ITEMS(type, ...) ((const type[]){__VA_ARGS__})
#define VALID(...) ITEMS(uint8_t, __VA_ARGS__)
#define ROWS(count, ...) NODE("+s", .length = count, .children = {__VA_ARGS__})
#define LOSSES(count) NODE("f", "nll", count, .buffers = {NULL, ITEMS(float, 1, 2, 3, 4, 5, 6)})

/* Each score as domain/pos<token>loss, without the parts that it lacks. */
static void describe(void *out, const et_entry *entry, const char *domain)
{
    const et_segment *segment = &entry->segment;
    const uint32_t *texts = et_segment_column(segment, ET_FIELD_TOKEN_TEXT);
    const uint32_t *ids = et_segment_column(segment, ET_FIELD_TOKEN);
    for (uint32_t i = 0; i < segment->count; i++) {
        et_append(out, ROOM, "%s%s%s%lld", *(char *)out ? " " : "", domain ? domain : "", domain ? "/" : "",
                  (long long)segment->pos + i);
        if (texts)
            et_append(out, ROOM, "<%s>", texts[i] == ET_MISSING ? "?" : segment->batch->text.at + texts[i]);
        else if (ids)
            et_append(out, ROOM, "<%u>", ids[i]);
        et_append(out, ROOM, "=%g", et_losses(segment)[i]);
    }
}

/* expected is the scores, or the place and cause of the error. */
static void expect_of_loan(arrow_loan *loan, const char *expected)
{
    lend_arrow(loan);
    for (size_t piece_size = 1; piece_size <= 8; piece_size++) {
        char found[ROOM] = "";
        reading job = {&et_arrow_format, .wants = ~0U, piece_size, .take_entry = describe, .context = found};
        if (read_bytes_as_file(&job, PARQUET_STAND_IN, strlen(PARQUET_STAND_IN)))
            et_format_into(found, ROOM, "%s: %s", job.error.place, job.error.cause);
        assert_string_equal(found, expected);
        assert_int_equal(loan->unreleased, 0);
    }
    lend_arrow(NULL);
}

static void expect(const arrow_node *batch, const char *expected)
{
    expect_of_loan(&(arrow_loan){batch, .repeats = 1}, expected);
}

static void offsets_add_up_through_structs(void **state)
{
    (void)state;
    const arrow_node *mask = NODE("b", "loss_mask", 4, .offset = 6, {NULL, VALID(0x00, 0x02)});
    const arrow_node *loss = NODE("g", "nll", 4, .offset = 1, {NULL, ITEMS(double, 9, 9, 9, 1, 2)});
    const arrow_node *inner = NODE("+s", "out", 3, .offset = 1, .children = {loss, mask});
    expect(NODE("+s", .length = 2, .offset = 1, .children = {inner}), "2=2");
}

static void every_kind_of_list_divides_its_items(void **state)
{
    (void)state;
    const arrow_node *items = NODE("f", "item", 6, .offset = 1, {NULL, ITEMS(float, 9, 9, 9, 1, 2, 3, 4)});
    const char *expected = "1=1 2=2 1=3 2=4";
    expect(ROWS(2, NODE("+l", "nll", 2, .offset = 1, {NULL, ITEMS(int32_t, 0, 2, 4, 6)}, {items})), expected);
    expect(ROWS(2, NODE("+L", "nll", 2, .offset = 0, {NULL, ITEMS(int64_t, 2, 4, 6)}, {items})), expected);
    expect(ROWS(2, NODE("+w:2", "nll", 2, .offset = 1, .children = {items})), expected);
}

static void nothing_under_a_null_is_read(void **state)
{
    (void)state;
    const int32_t *offsets = ITEMS(int32_t, 0, 2, 4, 6);
    const char *without_row_2 = "1=1 2=2 1=5 2=6";
    expect(ROWS(3, NODE("+l", "nll", 3, .buffers = {VALID(0x05), offsets}, {LOSSES(6)})), without_row_2);
    const arrow_node *list = NODE("+l", "nll", 3, .buffers = {NULL, offsets}, {LOSSES(6)});
    expect(ROWS(3, NODE("+s", "out", 3, .buffers = {VALID(0x05)}, {list})), without_row_2);
    const arrow_node *steps = NODE("+s", "item", 6, .buffers = {VALID(0x2a)}, {LOSSES(6)});
    expect(ROWS(3, NODE("+l", "steps", 3, .buffers = {NULL, offsets}, {steps})), "1=2 1=4 1=6");
}

static void lists_beside_the_lead_may_change_their_fit_from_row_to_row(void **state)
{
    (void)state;
    const arrow_node *scores = NODE("+w:2", "nll", 3, .children = {LOSSES(6)});
    const arrow_node *ids =
        NODE("s", "item", 7, .buffers = {NULL, ITEMS(int16_t, 0, 11, 12, 13, 14, 15, 16)});
    const arrow_node *tokens = NODE("+l", "token", 3, .buffers = {NULL, ITEMS(int32_t, 0, 3, 5, 7)}, {ids});
    const arrow_node *flags = NODE("C", "item", 2, .buffers = {NULL, ITEMS(uint8_t, 0, 1)});
    const arrow_node *mask =
        NODE("+l", "loss_mask", 3, .buffers = {VALID(0x02), ITEMS(int32_t, 0, 0, 2, 2)}, {flags});
    expect(ROWS(3, scores, tokens, mask), "1<11>=1 2<12>=2 2<14>=4 1<15>=5 2<16>=6");
    tokens = NODE("+l", "token", 3, .buffers = {NULL, ITEMS(int32_t, 0, 3, 4, 7)}, {ids});
    expect(ROWS(3, scores, tokens), "row 2: token[] has 1 items for the 2 of nll[]");
}

typedef struct text_view {
    int32_t length;
    char start[4];
    int32_t buffer, offset;
} text_view;

static void every_kind_of_text_is_found(void **state)
{
    (void)state;
    const arrow_node *plain =
        NODE("u", "token", 3, .offset = 1, {VALID(0x0b), ITEMS(int32_t, 0, 1, 3, 3, 3), "xab"});
    expect(ROWS(3, LOSSES(3), plain), "1<ab>=1 2<?>=2 3<>=3");
    expect(ROWS(2, LOSSES(2), NODE("w:2", "token", 2, .offset = 1, {NULL, "xxabcd"})), "1<ab>=1 2<cd>=2");
    const text_view views[] = {{2, "ab", 0, 0}, {13, "abcd", 0, 1}};
    const arrow_node *viewed =
        NODE("vu", "token", 2, .buffers = {NULL, views, "xabcdefghijklm", ITEMS(int64_t, 14)});
    expect(ROWS(2, LOSSES(2), viewed), "1<ab>=1 2<abcdefghijklm>=2");
    const arrow_node *coded =
        NODE("c", "token", 4, .buffers = {VALID(0x0d), ITEMS(int8_t, 0, 99, 1, 0)}, .dictionary = plain);
    expect(ROWS(4, LOSSES(4), coded), "1<ab>=1 2<?>=2 3<?>=3 4<ab>=4");
}

static void decimals_and_coded_numbers_are_scores(void **state)
{
    (void)state;
    const arrow_node *decimals = NODE("d:5,2,32", "logprob", 2, .buffers = {NULL, ITEMS(int32_t, -150, -25)});
    expect(ROWS(2, decimals), "1=1.5 2=0.25");
    expect(ROWS(1, NODE("d:30,1", "logprob", 1, .offset = 1, {NULL, ITEMS(__int128, 0, -5)})), "1=0.5");
    expect(ROWS(2, NODE("S", "nll", 2, .buffers = {NULL, ITEMS(uint16_t, 5, 0)}, .dictionary = LOSSES(6))),
           "1=6 2=1");
}

static void what_points_outside_its_data_is_refused(void **state)
{
    (void)state;
    const char *in_list = "row 2: the column 'nll[]' points outside its own data";
    expect(ROWS(2, NODE("+l", "nll", 2, .buffers = {NULL, ITEMS(int32_t, 0, 2, 7)}, {LOSSES(6)})), in_list);
    expect(ROWS(2, NODE("+l", "nll", 2, .buffers = {NULL, ITEMS(int32_t, 0, 2, -1)}, {LOSSES(6)})), in_list);
    expect(ROWS(2, NODE("+w:4", "nll", 2, .children = {LOSSES(6)})), in_list);
    const arrow_node *tokens[] = {
        NODE("u", "token", 2, .buffers = {NULL, ITEMS(int32_t, 0, 9, 2), "ab"}),
        NODE("c", "token", 2, .buffers = {NULL, ITEMS(int8_t, 6, 0)}, .dictionary = LOSSES(6)),
        NODE("vu", "token", 2,
             .buffers = {NULL, ITEMS(text_view, {13, "", 0, 2}, {0}), "", ITEMS(int64_t, 14)}),
        NODE("vu", "token", 2,
             .buffers = {NULL, ITEMS(text_view, {13, "", 1, 0}, {0}), "", ITEMS(int64_t, 14)}),
        NODE("i", "token", 1, .buffers = {NULL, ITEMS(int32_t, 1)}),
    };
    for (size_t i = 0; i < ET_LENGTH(tokens); i++)
        expect(ROWS(2, LOSSES(2), tokens[i]), "row 1: the column 'token' points outside its own data");
}

static void a_stream_is_read_to_its_end_or_its_failure(void **state)
{
    (void)state;
    const arrow_node *other = NODE("+s", "other", 2, .children = {NODE("n", "a", 2), NODE("n", "b", 2)});
    arrow_loan loan = {ROWS(2, other, LOSSES(2)), .repeats = 2};
    expect_of_loan(&loan, "1=1 2=2 3=1 4=2");
    assert_int_equal(loan.leaves, 1 << 2);
    loan.failure = EIO;
    expect_of_loan(&loan, "after row 4: cannot read this Parquet file: a bad page");
}

static void a_seek_gives_the_same_piece_again(void **state)
{
    (void)state;
    arrow_loan loan = {ROWS(2, NODE("+w:3", "nll", 2, .children = {LOSSES(6)})), .repeats = 2};
    lend_arrow(&loan);
    et_dump *dump = open_bytes(PARQUET_STAND_IN, strlen(PARQUET_STAND_IN), NULL);
    et_error error;
    et_file file;
    et_piece piece = {0};
    et_batch batch = {0};
    assert_int_equal(et_file_open(&file, dump, 0, 0, 2, NULL, &error), 0);
    for (int i = 0; i < 6; i++)
        assert_int_equal(et_file_cut(&file, &piece, &error), 1);
    assert_int_equal(et_file_seek(&file, &piece.start, &error), 0);
    assert_int_equal(et_file_cut(&file, &piece, &error), 1);
    assert_int_equal(et_file_decode(&file, &piece, &batch, &error), 0);
    assert_true(batch.loss.count == 1 && batch.loss.at[0] == 3);

    /* A piece that is never decoded lets go of its batch too. */
    assert_int_equal(et_file_cut(&file, &piece, &error), 1);
    et_file_close(&file);
    et_piece_free(&piece);
    assert_int_equal(loan.unreleased, 0);
    et_batch_free(&batch);
    et_dump_close(dump);
}

static void a_host_can_ask_whether_it_needs_an_opener(void **state)
{
    (void)state;
    et_dump *parquet = open_bytes(PARQUET_STAND_IN, strlen(PARQUET_STAND_IN), NULL);
    et_dump *csv = open_bytes("nll\n1\n", strlen("nll\n1\n"), NULL);
    lend_arrow(NULL);
    assert_true(et_dump_lacks_opener(parquet) && !et_dump_lacks_opener(csv));
    lend_arrow(&(arrow_loan){0});
    assert_false(et_dump_lacks_opener(parquet));
    et_dump_close(parquet);
    et_dump_close(csv);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_add_up_through_structs),
        cmocka_unit_test(every_kind_of_list_divides_its_items),
        cmocka_unit_test(nothing_under_a_null_is_read),
        cmocka_unit_test(lists_beside_the_lead_may_change_their_fit_from_row_to_row),
        cmocka_unit_test(every_kind_of_text_is_found),
        cmocka_unit_test(decimals_and_coded_numbers_are_scores),
        cmocka_unit_test(what_points_outside_its_data_is_refused),
        cmocka_unit_test(a_stream_is_read_to_its_end_or_its_failure),
        cmocka_unit_test(a_seek_gives_the_same_piece_again),
        cmocka_unit_test(a_host_can_ask_whether_it_needs_an_opener),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
