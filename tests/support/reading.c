#include "support/reading.h"

#include "base/assert.h"
#include "base/text.h"
#include "io/temporary.h"

#include <stdlib.h>
#include <unistd.h>

const char *label_text(const et_batch *batch, uint32_t label, char text[ET_NAME_SIZE])
{
    const et_label *name = &batch->labels.at[label];
    if (name->text == ET_NO_LABEL)
        et_format_into(text, ET_NAME_SIZE, "%lld", (long long)name->key);
    else
        et_format_into(text, ET_NAME_SIZE, "%s", batch->text.at + name->text);
    return text;
}

static void set_keys(et_dump *dump, const char *keys)
{
    char copy[ET_NAME_SIZE], *rest;
    et_format_into(copy, sizeof copy, "%s", keys ? keys : "");
    for (char *key = strtok_r(copy, ",", &rest); key; key = strtok_r(NULL, ",", &rest)) {
        char *value = strchr(key, '=');
        if (value)
            *value++ = '\0';
        ET_ASSERT(!et_dump_set(dump, key, value, &(et_error){0}));
    }
}

et_dump *open_bytes(const void *bytes, size_t size, const char *keys)
{
    et_dump *dump = malloc(sizeof *dump);
    ET_ASSERT(dump);
    *dump = (et_dump){.path = strdup("dump"),
                      .keys = ET_NO_KEYS,
                      .shards.spool = et_temporary_file("dump", &(et_error){0})};
    ET_ASSERT(dump->shards.spool >= 0 && write(dump->shards.spool, bytes, size) == (ssize_t)size);
    ET_ASSERT(et_add_shard(&dump->shards, "dump", size, &(et_error){0}) == 0);
    set_keys(dump, keys);
    return dump;
}

static void deliver(reading *job, et_sequencer *sequencer)
{
    for (size_t i = 0; i < sequencer->output.count; i++) {
        const et_entry *entry = &sequencer->output.at[i];
        uint16_t domain = entry->segment.domain;
        job->take_entry(job->context, entry, domain ? sequencer->catalog->labels[domain - 1] : NULL);
    }
    sequencer->output.count = 0;
}

typedef ET_VECTOR(et_batch *) batches;

/* Returns an et_sequence_status. The sequencer may hold on to any of the batches. */
static int read_pieces(reading *job, const et_file *file, et_sequencer *sequencer, batches *kept,
                       et_piece *piece)
{
    et_error *error = &job->error;
    uint64_t rows = 0;
    for (int status; (status = et_file_cut(file, piece, error));) {
        if (status < 0)
            return ET_SEQUENCE_FAILED;
        et_batch *batch = calloc(1, sizeof *batch);
        ET_ASSERT(batch && et_push(kept, batch)); // NOLINT(bugprone-sizeof-expression): a vector of pointers
        if (et_file_decode(file, piece, batch, error))
            return et_file_locate(file, rows + batch->row, error);
        if (job->take_batch)
            job->take_batch(job->context, batch);
        et_arrival arrival = {batch, file, .first_row = rows};
        if (job->take_entry && (status = et_sequence_batch(sequencer, &arrival, error)))
            return status;
        deliver(job, sequencer);
        rows += batch->row;
    }
    et_sequence_status status = et_sequence_end_shard(sequencer, true, error);
    if (!status)
        deliver(job, sequencer);
    return status;
}

static int read_once(reading *job, et_dump *dump)
{
    et_file file;
    et_catalog *catalog = calloc(1, sizeof *catalog);
    ET_ASSERT(catalog);
    int status = et_file_open(&file, dump, 0, job->wants, job->piece_size, NULL, &job->error);
    job->info = file.info;
    et_sequencer sequencer = {dump, catalog, .documents_recur = true};
    batches kept = {0};
    et_piece piece = {0};
    if (!status)
        status = read_pieces(job, &file, &sequencer, &kept, &piece);
    job->counts = sequencer.counts;
    if (status == ET_SEQUENCE_RESTARTS)
        et_sequence_amend(&sequencer, dump);

    for (size_t i = 0; i < kept.count; i++) {
        et_batch_free(kept.at[i]);
        free(kept.at[i]);
    }
    free((void *)kept.at);
    et_piece_free(&piece);
    et_sequencer_free(&sequencer);
    et_catalog_free(catalog);
    free(catalog);
    et_file_close(&file);
    return status;
}

static bool has_format(const et_dump *dump, const et_format *format)
{
    et_file file;
    ET_ASSERT(!et_file_prepare(&file, dump, 0, 0, 1, &(et_error){0}));
    bool is_found = et_find_format(&file.opening.request, &(et_error){0}) == format;
    et_file_close(&file);
    return is_found;
}

int read_bytes_as_file(reading *job, const void *bytes, size_t size)
{
    et_dump *dump = open_bytes(bytes, size, job->keys);
    if (!has_format(dump, job->format)) {
        et_dump_close(dump);
        return 1;
    }
    job->error = (et_error){0};
    int status = et_dump_describe(dump, &job->error) ? ET_SEQUENCE_FAILED : read_once(job, dump);
    /* Each restart settles something: the base of the positions, where the texts end, or a sentinel. */
    for (size_t restarts = 0; status == ET_SEQUENCE_RESTARTS; restarts++) {
        ET_ASSERT(restarts < 2 + ET_MOST_SENTINELS);
        status = read_once(job, dump);
    }
    et_dump_close(dump);
    return status;
}
