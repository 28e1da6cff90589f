#include "analysis/common/contents.h"

#include "base/text.h"
#include "scan/scan.h"

#include <stdlib.h>

/* A document's content is the sum of a hash of each token and its position. That is kept in parts small
 * enough for a double to add exactly, whatever the document's length. */
enum { PARTS = 3, PART_BITS = 21 };

typedef struct document {
    uint64_t content, key;
} document;

typedef struct contents {
    et_accumulator base;
    ET_VECTOR(document) documents;
} contents;

static int plan(void *self, et_error *error)
{
    (void)error;
    ((contents *)self)->documents.count = 0;
    return 0;
}

static int add(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    (void)self;
    double *sums = et_document_sums(work, frame, 0, PARTS);
    if (!sums)
        return et_fail_memory(error);
    et_segments scores = frame->dumps[0].largest;
    for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++) {
        const uint32_t *tokens = et_segment_column(segment, ET_FIELD_TOKEN);
        for (uint32_t i = 0; tokens && i < segment->count; i++) {
            uint64_t hash = et_mix((uint64_t)(segment->pos + i) << 32 | tokens[i]);
            for (int part = 0; part < PARTS; part++)
                sums[part] += (double)(hash >> part * PART_BITS & ((1U << PART_BITS) - 1));
        }
    }
    return 0;
}

static int end_document(void *self, const et_document_total *total, et_error *error)
{
    document found = {.key = total->id.doc_key};
    for (int part = 0; part < PARTS; part++)
        found.content = et_mix(found.content + (uint64_t)total->sums.at[part]);
    return et_push(&((contents *)self)->documents, found) ? 0 : et_fail_memory(error);
}

static int by_content(const void *first, const void *second)
{
    const document *a = first, *b = second;
    if (a->content != b->content)
        return a->content < b->content ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

static et_next_step finish(void *user, et_error *error)
{
    (void)error;
    contents *self = user;
    if (self->documents.count)
        qsort(self->documents.at, self->documents.count, sizeof(document), by_content);
    return ET_GO_ON;
}

static void release(void *self)
{
    free(((contents *)self)->documents.at);
}

static const contents *read_contents(et_scan *scan, size_t dump, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(contents),
                                             .needs_no_groups = true,
                                             .plan = plan,
                                             .add = add,
                                             .end_document = end_document,
                                             .finish = finish,
                                             .release = release};
    contents *self = et_scan_add(scan, &type, ET_ONE_DUMP(dump), error);
    if (!self)
        return NULL;
    self->base.runs[0].wants = ET_FIELD_BIT(ET_FIELD_TOKEN);
    return et_scan_await(&self->base, error) ? NULL : self;
}

static int match(const contents *reference, const contents *other, et_aliases *aliases, et_error *error)
{
    bool changes_an_id = false;
    for (size_t i = 0, j = 0; i < reference->documents.count && j < other->documents.count;) {
        document given = reference->documents.at[i], own = other->documents.at[j];
        i += given.content <= own.content;
        j += own.content <= given.content;
        if (given.content != own.content)
            continue;
        changes_an_id |= own.key != given.key;
        if (!et_add_alias(aliases, own.key, given.key))
            return et_fail_memory(error);
    }
    if (!changes_an_id ||
        2 * aliases->own.keys.count <= ET_MIN(reference->documents.count, other->documents.count))
        et_aliases_free(aliases);
    return 0;
}

int et_pair_by_content(const et_accumulator *pair, et_aliases *aliases, et_error *error)
{
    et_dump *dumps[] = {pair->runs[0].dump, pair->runs[1].dump};
    et_scan *scan = et_scan_open(dumps, 2, *et_scan_settings_of(pair->scan), error);
    const contents *reference = scan ? read_contents(scan, 0, error) : NULL;
    const contents *other = reference ? read_contents(scan, 1, error) : NULL;
    int status = other ? match(reference, other, aliases, error) : -1;
    et_scan_close(scan);
    if (status)
        et_aliases_free(aliases);
    return status;
}
