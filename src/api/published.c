#include "result/published.h"

#include "api/options.h"
#include "formats/arrow/as_csv.h"
#include "scores/dump.h"

#include <unistd.h>

/* It is opened as a dump is, so that it may be a pipe. */
static int read_table(const char *path, et_perplexities *table, et_error *error)
{
    et_dump *file = et_dump_open(path, error);
    if (!file)
        return -1;
    et_input input = {.fd = -1};
    int status = file->shards.count == 1 ? et_dump_open_shard(file, 0, &input, error)
                                         : et_fail(error, "it is a folder, not one table");
    if (!status)
        status = et_arrow_replace_with_csv(&input, error);
    if (!status)
        status = et_perplexities_read(&input, table, error);
    if (input.fd >= 0)
        close(input.fd);
    et_dump_close(file);
    return status ? et_in_file(error, path) : 0;
}

static int read_options(const et_options *options, et_published_options *wanted, et_error *error)
{
    *wanted = (et_published_options){
        .models = {et_option_text(options, "baseline"), et_option_text(options, "candidate")}};
    if (et_options_allow(options, "file baseline candidate window baseline-window horizon", error))
        return -1;
    if (et_option_length(options, "window", &wanted->windows[1], error) ||
        et_option_length(options, "baseline-window", &wanted->windows[0], error))
        return -1;
    if (et_option_length(options, "horizon", &wanted->horizon, error))
        return -1;
    if (et_option_text(options, "file") && wanted->models[0] && wanted->models[1] && wanted->windows[1])
        return 0;
    et_fail(error, "this needs a table, --baseline, --candidate and --window");
    return et_remedy(error, "for example: --baseline sinusoidal-512 --candidate alibi-512 --window 3072");
}

et_result *et_published(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    (void)dumps, (void)count;
    et_published_options wanted;
    if (read_options(options, &wanted, error))
        return NULL;
    const char *path = et_option_text(options, "file");
    et_perplexities table = {0};
    et_published_split split;
    int status = read_table(path, &table, error);
    if (!status && et_split_published(&table, &wanted, &split, error))
        status = et_in_file(error, path);
    et_result *result = status ? NULL : et_present_published(&split);
    et_perplexities_free(&table);
    return et_result_finish(result, status, error);
}
