/* Every analysis that the dumps allow, and what it takes to make the report again. */
#include "analysis/common/bins.h"
#include "analysis/report/checksums.h"
#include "analysis/report/sections.h"
#include "api/options.h"
#include "base/parallel.h"
#include "base/text.h"

#include <stdlib.h>

/* The checksums are made beside the analyses, since one file's cannot be shared among threads. */
enum { ANALYSING, HASHING, JOBS };

typedef struct making {
    et_dump *const *dumps;
    size_t count;
    const et_options *options;
    et_name *names;
    et_checksum *checksums;
    et_result *result;
    atomic_bool has_failed;
    int statuses[JOBS];
    et_error errors[JOBS];
} making;

/* A section sees only some of the dumps, among which a shorter name would do. So a run whose name tells it
 * from the others is lent that name as its name=. */
static void lend_name(et_dump *dump, const char *name)
{
    et_error unused;
    et_name *alone = et_name_runs(&dump, 1, 1, &unused);
    if (!alone || strcmp(alone->text, name) != 0)
        et_format_into(dump->keys.name, sizeof dump->keys.name, "%s", name);
    free(alone);
}

static int analyse(const making *self, et_error *error)
{
    et_name *given = calloc(self->count, sizeof *given);
    if (!given)
        return et_fail_memory(error);
    for (size_t i = 0; i < self->count; i++) {
        memcpy(given[i].text, self->dumps[i]->keys.name, ET_NAME_SIZE);
        lend_name(self->dumps[i], self->names[i].text);
    }
    int status = et_add_sections(self->result, self->dumps, self->names, self->count, self->options, error);
    for (size_t i = self->count; i-- > 0;)
        memcpy(self->dumps[i]->keys.name, given[i].text, ET_NAME_SIZE);
    free(given);
    return status;
}

static void do_job(void *user, size_t job, size_t thread)
{
    (void)thread;
    making *self = user;
    size_t threads = ET_MAX(1, et_option_settings(self->options).threads - 1);
    if (job == HASHING)
        self->statuses[job] = et_find_checksums(self->dumps, self->count, threads, &self->has_failed,
                                                self->checksums, &self->errors[job]);
    else if ((self->statuses[job] = analyse(self, &self->errors[job])))
        atomic_store(&self->has_failed, true);
}

static void add_provenance(const making *self)
{
    static const et_column input_columns[] = {{"name", "run", ET_TEXT},
                                              {"path", "path", ET_TEXT},
                                              {"shards", NULL, ET_COUNT},
                                              {"bytes", "bytes", ET_COUNT},
                                              {"sha256", "SHA-256", ET_TEXT}};
    static const et_column columns[] = {{"version", "earlytok version", ET_TEXT},
                                        {"command", "command", ET_TEXT}};
    et_add_row(
        et_add_table(self->result, "provenance", "Made with", "provenance", columns, ET_LENGTH(columns)),
        ET_T(et_version()), ET_T(et_option_text(self->options, "command")));
    et_table *inputs =
        et_add_table(self->result, "inputs", "Inputs", "inputs[]", input_columns, ET_LENGTH(input_columns));
    for (size_t i = 0; i < self->count; i++) {
        const et_dump *dump = self->dumps[i];
        const char *hex = self->checksums[i].hex;
        et_add_row(inputs, ET_T(self->names[i].text), ET_T(*hex ? dump->path : NULL),
                   ET_N(dump->shards.count), ET_N(*hex ? (double)dump->size : NAN), ET_T(*hex ? hex : NULL));
    }
    et_say(self->result, ET_METHOD, "All figures were computed with earlytok %s.", et_version());
}

static int make(making *self, et_error *error)
{
    if (!(self->checksums = calloc(self->count, sizeof *self->checksums)))
        return et_fail_memory(error);
    et_parallel_for(ET_MIN(et_option_settings(self->options).threads, JOBS), JOBS, do_job, self);
    for (size_t job = 0; job < JOBS; job++)
        if (self->statuses[job]) {
            *error = self->errors[job];
            return -1;
        }
    add_provenance(self);
    return 0;
}

/* A mistyped option stops the report even if no section would read it. */
static int check_options(const et_options *options, et_error *error)
{
    et_bins bins;
    int64_t horizon;
    return et_options_allow(options, "horizon bins command", error) ||
           et_option_bins(options, &bins, error) ||
           et_option_integer(options, "horizon", 1, ET_MOST_CONTEXT, &horizon, error);
}

et_result *et_report(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    making self = {.dumps = dumps, .count = count, .options = options};
    if (check_options(options, error) || !(self.names = et_name_runs(dumps, count, 1, error)))
        return NULL;
    self.result = et_result_new("report", "Loss by context and the early-token curse");
    int status = make(&self, error);
    free(self.names);
    free(self.checksums);
    return et_result_finish(self.result, status, error);
}
