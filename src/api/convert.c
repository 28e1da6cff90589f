#include "api/options.h"
#include "base/text.h"
#include "formats/native.h"
#include "formats/write/target.h"

#include <earlytok/writer.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct converter {
    et_accumulator base;
    et_conversion job;
    const et_target *target;
    void *file;
} converter;

const char *et_token_text(const et_segment *segment, size_t index, char digits[12])
{
    const uint32_t *texts = et_segment_column(segment, ET_FIELD_TOKEN_TEXT);
    const uint32_t *codes = et_segment_column(segment, ET_FIELD_TOKEN);
    if (texts && texts[index] != ET_MISSING)
        return segment->batch->text.at + texts[index];
    if (!codes || codes[index] & ET_TEXT_TOKEN)
        return "";
    et_format_into(digits, 12, "%u", codes[index]);
    return digits;
}

static void list_attributes(et_conversion *job)
{
    const et_dump *dump = job->dump;
    et_metadata known = dump->metadata;
    if (dump->keys.at_window) {
        known.window = dump->keys.at_window;
        known.stride = dump->keys.at_stride;
    } else if (dump->protocol.window && known.window != ET_WINDOW_FULL) {
        known.stride = dump->protocol.stride;
    }
    char slopes[ET_ATTRIBUTE_SIZE];
    et_spell_slopes(&known.slopes, slopes, sizeof slopes);
    const struct {
        const char *name, *text;
        int64_t number;
    } items[] = {
        {"model", known.model, 0},
        {"position_method", known.position_method, 0},
        {"scored", known.scored == ET_SCORED_GENERATED ? "generated" : "", 0},
        {"tokenizer", known.tokenizer, 0},
        {"precision", known.precision, 0},
        {"seed", known.seed, 0},
        {"step", known.step, 0},
        {"train_length", "", known.train_length},
        {"heads", "", known.heads},
        {"slopes", slopes, 0},
        {"window", known.window == ET_WINDOW_FULL ? "full" : "", known.window},
        {"stride", "", known.stride},
        {"prefixes", known.prefixes == ET_PREFIXES_NO ? "no" : "", 0},
        {ET_PROTOCOL_ATTRIBUTE, dump->preset ? et_preset_names[dump->preset] : "", 0},
        {ET_ZEROS_ATTRIBUTE, "keep", 0},
    };
    _Static_assert(ET_LENGTH(items) <= ET_LENGTH(job->attributes), "each item needs room");
    job->has_metadata =
        dump->keys.zeros || dump->keys.has_pad || dump->info.is_response || dump->info.zeros_are_real;
    for (size_t i = 0; i < ET_LENGTH(items); i++) {
        if (!*items[i].text && !items[i].number)
            continue;
        job->has_metadata |= !et_span_is_one_of((et_span){items[i].name, strlen(items[i].name)},
                                                "window stride " ET_ZEROS_ATTRIBUTE);
        et_attribute *next = &job->attributes[job->attribute_count++];
        next->name = items[i].name;
        if (*items[i].text)
            et_format_into(next->text, sizeof next->text, "%s", items[i].text);
        else
            et_format_into(next->text, sizeof next->text, "%lld", (long long)items[i].number);
    }
}

static int plan(void *user, et_error *error)
{
    (void)error;
    converter *self = user;
    self->target->abandon(self->file);
    return 0;
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const converter *self = user;
    const et_dump *dump = self->job.dump;
    et_excerpt excerpt = {.segments = dump->keys.at_window ? frame->dumps->selected : frame->dumps->all,
                          .doc = frame->doc,
                          .doc_text = frame->doc_text,
                          .doc_number = frame->doc_number};
    /* Ids that start again in each shard would run together in one file. */
    if (et_reuses_ids(&dump->keys)) {
        excerpt.doc_text = NULL;
        excerpt.doc_number = frame->doc;
    }
    return self->target->add(&self->job, work->partial, &excerpt) ? 0 : et_fail_memory(error);
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    converter *self = user;
    int status = self->target->write(&self->job, self->file, work->partial, error);
    return status > 0 ? ET_PLAN_AGAIN : status;
}

static et_next_step finish(void *user, et_error *error)
{
    converter *self = user;
    return self->target->finish(&self->job, self->file, error) ? ET_REFUSE : ET_GO_ON;
}

static void release(void *user)
{
    converter *self = user;
    if (self->file)
        self->target->abandon(self->file);
    free(self->file);
}

static const et_target *choose_target(const char *path, et_error *error)
{
    static const char *const others[] = {".tsv", ".txt", ".json",    ".jsonl",       ".npy",
                                         ".npz", ".gz",  ".parquet", ".safetensors", ".zst"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < ET_LENGTH(others); i++)
        if (!strcasecmp(ending, others[i])) {
            et_fail(error, "convert writes HDF5 and CSV, not %s", others[i]);
            (void)et_remedy(error, "give a name that ends in .h5 or .csv");
            return NULL;
        }
    return ending && !strcasecmp(ending, ".csv") ? &et_csv_target : &et_native_target;
}

static int prepare(converter *self, const et_target *target, const char *path, et_error *error)
{
    et_run *run = self->base.runs;
    const et_info *info = &run->dump->info;
    run->wants = ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(ET_FIELD_TOKEN_TEXT) |
                 ET_FIELD_BIT(ET_FIELD_BYTES) | ET_FIELD_BIT(ET_FIELD_DOMAIN);
    self->target = target;
    self->job = (et_conversion){.path = path,
                                .dump = run->dump,
                                .scan = self->base.scan,
                                .has_context = run->dump->has_context,
                                .has_token = info->has[ET_FIELD_TOKEN],
                                .has_token_text = info->has[ET_FIELD_TOKEN] && info->has_token_text,
                                .has_bytes = info->has[ET_FIELD_BYTES],
                                .has_group = info->has[ET_FIELD_DOMAIN]};
    list_attributes(&self->job);
    self->file = calloc(1, target->file_size);
    return self->file ? 0 : et_fail_memory(error);
}

int et_convert(et_dump *dump, const char *path, const et_options *options, et_error *error)
{
    const et_target *target = choose_target(path, error);
    if (!target || et_options_allow(options, "", error))
        return -1;
    et_accumulator_type type = {.size = sizeof(converter),
                                .partial_size = target->block_size,
                                .plan = plan,
                                .add = add,
                                .merge = merge,
                                .finish = finish,
                                .release_partial = target->free_block,
                                .release = release};
    et_scan *scan = et_scan_open(&dump, 1, et_option_settings(options), error);
    converter *self = scan ? et_scan_add(scan, &type, ET_ONE_DUMP(0), error) : NULL;
    int status = self && !prepare(self, target, path, error) ? et_scan_run(scan, error) : -1;
    et_scan_close(scan);
    return status;
}
