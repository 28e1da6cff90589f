#include "api/sheet.h"

#include <stdlib.h>
#include <strings.h>

const et_target *et_choose_target(const char *command, const char *path, et_error *error)
{
    static const char *const others[] = {".tsv", ".txt", ".json",    ".jsonl",       ".npy",
                                         ".npz", ".gz",  ".parquet", ".safetensors", ".zst"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < ET_LENGTH(others); i++)
        if (!strcasecmp(ending, others[i])) {
            et_fail(error, "%s writes HDF5 and CSV, not %s", command, others[i]);
            (void)et_remedy(error, "give a name that ends in .h5 or .csv");
            return NULL;
        }
    return ending && !strcasecmp(ending, ".csv") ? &et_csv_target : &et_native_target;
}

int et_open_sheet(et_sheet_writer *writer, const et_target *target, const char *path, et_error *error)
{
    writer->target = target;
    writer->sheet.path = path;
    writer->file = calloc(1, target->file_size);
    return writer->file ? 0 : et_fail_memory(error);
}

int et_restart_sheet(void *writer, et_error *error)
{
    (void)error;
    et_sheet_writer *self = writer;
    self->target->abandon(self->file);
    return 0;
}

et_next_step et_write_sheet_block(et_sheet_writer *writer, void *block, et_error *error)
{
    et_write_status status = writer->target->write(&writer->sheet, writer->file, block, error);
    if (status == ET_WRITE_FAILED)
        return ET_REFUSE;
    return status == ET_WRITE_AGAIN ? ET_PLAN_AGAIN : ET_GO_ON;
}

et_next_step et_finish_sheet(void *writer, et_error *error)
{
    et_sheet_writer *self = writer;
    return self->target->finish(&self->sheet, self->file, error) ? ET_REFUSE : ET_GO_ON;
}

void et_close_sheet(et_sheet_writer *writer)
{
    if (writer->file)
        writer->target->abandon(writer->file);
    free(writer->file);
}

et_column_values et_document_column(const et_dump *dump, const et_frame *frame,
                                    char digits[ET_ID_DIGITS_SIZE])
{
    /* Ids that start again in each shard would run together in one file. */
    bool is_renumbered = et_reuses_ids(&dump->keys);
    if (frame->doc_text && !is_renumbered)
        return (et_column_values){.name.text = frame->doc_text};
    int64_t number = is_renumbered ? frame->doc : frame->doc_number;
    et_format_into(digits, ET_ID_DIGITS_SIZE, "%lld", (long long)number);
    return (et_column_values){.name = {digits, number >= INT32_MIN && number <= INT32_MAX}};
}

et_column_values et_domain_column(const et_sheet_writer *writer, size_t domain)
{
    return (et_column_values){.name.text = domain ? et_scan_domain(writer->base.scan, domain) : ""};
}
