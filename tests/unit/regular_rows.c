/* Rows that share a strip, against the same rows in pieces of one, where none can. */
#include "scores/sequence.h"
#include "support/random.h"
#include "support/results.h"

enum { ROWS = 60, WIDTH = 4, ROUNDS = 1500 };

typedef struct matrix {
    float nll[ROWS * WIDTH];
    uint8_t mask[ROWS * WIDTH];
    int doc[ROWS], group[ROWS], start[ROWS];
} matrix;

/* All that reading a dump has shown. Starts zeroed. */
typedef struct outcome {
    int status;
    et_error error;
    size_t count;
    struct score {
        int64_t doc, pos, context, domain;
        double loss;
    } scores[ROWS * WIDTH];
    uint64_t counts[8];
} outcome;

static void draw(matrix *self, uint64_t *random)
{
    static const float oddities[] = {0, 0, NAN, 60, 1e-9F};
    int advance = 1 + (int)random_below(random, WIDTH);
    for (int row = 0, doc = 0, group = 0, start = 0; row < ROWS; row++, start += advance) {
        if (!random_below(random, 20)) {
            doc++;
            start = 0;
        }
        group += !random_below(random, 25);
        start += random_below(random, 25) ? 0 : (int)random_below(random, 3);
        self->doc[row] = doc;
        self->group[row] = group;
        self->start[row] = start;
    }
    for (int cell = 0; cell < ROWS * WIDTH; cell++) {
        bool is_odd = !random_below(random, 120);
        self->nll[cell] = is_odd ? oddities[random_below(random, ET_LENGTH(oddities))] : 1 + (float)cell / 8;
        self->mask[cell] = random_below(random, 120) != 0;
    }
}

static et_dump *open_variant(const matrix *self, uint64_t choice)
{
    static const char *const keys[][2] = {{"invalid", "skip"}, {"zeros", "padding"},  {"stride", "2"},
                                          {"window", "4"},     {"rows", "documents"}, {"ids", "restart"}};
    const et_array optional[] = {{"loss_mask", self->mask, ET_UINT8, ROWS, WIDTH},
                                 {"doc", self->doc, ET_INT32, ROWS, 0},
                                 {"group", self->group, ET_INT32, ROWS, 0},
                                 {"start", self->start, ET_INT32, ROWS, 0}};
    et_array arrays[1 + ET_LENGTH(optional)] = {{"nll", self->nll, ET_FLOAT32, ROWS, WIDTH}};
    size_t count = 1;
    for (size_t i = 0; i < ET_LENGTH(optional); i++)
        if (random_below(&choice, 2))
            arrays[count++] = optional[i];
    et_error error;
    et_dump *dump = et_dump_from_arrays(arrays, count, &error);
    assert_non_null(dump);
    for (size_t i = 0; i < ET_LENGTH(keys); i++)
        if (!random_below(&choice, 4))
            assert_int_equal(et_dump_set(dump, keys[i][0], keys[i][1], &error), 0);
    return dump;
}

static void take_entries(et_entries *entries, outcome *seen)
{
    for (const et_entry *entry = entries->at; entry < entries->at + entries->count; entry++) {
        const et_segment *segment = &entry->segment;
        for (int64_t pos = segment->pos; pos < et_segment_end(segment); pos++)
            seen->scores[seen->count++] =
                (struct score){entry->doc, pos, et_context_at(segment, pos), segment->domain,
                               et_losses(segment)[pos - segment->pos]};
    }
    entries->count = 0;
}

/* Returns how many strips held several rows. */
static size_t read_pieces(et_dump *dump, const et_file *file, outcome *seen)
{
    static et_catalog catalog;
    et_sequencer sequencer = {.dump = dump, .catalog = &catalog};
    et_piece piece = {0};
    et_batch batch = {0};
    et_arrival arrival = {&batch, .file = file};
    size_t shared = 0;
    for (; !seen->status && et_file_cut(file, &piece, &seen->error); arrival.first_row += batch.row) {
        assert_int_equal(et_file_decode(file, &piece, &batch, &seen->error), 0);
        for (size_t i = 0; i < batch.strips.count; i++)
            shared += (batch.strips.at[i].flags & ET_MORE_ROWS) != 0;
        seen->status = et_sequence_batch(&sequencer, &arrival, &seen->error);
        take_entries(&sequencer.output, seen);
    }
    const et_zero_judge *zeros = &sequencer.zeros;
    const uint64_t counts[] = {sequencer.counts.masked, sequencer.counts.skipped, zeros->scores,
                               zeros->strips,           zeros->openings.rows,     zeros->openings.streaks,
                               zeros->endings.rows,     zeros->endings.streaks};
    memcpy(seen->counts, counts, sizeof counts);
    et_sequencer_free(&sequencer);
    et_batch_free(&batch);
    et_piece_free(&piece);
    et_catalog_free(&catalog);
    memset(&catalog, 0, sizeof catalog);
    return shared;
}

static size_t read_dump(et_dump *dump, size_t rows_a_piece, outcome *seen)
{
    et_file file;
    assert_int_equal(
        et_file_open(&file, dump, 0, ET_FIELD_BIT(ET_FIELD_DOMAIN), rows_a_piece * WIDTH, NULL, &seen->error),
        0);
    size_t shared = read_pieces(dump, &file, seen);
    et_file_close(&file);
    return shared;
}

static void rows_mean_the_same_together_as_one_by_one(void **state)
{
    (void)state;
    uint64_t random = 1;
    size_t shared = 0, refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        matrix drawn;
        draw(&drawn, &random);
        et_dump *dump = open_variant(&drawn, random_bits(&random));
        outcome alone = {0}, together = {0};
        if (!et_dump_describe(dump, &alone.error)) {
            assert_int_equal(read_dump(dump, 1, &alone), 0);
            shared += read_dump(dump, 3 + random_below(&random, ROWS), &together);
            assert_int_equal(together.status, alone.status);
            assert_string_equal(together.error.cause, alone.error.cause);
            assert_string_equal(together.error.place, alone.error.place);
            assert_memory_equal(together.scores, alone.scores, sizeof alone.scores);
            assert_memory_equal(together.counts, alone.counts, sizeof alone.counts);
            refused += alone.status != 0;
        }
        et_dump_close(dump);
    }
    assert_true(shared > ROUNDS && refused > 0 && refused < ROUNDS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_mean_the_same_together_as_one_by_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
