/* Getting dumps into order: whatever their arrangement, each score comes once, in its frame, and the reader
 * takes the cheapest way that fits its memory. The memory is shrunk so that small dumps take every way. */
#include "scan/frame_reader.h"
#include "support/gzip.h"
#include "support/random.h"
#include "support/results.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEMORY = 2 << 20, MOST_DUMPS = 12, MOST_DOCS = 400, MOST_RESTARTS = 4, PATH_SIZE = 96 };

typedef struct row {
    uint32_t doc, pos, context;
} row;

typedef ET_VECTOR(row) rows;

typedef struct fixture {
    char folder[PATH_SIZE];
    et_run runs[MOST_DUMPS];
    size_t shard_counts[MOST_DUMPS];
    uint64_t expected[MOST_DUMPS]; /* a sum over the dump's rows that does not depend on their order */
    size_t count;
    uint32_t docs[MOST_DOCS]; /* the order in which they are written */
    rows table;
    et_error error;

    /* Of the latest read. */
    uint64_t found[MOST_DUMPS];
    uint64_t history; /* a hash of where each bundle and frame began */
    bool is_seen[MOST_DOCS];
    et_frame last;
    size_t restarts;
} fixture;

static void shard_path(const fixture *self, size_t dump, size_t shard, char path[PATH_SIZE])
{
    et_format_into(path, PATH_SIZE, "%s/%zu/%zu.csv", self->folder, dump, shard);
}

static void dump_path(const fixture *self, size_t dump, char path[PATH_SIZE])
{
    et_format_into(path, PATH_SIZE, "%s/%zu", self->folder, dump);
}

static int set_up(void **state)
{
    fixture *self = *state = calloc(1, sizeof *self);
    if (!self)
        return -1;
    for (uint32_t doc = 0; doc < MOST_DOCS; doc++)
        self->docs[doc] = doc;
    et_format_into(self->folder, PATH_SIZE, "/tmp/earlytok-order-XXXXXX");
    return mkdtemp(self->folder) ? 0 : -1;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    char path[PATH_SIZE];
    for (size_t dump = 0; dump < self->count; dump++) {
        et_dump_close(self->runs[dump].dump);
        for (size_t shard = 0; shard < self->shard_counts[dump]; shard++) {
            shard_path(self, dump, shard, path);
            unlink(path);
        }
        dump_path(self, dump, path);
        rmdir(path);
    }
    int status = rmdir(self->folder);
    free(self->table.at);
    free(self);
    return status;
}

/* Writing dumps. */

static uint64_t hash_of(row score)
{
    return et_mix(et_mix((uint64_t)score.doc << 32 | score.pos) + score.context);
}

static double loss_of(row score)
{
    return (double)(1 + hash_of(score) % 64) / 4;
}

/* Lists the rows of the first so many of self->docs, window by window. */
static void make_table(fixture *self, size_t doc_count, uint32_t length, uint32_t window, uint32_t stride)
{
    self->table.count = 0;
    for (size_t i = 0; i < doc_count; i++)
        for (uint32_t start = 0; !start || start - stride + window < length; start += stride)
            for (uint32_t context = 1; context <= window && start + context <= length; context++)
                assert_true(et_push(&self->table, (row){self->docs[i], start + context, context}));
}

static void swap_docs(fixture *self, size_t first, size_t second)
{
    uint32_t doc = self->docs[first];
    self->docs[first] = self->docs[second];
    self->docs[second] = doc;
}

static void shuffle_docs(fixture *self, uint32_t count)
{
    for (uint64_t random = count; count > 1; count--)
        swap_docs(self, count - 1, random_below(&random, count));
}

static void shuffle_rows(rows *table)
{
    uint64_t random = 1;
    for (uint32_t count = (uint32_t)table->count; count > 1; count--) {
        uint32_t other = random_below(&random, count);
        row last = table->at[count - 1];
        table->at[count - 1] = table->at[other];
        table->at[other] = last;
    }
}

typedef struct form {
    size_t shards;      /* 0 for 1 */
    bool deals;         /* documents go to the shards in turn; otherwise each has consecutive rows */
    bool counts_from_0; /* pos does */
    bool is_compressed; /* with gzip */
    const char *window; /* if not NULL, the key that stands in for pos and context */
} form;

static void write_shard(const fixture *self, const form *how, size_t shard, FILE *out)
{
    fprintf(out, "doc,token,nll%s\n", how->window ? "" : ",pos,context");
    for (size_t i = 0; i < self->table.count; i++) {
        row score = self->table.at[i];
        if (shard != (how->deals ? score.doc % how->shards : i * how->shards / self->table.count))
            continue;
        fprintf(out, "book%u,%u,%g", score.doc, score.doc + score.pos, loss_of(score));
        if (!how->window)
            fprintf(out, ",%u,%u", score.pos - how->counts_from_0, score.context);
        fputc('\n', out);
    }
}

static void save_shard(const fixture *self, const form *how, size_t shard)
{
    char path[PATH_SIZE], *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write_shard(self, how, shard, out);
    fclose(out);
    shard_path(self, self->count, shard, path);
    assert_non_null(out = fopen(path, "w"));
    size_t room = 2 * size + 1024;
    char *packed = malloc(room);
    assert_non_null(packed);
    if (how->is_compressed)
        fwrite(packed, 1, gzip_into(packed, room, text, size), out);
    else
        fwrite(text, 1, size, out);
    assert_int_equal(fclose(out), 0);
    free(packed);
    free(text);
}

/* Writes the table as the next dump. */
static void add_dump(fixture *self, form how)
{
    char path[PATH_SIZE];
    dump_path(self, self->count, path);
    assert_int_equal(mkdir(path, 0700), 0);
    self->shard_counts[self->count] = how.shards = ET_MAX(how.shards, 1);
    for (size_t shard = 0; shard < how.shards; shard++)
        save_shard(self, &how, shard);
    for (size_t i = 0; i < self->table.count; i++)
        self->expected[self->count] += hash_of(self->table.at[i]);
    et_dump *dump = et_dump_open(path, &self->error);
    assert_non_null(dump);
    self->runs[self->count] = (et_run){dump, self->count, .wants = ET_FIELD_BIT(ET_FIELD_TOKEN)};
    self->count++;
    assert_int_equal(how.window ? et_dump_set(dump, "window", how.window, &self->error) : 0, 0);
    assert_int_equal(et_dump_describe(dump, &self->error), 0);
}

/* Reading them. The consumer may run on any thread, so it fails the read instead of asserting. */

static bool take_segment(fixture *self, size_t dump, const et_frame *frame, uint32_t doc,
                         const et_segment *segment)
{
    const uint32_t *tokens = et_segment_column(segment, ET_FIELD_TOKEN);
    for (uint32_t i = 0; i < segment->count; i++) {
        row score = {doc, (uint32_t)segment->pos + i, (uint32_t)et_context_at(segment, segment->pos + i)};
        if (et_losses(segment)[i] != loss_of(score) || tokens[i] != doc + score.pos)
            return false;
        self->found[dump] += hash_of(score);
    }
    return segment->pos >= frame->pos && et_segment_end(segment) <= frame->pos + frame->length;
}

static et_read_status receive(void *user, size_t slot, const et_bundle *bundle, et_error *error)
{
    (void)slot;
    fixture *self = user;
    for (size_t i = 0; i < bundle->frames.count; i++) {
        const et_frame *frame = &bundle->frames.at[i];
        uint32_t doc = (uint32_t)strtoul(frame->doc_text + strlen("book"), NULL, 10);
        bool goes_on = frame->doc == self->last.doc && frame->pos >= self->last.pos + self->last.length;
        if (self->is_seen[doc] && !goes_on)
            return et_fail(error, "a frame of document %u is out of order", doc);
        self->is_seen[doc] = true;
        self->last = *frame;
        self->history = et_mix(self->history + hash_of((row){doc, (uint32_t)frame->pos, (uint32_t)i}));
        for (size_t dump = 0; dump < self->count; dump++) {
            et_segments segments = et_bundle_segments(bundle, self->count, i, dump);
            for (size_t j = 0; j < segments.count; j++)
                if (!take_segment(self, dump, frame, doc, &segments.at[j]))
                    return et_fail(error, "a segment of document %u is wrong", doc);
        }
    }
    return ET_READ_OK;
}

static et_read_status read_once(fixture *self, et_frame_reader *reader)
{
    memset(self->found, 0, sizeof self->found);
    memset(self->is_seen, 0, sizeof self->is_seen);
    self->history = 0;
    return et_read_frames(reader, self->runs, &(et_consumer){self, .receive = receive}, NULL, &self->error);
}

static et_read_status read_to_the_end(fixture *self, size_t threads)
{
    et_scan_settings settings = {threads, .memory = MEMORY};
    et_frame_reader *reader = et_frame_reader_open(self->runs, self->count, &settings, &self->error);
    assert_non_null(reader);
    et_read_status status;
    for (self->restarts = 0; (status = read_once(self, reader)) == ET_READ_RESTARTS; self->restarts++)
        assert_true(self->restarts < MOST_RESTARTS);
    if (status == ET_READ_OK) /* what the reader has learned serves again */
        status = read_once(self, reader);
    et_frame_reader_close(reader);
    return status;
}

static void check_reads(fixture *self, const et_access *accesses)
{
    uint64_t history = 0;
    for (size_t threads = 1; threads <= 5; threads += 4) {
        if (read_to_the_end(self, threads) != ET_READ_OK)
            fail_msg("%s", self->error.cause);
        for (size_t dump = 0; dump < self->count; dump++) {
            assert_int_equal(self->found[dump], self->expected[dump]);
            assert_int_equal(self->runs[dump].facts.access, accesses[dump]);
        }
        assert_true(threads == 1 || self->history == history);
        history = self->history;
    }
}

#define assert_reads_as(self, ...) check_reads(self, (const et_access[MOST_DUMPS]){__VA_ARGS__})

static void ordered_dumps_stream_however_they_are_sharded(void **state)
{
    fixture *self = *state;
    shuffle_docs(self, 10);
    make_table(self, 10, 900, 64, 32);
    add_dump(self, (form){.shards = 7});
    add_dump(self, (form){.is_compressed = true});
    assert_reads_as(self, ET_STREAMED, ET_STREAMED);
    assert_int_equal(self->restarts, 0);
}

static void a_swapped_pair_is_sought(void **state)
{
    fixture *self = *state;
    make_table(self, MOST_DOCS, 40, 16, 16);
    add_dump(self, (form){0});
    swap_docs(self, 150, 300);
    make_table(self, MOST_DOCS, 40, 16, 16);
    add_dump(self, (form){.shards = 3});
    add_dump(self, (form){.window = "16"});
    add_dump(self, (form){.is_compressed = true});
    assert_reads_as(self, ET_STREAMED, ET_SOUGHT, ET_SOUGHT, ET_SPILLED_FOR_DOCUMENTS);
    assert_int_equal(self->restarts, 1);
}

static void long_documents_are_sought_in_any_order(void **state)
{
    fixture *self = *state;
    make_table(self, 30, 700, 64, 32);
    add_dump(self, (form){.shards = 2, .deals = true});
    add_dump(self, (form){.shards = 3, .deals = true});
    shuffle_docs(self, 30);
    make_table(self, 30, 700, 64, 32);
    add_dump(self, (form){.shards = 11});
    assert_reads_as(self, ET_STREAMED, ET_SOUGHT, ET_SOUGHT);
}

static void disorder_that_a_glance_misses_is_found_later(void **state)
{
    fixture *self = *state;
    make_table(self, MOST_DOCS, 40, 16, 16);
    add_dump(self, (form){0});
    add_dump(self, (form){.shards = 2});
    swap_docs(self, 2, 5);
    make_table(self, MOST_DOCS, 40, 16, 16);
    add_dump(self, (form){0});
    assert_reads_as(self, ET_STREAMED, ET_STREAMED, ET_SOUGHT);
    assert_int_equal(self->restarts, 1);
    swap_docs(self, 2, 5);
    swap_docs(self, 150, 300);
    make_table(self, MOST_DOCS, 40, 16, 16);
    add_dump(self, (form){0});
    assert_reads_as(self, ET_STREAMED, ET_STREAMED, ET_SOUGHT, ET_SOUGHT);
    assert_int_equal(self->restarts, 2);
}

static void short_documents_in_another_order_are_spilled(void **state)
{
    fixture *self = *state;
    make_table(self, MOST_DOCS, 20, 16, 16);
    add_dump(self, (form){0});
    shuffle_docs(self, MOST_DOCS);
    make_table(self, MOST_DOCS, 20, 16, 16);
    add_dump(self, (form){0});
    assert_reads_as(self, ET_STREAMED, ET_SPILLED_FOR_DOCUMENTS);
}

static void a_shuffled_dump_takes_the_order_of_the_others(void **state)
{
    fixture *self = *state;
    make_table(self, 20, 900, 16, 8);
    shuffle_rows(&self->table);
    add_dump(self, (form){.shards = 2});
    make_table(self, 19, 900, 64, 64);
    add_dump(self, (form){0});
    assert_reads_as(self, ET_SPILLED_FOR_ROWS, ET_STREAMED);
}

static void a_dump_that_lacks_documents_streams(void **state)
{
    fixture *self = *state;
    make_table(self, MOST_DOCS, 20, 16, 16);
    add_dump(self, (form){0});
    for (uint32_t i = 0; i < MOST_DOCS / 2; i++)
        self->docs[i] = 2 * i + 1;
    make_table(self, MOST_DOCS / 2, 20, 16, 16);
    add_dump(self, (form){0});
    assert_reads_as(self, ET_STREAMED, ET_STREAMED);
}

static void positions_from_0_are_found_while_spilling(void **state)
{
    fixture *self = *state;
    make_table(self, 2, 9000, 16, 16);
    shuffle_rows(&self->table);
    add_dump(self, (form){.counts_from_0 = true});
    assert_reads_as(self, ET_SPILLED_FOR_ROWS);
}

static void only_deep_overlap_is_spilled(void **state)
{
    fixture *self = *state;
    make_table(self, 1, 600, 32, 1);
    add_dump(self, (form){0});
    make_table(self, 1, 600, 300, 1);
    add_dump(self, (form){0});
    assert_reads_as(self, ET_STREAMED, ET_SPILLED_FOR_OVERLAP);
}

static void too_many_scores_of_one_token_are_refused(void **state)
{
    fixture *self = *state;
    for (uint32_t context = 1; context < 30000; context++)
        assert_true(et_push(&self->table, (row){0, 50000, 2 * context}));
    add_dump(self, (form){0});
    assert_int_equal(read_to_the_end(self, 2), ET_READ_FAILED);
    assert_contains(self->error.cause, "64 consecutive tokens");
}

static void dumps_that_there_is_no_room_for_are_spilled(void **state)
{
    fixture *self = *state;
    et_access accesses[MOST_DUMPS];
    for (size_t dump = 0; dump < MOST_DUMPS; dump++) {
        make_table(self, 4, 500, 16 + (uint32_t)dump, 16);
        add_dump(self, (form){0});
        accesses[dump] = dump < 4 ? ET_STREAMED : ET_SPILLED_FOR_ROOM;
    }
    check_reads(self, accesses);
    assert_int_equal(self->restarts, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(ordered_dumps_stream_however_they_are_sharded),
                                       TEST(a_swapped_pair_is_sought),
                                       TEST(long_documents_are_sought_in_any_order),
                                       TEST(disorder_that_a_glance_misses_is_found_later),
                                       TEST(short_documents_in_another_order_are_spilled),
                                       TEST(a_shuffled_dump_takes_the_order_of_the_others),
                                       TEST(a_dump_that_lacks_documents_streams),
                                       TEST(positions_from_0_are_found_while_spilling),
                                       TEST(only_deep_overlap_is_spilled),
                                       TEST(too_many_scores_of_one_token_are_refused),
                                       TEST(dumps_that_there_is_no_room_for_are_spilled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
