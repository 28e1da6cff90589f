/* Loose strips are only a quicker way: with them or without, a shuffled table gives the same scores, the same
 * evidence of masks, and the same refusals. */
#include "scores/loose.h"
#include "scores/loose_scores.h"
#include "scores/pile.h"
#include "scores/sequence.h"
#include "support/random.h"
#include "support/results.h"

#include <stdio.h>
#include <unistd.h>

enum { DOCS = 9, LENGTH = 400, ROWS = DOCS * LENGTH, WINDOW = 64, PIECE_SIZE = 2000, PATH_SIZE = 128 };

/* The table always has the columns doc, pos, context, nll, group and keep. Keys leave some out. */
typedef struct trial {
    const char *keys;
    const char *id_prefix; /* NULL for none */
    bool counts_from_0, has_zeros;
    const char *odd_row; /* if not NULL, it is put among the others */
    bool is_refused, has_no_loose_strips;
} trial;

typedef struct outcome {
    et_sequence_status status;
    et_error error;
    uint64_t hash; /* of the scores, whatever their order */
    uint64_t scores, loose_scores;
    et_cell_counts counts;
    et_zero_judge zeros;
} outcome;

static void write_row(FILE *out, const trial *how, uint32_t number)
{
    uint32_t doc = number / LENGTH, index = number % LENGTH;
    uint64_t random = et_mix(number);
    double loss = (double)(1 + random % 4096) / (random % 7 ? 512 : 0x1p24);
    if (how->has_zeros && random % 11 == 0)
        loss = 0;
    fprintf(out, "%s%u,%u,%u,%.9g,%s,%d\n", how->id_prefix ? how->id_prefix : "", doc,
            index + !how->counts_from_0, index % WINDOW + 1, loss,
            random % 53 ? (doc % 2 ? "odd" : "even") : "", random % 41 > 0);
}

static void write_table(int fd, const trial *how)
{
    uint32_t numbers[ROWS] = {0};
    uint64_t random = 1;
    for (uint32_t i = 0; i < ROWS; i++) {
        uint32_t other = random_below(&random, i + 1);
        numbers[i] = numbers[other];
        numbers[other] = i;
    }
    FILE *out = fdopen(fd, "w");
    assert_non_null(out);
    fputs("doc,pos,context,nll,group,keep\n", out);
    for (size_t i = 0; i < ROWS; i++) {
        write_row(out, how, numbers[i]);
        if (how->odd_row && i == ROWS / 2)
            fprintf(out, "%s\n", how->odd_row);
    }
    assert_int_equal(fclose(out), 0);
}

static void note_segment(outcome *seen, const et_segment *segment, uint32_t doc, const et_label *id)
{
    for (uint32_t i = 0; i < segment->count; i++) {
        const uint64_t facts[] = {doc,
                                  id ? id->key : 0,
                                  (uint64_t)segment->pos + i,
                                  (uint64_t)et_context_at(segment, segment->pos + i),
                                  segment->domain,
                                  et_hash_text(et_losses(segment) + i, sizeof(double))};
        seen->hash += et_hash_text(facts, sizeof facts);
    }
    seen->scores += segment->count;
}

static void take_scores(outcome *seen, et_sequencer *sequencer, const et_batch *batch)
{
    for (size_t i = 0; i < sequencer->output.count; i++) {
        const et_entry *entry = &sequencer->output.at[i];
        const et_label *id =
            entry->label == ET_NO_LABEL ? NULL : &entry->segment.batch->labels.at[entry->label];
        note_segment(seen, &entry->segment, entry->doc, id);
    }
    sequencer->output.count = 0;
    for (size_t i = 0; i < batch->strips.count; i++) {
        if (!(batch->strips.at[i].flags & ET_IS_LOOSE))
            continue;
        et_loose_scores scores = et_loose_scores_of(&sequencer->loose, &batch->strips.at[i]);
        for (uint32_t index = 0; index < scores.count; index++) {
            et_segment segment = et_loose_segment(&scores, index);
            note_segment(seen, &segment, scores.docs[index], scores.ids ? &scores.ids[index] : NULL);
        }
        seen->loose_scores += scores.count;
    }
}

static et_sequence_status read_pieces(outcome *seen, const et_file *file, et_sequencer *sequencer)
{
    et_piece piece = {0};
    et_batch batch = {0};
    et_sequence_status status = ET_SEQUENCE_GOES_ON;
    for (uint64_t rows = 0; !status && et_file_cut(file, &piece, &seen->error) > 0; rows += batch.row) {
        if (et_file_decode(file, &piece, &batch, &seen->error))
            status = et_file_locate(file, rows + batch.row, &seen->error);
        else
            status =
                et_sequence_batch(sequencer, &(et_arrival){&batch, file, .first_row = rows}, &seen->error);
        if (!status)
            take_scores(seen, sequencer, &batch);
    }
    et_piece_free(&piece);
    et_batch_free(&batch);
    return status ? status : et_sequence_end_shard(sequencer, true, &seen->error);
}

static void read_once(outcome *seen, et_dump *dump, bool takes_loose_strips)
{
    *seen = (outcome){0};
    et_catalog catalog = {0};
    et_sequencer sequencer = {dump, &catalog, .documents_recur = true};
    et_file file;
    et_loose_rules rules;
    assert_int_equal(
        et_file_open(&file, dump, 0, ET_FIELD_BIT(ET_FIELD_DOMAIN), PIECE_SIZE, NULL, &seen->error), 0);
    file.loose_rules = takes_loose_strips && et_find_loose_rules(dump, &rules) ? &rules : NULL;
    seen->status = read_pieces(seen, &file, &sequencer);
    seen->counts = sequencer.counts;
    seen->zeros = sequencer.zeros;
    if (seen->status == ET_SEQUENCE_RESTARTS)
        et_sequence_amend(&sequencer, dump);
    et_file_close(&file);
    et_sequencer_free(&sequencer);
    et_catalog_free(&catalog);
}

static void read_table(outcome *seen, const char *path, const trial *how, bool takes_loose_strips)
{
    char spec[PATH_SIZE];
    et_format_into(spec, sizeof spec, "%s%s", path, how->keys);
    et_dump *dump = et_dump_open(spec, &seen->error);
    assert_non_null(dump);
    assert_int_equal(et_dump_describe(dump, &seen->error), 0);
    do
        read_once(seen, dump, takes_loose_strips);
    while (seen->status == ET_SEQUENCE_RESTARTS);
    et_dump_close(dump);
}

static void assert_same_zeros(const et_zero_judge *usual, const et_zero_judge *loose)
{
    assert_int_equal(loose->scores, usual->scores);
    assert_in_range(loose->strips, usual->strips, usual->strips + ROWS / 100);
    assert_memory_equal(&loose->openings, &usual->openings, sizeof usual->openings);
    assert_memory_equal(&loose->endings, &usual->endings, sizeof usual->endings);
    assert_memory_equal(loose->edge_excess, usual->edge_excess, sizeof usual->edge_excess);
    /* Longer strips leave more of the pile's upper octaves uncounted, and nothing depends on those. */
    et_zero_census census = loose->census;
    assert_true(et_pile_surprise(&census.pile, 9, 1, 1) == et_pile_surprise(&usual->census.pile, 9, 1, 1));
    memcpy(census.pile.octaves, usual->census.pile.octaves, sizeof census.pile.octaves);
    assert_memory_equal(&census, &usual->census, sizeof census);
}

static void assert_same(const trial *how)
{
    char path[] = "/tmp/earlytok-loose-XXXXXX";
    write_table(mkstemp(path), how);
    outcome usual, loose;
    read_table(&usual, path, how, false);
    read_table(&loose, path, how, true);
    unlink(path);
    assert_string_equal(loose.error.cause, usual.error.cause);
    assert_string_equal(loose.error.place, usual.error.place);
    assert_int_equal(loose.status, how->is_refused ? ET_SEQUENCE_FAILED : ET_SEQUENCE_GOES_ON);
    assert_int_equal(loose.scores, usual.scores);
    assert_int_equal(loose.hash, usual.hash);
    if (how->is_refused)
        return;
    assert_memory_equal(&loose.counts, &usual.counts, sizeof usual.counts);
    assert_same_zeros(&usual.zeros, &loose.zeros);
    if (how->has_no_loose_strips)
        assert_int_equal(loose.loose_scores, 0);
    else
        assert_in_range(loose.loose_scores, loose.scores / 2, loose.scores);
}

static void the_scores_are_the_same(void **state)
{
    (void)state;
    const trial trials[] = {
        {.keys = ""},
        {.keys = ",group=none", .id_prefix = "book"},
        {.keys = "", .id_prefix = "0"},
        {.keys = ",doc=none"},
        {.keys = ",context=none"},
        {.keys = ",context=none,window=64,stride=16", .counts_from_0 = true},
        {.keys = ",context=none,window=64,stride=1"},
        {.keys = ",window=64,stride=64"},
        {.keys = ",loss_mask=keep"},
        {.keys = ",ids=per-shard"},
        {.keys = ",zeros=keep", .has_zeros = true},
        {.keys = ",zeros=keep,doc=none", .has_zeros = true},
        {.keys = ",zeros=padding", .has_zeros = true},
        {.keys = ",invalid=skip", .odd_row = "1,500,52,inf,odd,1"},
        {.keys = "", .odd_row = "1,3999999990,3000000000,2.5,odd,1"},
        {.keys = ",ids=restart", .has_no_loose_strips = true},
    };
    for (size_t i = 0; i < ET_LENGTH(trials); i++)
        assert_same(&trials[i]);
}

static void the_refusals_are_the_same(void **state)
{
    (void)state;
    static const char *const odd_rows[] = {
        "1,500,52,,odd,1",    "1,500,52,-3,odd,1",         "1,500,52,1e4,odd,1",
        "1,500,0,2.5,odd,1",  "1,-5,52,2.5,odd,1",         "1,500.5,52,2.5,odd,1",
        "1,500,,2.5,odd,1",   ",500,52,2.5,odd,1",         "1,500,116,2.5,odd,1",
        "1,500,51,2.5,odd,1", "1,4000000000,64,2.5,odd,1", "1,500,5000000000,2.5,odd,1"};
    for (size_t i = 0; i < ET_LENGTH(odd_rows); i++)
        assert_same(&(trial){.keys = ",window=64,stride=64", .odd_row = odd_rows[i], .is_refused = true});
    assert_same(&(trial){.keys = "", .has_zeros = true, .is_refused = true});
    assert_same(&(trial){.keys = ",context=none,window=64,protocol=llama.cpp", .is_refused = true});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_scores_are_the_same),
                                       cmocka_unit_test(the_refusals_are_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
