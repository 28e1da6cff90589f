/* The external sort: records come back whole and in order, however little memory it has. */
#include "scan/spill.h"
#include "scan/unpack.h"
#include "support/random.h"
#include "support/results.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { DOCS = 7, LENGTH = 3000, LONGEST_SEGMENT = 200 };

typedef struct fixture {
    et_catalog catalog;
    et_spill *spill;
    et_bytes records;
    et_record_order order;
    et_batch batch;
    et_entries entries;
    et_error error;
    char folder[32];
} fixture;

static int set_up(void **state)
{
    fixture *self = *state = calloc(1, sizeof *self);
    if (!self)
        return -1;
    for (uint64_t doc = 0; doc < DOCS; doc++)
        et_index_add(&self->catalog.docs, 100 + doc);
    et_format_into(self->folder, sizeof self->folder, "/tmp/earlytok-spill-XXXXXX");
    return mkdtemp(self->folder) ? setenv("TMPDIR", self->folder, 1) : -1;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    int status = rmdir(self->folder); /* while the spill is open, so its file must have no name */
    et_spill_close(self->spill);
    et_catalog_free(&self->catalog);
    et_record_order_free(&self->order);
    et_batch_free(&self->batch);
    free(self->records.at);
    free(self->entries.at);
    free(self);
    return status;
}

/* Everything about a score follows from its place. */

static uint32_t number_at(uint32_t doc, int64_t pos, et_field field)
{
    return (uint32_t)et_mix((uint64_t)pos * DOCS + doc + ((uint64_t)field << 32)) % 100000;
}

static uint32_t context_at(uint32_t doc, int64_t pos)
{
    return doc % 2 ? (uint32_t)pos : 9;
}

/* Document 1 has no domain and no id to write, so that its records can have short heads. */
static uint16_t domain_of(uint32_t doc)
{
    return (uint16_t)(doc == 1 ? 0 : ET_MOST_DOMAINS - doc);
}

static bool has_text_at(int64_t pos)
{
    return pos % 5;
}

static const char *text_at(uint32_t doc, int64_t pos, char text[ET_NAME_SIZE])
{
    et_format_into(text, ET_NAME_SIZE, "%.*s%u", (int)(pos % 7), "a, \"b\"\n", doc);
    return text;
}

/* A third of the ids are text, a third are the catalog's key, and a third are another number. */
static const char *id_of(uint32_t doc, char text[ET_NAME_SIZE])
{
    et_format_into(text, ET_NAME_SIZE, doc % 3 ? "%u" : "book %u", doc % 3 == 1 ? 100 + doc : doc);
    return text;
}

static void put_item(et_batch *batch, et_field field, uint32_t cell, uint32_t doc, int64_t pos)
{
    void *item = et_batch_column(batch, field, cell);
    char text[ET_NAME_SIZE];
    if (et_fields[field].type == ET_HOLDS_REAL)
        *(double *)item = number_at(doc, pos, field);
    else if (et_fields[field].type != ET_HOLDS_TEXT)
        *(uint32_t *)item = number_at(doc, pos, field);
    else if (has_text_at(pos))
        assert_true(et_batch_add_text(batch, text, strlen(text_at(doc, pos, text)), item));
    else
        *(uint32_t *)item = ET_MISSING;
}

static void check_item(const et_batch *batch, et_field field, uint32_t cell, uint32_t doc, int64_t pos)
{
    const void *item = et_batch_column(batch, field, cell);
    char text[ET_NAME_SIZE];
    if (et_fields[field].type == ET_HOLDS_REAL)
        assert_true(*(const double *)item == number_at(doc, pos, field));
    else if (et_fields[field].type != ET_HOLDS_TEXT)
        assert_int_equal(*(const uint32_t *)item, number_at(doc, pos, field));
    else if (has_text_at(pos))
        assert_string_equal(batch->text.at + *(const uint32_t *)item, text_at(doc, pos, text));
    else
        assert_int_equal(*(const uint32_t *)item, ET_MISSING);
}

typedef struct part {
    uint32_t doc, pos, count;
} part;

static void pack(fixture *self, part scores, et_field_set fields)
{
    et_batch *batch = &self->batch;
    et_batch_reset(batch, 1, fields);
    for (uint32_t i = 0; i < scores.count; i++) {
        double loss = number_at(scores.doc, scores.pos + i, ET_FIELD_NLL) / 7e3;
        assert_true(et_batch_add_values(batch, &loss, ET_FLOAT64, 1));
        for (et_field field = 0; field < ET_FIELDS; field++)
            if (et_has_field(fields, field))
                put_item(batch, field, i, scores.doc, scores.pos + i);
    }
    et_entry entry = {{scores.pos, batch, 0, scores.count, context_at(scores.doc, scores.pos),
                       .domain = domain_of(scores.doc), .step = scores.doc % 2},
                      .doc = scores.doc};
    char id[ET_NAME_SIZE];
    assert_true(et_batch_add_label(batch, id, strlen(id_of(scores.doc, id)), &entry.label));
    assert_true(et_pack_records(et_spill_layout(self->spill), &self->catalog, &entry, &self->records));
}

static int add_packed(fixture *self)
{
    assert_true(et_sort_records(et_spill_layout(self->spill), &self->records, &self->order));
    int status = et_spill_add(self->spill, &self->records, &self->order, &self->error);
    self->records.count = 0;
    return status;
}

static void open_spill(fixture *self, et_field_set fields, size_t read_memory)
{
    et_spill_close(self->spill);
    assert_non_null(self->spill =
                        et_spill_open("dump", et_layout_records(fields), read_memory, &self->error));
}

/* Adds every score once, in shuffled segments of up to so many. */
static void add_shuffled(fixture *self, uint32_t longest, size_t pile_size)
{
    static part parts[DOCS * LENGTH];
    uint32_t count = 0;
    uint64_t random = longest;
    for (uint32_t doc = 0; doc < DOCS; doc++)
        for (uint32_t pos = 1, length; pos <= LENGTH; pos += length) {
            length = 1 + random_below(&random, ET_MIN(longest, LENGTH + 1 - pos));
            uint32_t other = random_below(&random, ++count);
            parts[count - 1] = parts[other];
            parts[other] = (part){doc, pos, length};
        }
    for (uint32_t i = 0; i < count; i++) {
        pack(self, parts[i], et_spill_layout(self->spill)->fields);
        if (self->records.count >= pile_size || i + 1 == count)
            assert_int_equal(add_packed(self), 0);
    }
}

static bool take(fixture *self, size_t size)
{
    const et_record_layout *layout = et_spill_layout(self->spill);
    assert_int_equal(et_spill_take(self->spill, size, &self->records, &self->error), 0);
    assert_true(et_sort_records(layout, &self->records, &self->order));
    assert_true(et_unpack_records(layout, &self->records, &self->order, &self->batch, &self->entries));
    return self->records.count;
}

static void check_entry(const fixture *self, const et_entry *entry)
{
    const et_segment *segment = &entry->segment;
    char id[ET_NAME_SIZE], expected[ET_NAME_SIZE];
    et_label label = {self->catalog.docs.keys.at[entry->doc], ET_NO_LABEL};
    if (entry->label != ET_NO_LABEL)
        label = self->batch.labels.at[entry->label];
    et_format_into(id, sizeof id, "%llu", (unsigned long long)label.key);
    assert_string_equal(label.text == ET_NO_LABEL ? id : self->batch.text.at + label.text,
                        id_of(entry->doc, expected));
    assert_int_equal(segment->domain, domain_of(entry->doc));
    for (uint32_t i = 0; i < segment->count; i++) {
        int64_t pos = segment->pos + i;
        assert_true(et_losses(segment)[i] == number_at(entry->doc, pos, ET_FIELD_NLL) / 7e3);
        assert_int_equal(et_context_at(segment, pos), context_at(entry->doc, pos));
        for (et_field field = 0; field < ET_FIELDS; field++)
            if (et_has_field(et_spill_layout(self->spill)->fields, field))
                check_item(&self->batch, field, segment->cell + i, entry->doc, pos);
    }
}

/* Returns the size of the largest take. */
static size_t check_all(fixture *self)
{
    size_t seen = 0, largest = 0;
    assert_int_equal(et_spill_rewind(self->spill, &self->error), 0);
    while (take(self, 2000)) {
        largest = ET_MAX(largest, self->records.count);
        for (const et_entry *entry = self->entries.at; entry < self->entries.at + self->entries.count;
             entry++) {
            assert_int_equal(entry->doc, seen / LENGTH);
            assert_int_equal(entry->segment.pos, seen % LENGTH + 1);
            check_entry(self, entry);
            seen += entry->segment.count;
        }
    }
    assert_int_equal(seen, DOCS * LENGTH);
    assert_true(et_spill_progress(self->spill) == 1);
    return largest;
}

static void every_field_comes_back_in_order(void **state)
{
    fixture *self = *state;
    const et_field_set choices[] = {0, ET_FIELD_BIT(ET_FIELD_BYTES), et_carried_fields()};
    for (size_t i = 0; i < ET_LENGTH(choices); i++)
        for (uint32_t longest = 1; longest <= LONGEST_SEGMENT; longest *= LONGEST_SEGMENT) {
            open_spill(self, choices[i], 1 << 20);
            add_shuffled(self, longest, 50000);
            check_all(self);
            check_all(self);
        }
}

static void many_piles_are_merged_to_fit_the_memory(void **state)
{
    enum { READ_MEMORY = 12 << 10 };
    fixture *self = *state;
    open_spill(self, et_carried_fields(), READ_MEMORY);
    add_shuffled(self, 1, 3000);
    assert_in_range(check_all(self), 1, 2 * READ_MEMORY);
}

static void neighbours_are_joined_again(void **state)
{
    fixture *self = *state;
    open_spill(self, 0, 1 << 20);
    add_shuffled(self, 1, SIZE_MAX);
    assert_int_equal(et_spill_rewind(self->spill, &self->error), 0);
    assert_true(take(self, 1 << 20));
    assert_int_equal(self->entries.count, DOCS);
}

static void keys_may_differ_in_every_bit(void **state)
{
    fixture *self = *state;
    et_record_layout layout = et_layout_records(0);
    uint64_t random = 1;
    assert_true(et_batch_add_values(&self->batch, &(double){1}, ET_FLOAT64, 1));
    for (size_t i = 0; i < LENGTH; i++) {
        et_entry entry = {{1 + random_below(&random, ET_MOST_POS), &self->batch, .count = 1},
                          .doc = random_below(&random, 50) * 80000001U,
                          .label = ET_NO_LABEL};
        assert_true(et_pack_records(&layout, &self->catalog, &entry, &self->records));
    }
    assert_true(et_sort_records(&layout, &self->records, &self->order));
    assert_int_equal(self->order.sorted.count, LENGTH);
    for (size_t i = 1; i < LENGTH; i++)
        assert_true(et_record_key(et_sorted_record(&self->records, &self->order, i - 1)) <
                    et_record_key(et_sorted_record(&self->records, &self->order, i)));
}

static void a_head_is_short_only_if_it_fits(void **state)
{
    (void)state;
    const uint32_t sizes[] = {1, 1 << 18, 1 << 20, 1 << 24, UINT32_MAX};
    uint64_t random = 1;
    for (size_t i = 0; i < LENGTH; i++) {
        et_record_head head = {.count = 1, .flags = i % 2 ? ET_RECORD_STEPS : 0};
        head.doc = sizes[random_below(&random, ET_LENGTH(sizes))] - random_below(&random, 2);
        head.pos = sizes[random_below(&random, ET_LENGTH(sizes))] - random_below(&random, 2);
        head.context = sizes[random_below(&random, ET_LENGTH(sizes))] - random_below(&random, 2);
        char record[ET_LONG_HEAD_SIZE] = {0};
        bool fits = head.doc < 1 << 20 && head.pos < 1 << 24 && head.context < 1 << 18;
        assert_int_equal(et_put_head(record, head), fits ? ET_SHORT_HEAD_SIZE : ET_LONG_HEAD_SIZE);
        et_record_head found = et_get_head(record);
        found.flags &= ~(unsigned)ET_RECORD_IS_LONG;
        assert_memory_equal(&found, &head, sizeof head);
    }
}

static void a_field_that_a_shard_lacks_is_missing(void **state)
{
    fixture *self = *state;
    open_spill(self, et_carried_fields(), 1 << 20);
    pack(self, (part){1, 1, 3}, 0);
    assert_int_equal(add_packed(self), 0);
    assert_int_equal(et_spill_rewind(self->spill, &self->error), 0);
    assert_true(take(self, 2000));
    assert_true(isnan(et_sum_bytes((et_segments){&self->entries.at[0].segment, 1})));
    assert_int_equal(*(uint32_t *)et_batch_column(&self->batch, ET_FIELD_TOKEN_TEXT, 2), ET_MISSING);
}

static void an_empty_spill_gives_nothing(void **state)
{
    fixture *self = *state;
    open_spill(self, 0, 1 << 20);
    assert_int_equal(et_spill_rewind(self->spill, &self->error), 0);
    assert_false(take(self, 2000));
}

/* A limit on the size of files stands in for a full disk. */
static void a_failed_write_names_the_dump_and_the_folder(void **state)
{
    fixture *self = *state;
    open_spill(self, 0, 1 << 20);
    pack(self, (part){0, 1, LENGTH}, 0);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}), 0);
    int status = add_packed(self);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(status, -1);
    assert_int_equal(self->error.status, ET_ERROR_SYSTEM);
    assert_string_equal(self->error.file, "dump");
    assert_contains(self->error.remedy, self->folder);
    assert_contains(self->error.remedy, "TMPDIR");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_field_comes_back_in_order), TEST(many_piles_are_merged_to_fit_the_memory),
        TEST(neighbours_are_joined_again),     TEST(keys_may_differ_in_every_bit),
        TEST(a_head_is_short_only_if_it_fits), TEST(a_field_that_a_shard_lacks_is_missing),
        TEST(an_empty_spill_gives_nothing),    TEST(a_failed_write_names_the_dump_and_the_folder)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
