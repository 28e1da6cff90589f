#include "analyse.h"

#include "dumps.h"
#include "hand_over.h"
#include "message.h"
#include "progress.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* Each spelling serves after --format and as an extension. */
static const struct {
    const char *spelling, *format;
} spellings[] = {
    {"text", "text"}, {"txt", "text"},    {"markdown", "markdown"}, {"md", "markdown"}, {"csv", "csv"},
    {"json", "json"}, {"latex", "latex"}, {"tex", "latex"},         {"html", "html"},   {"htm", "html"},
    {"svg", "svg"},   {"pdf", "pdf"},     {"png", "png"},           {"junit", "junit"}, {"xml", "junit"},
};

/* Text under one of these names would look like a damaged file. */
static const char *const foreign_extensions[] = {"jpg", "jpeg", "eps",   "xlsx", "docx", "tsv", "parquet",
                                                 "h5",  "hdf5", "jsonl", "yaml", "gz",   "zst"};

static const char *format_named(const char *spelling)
{
    for (size_t i = 0; i < LENGTH(spellings); i++)
        if (strcasecmp(spellings[i].spelling, spelling) == 0)
            return spellings[i].format;
    return NULL;
}

static const char *extension_of(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot ? dot + 1 : "";
}

const char *format_of_path(const char *path)
{
    return format_named(extension_of(path));
}

bool has_foreign_extension(const char *path)
{
    for (size_t i = 0; i < LENGTH(foreign_extensions); i++)
        if (strcasecmp(foreign_extensions[i], extension_of(path)) == 0)
            return true;
    return false;
}

const char *choose_format(const invocation *call, et_error *error)
{
    const char *format = call->format ? format_named(call->format) : format_of_path(call->output);
    if (format)
        return format;
    if (!call->format && !has_foreign_extension(call->output))
        return "text";
    refuse(error, "cannot write the format '%s'", call->format ? call->format : extension_of(call->output));
    advise(error, "--format takes %s", common_option(OPTION_FORMAT)->argument);
    return NULL;
}

void print_findings(const et_result *result)
{
    for (size_t i = 0; result && et_result_finding(result, i); i++)
        fprintf(stderr, "earlytok: note: %s\n", et_result_finding(result, i));
}

et_result *analyse(const invocation *call, et_error *error)
{
    et_dump **dumps = NULL;
    if (call->command->reads_dumps && !(dumps = open_dumps(call, error)))
        return NULL;
    et_result *result = call->command->analysis(dumps, dumps ? call->operand_count : 0, call->options, error);
    close_dumps(dumps);
    print_findings(result);
    return result;
}

/* main checks that standard output took it all. */
int print_result(FILE *out, const et_result *result, const char *format, const char *table, et_error *error)
{
    char *text = et_result_render(result, format, table, error);
    if (!text)
        return -1;
    fputs(text, out);
    et_free(text);
    return 0;
}

static int save_result(const invocation *call, const et_result *result, const char *format, et_error *error)
{
    defer_signals();
    if (et_result_write(result, format, call->table, call->output, error))
        return -1;
    /* Without this line a pipeline's log would show only the exit status. */
    if (et_result_outcome(result) != ET_PASSED) {
        et_error outcome;
        refuse(&outcome, "the gate %s", et_result_outcome(result) == ET_FAILED ? "failed" : "lacks evidence");
        advise(&outcome, "see %s", call->output);
        print_error(&outcome);
    }
    return 0;
}

bool is_image_format(const char *format)
{
    return strcmp(format, "pdf") == 0 || strcmp(format, "png") == 0;
}

int run_analysis(invocation *call, et_error *error)
{
    const char *format = choose_format(call, error);
    if (format && is_image_format(format) && !call->output) {
        refuse(error, "a %s figure is not text", format);
        return advise(error, "name a file for it, as in -o figure.%s", format);
    }
    et_result *result = format ? analyse(call, error) : NULL;
    if (!result)
        return -1;
    int failed = call->output ? save_result(call, result, format, error)
                              : print_result(stdout, result, format, call->table, error);
    int status = failed ? -1 : (int)et_result_outcome(result);
    et_result_free(result);
    return status;
}

/* A pipe is left unread, since the library opens the table again. So is what cannot be opened. */
static void hand_over_for_table(const invocation *call)
{
    struct stat file;
    et_error unreported;
    bool is_stored = stat(call->operands[0], &file) == 0 && S_ISREG(file.st_mode);
    et_dump *table = is_stored ? et_dump_open(call->operands[0], &unreported) : NULL;
    if (table)
        hand_over_for_arrow(call, &table);
    et_dump_close(table);
}

/* The table is an operand here, and an option in the library. */
int run_published(invocation *call, et_error *error)
{
    hand_over_for_table(call);
    if (et_options_set(call->options, "file", call->operands[0], error))
        return -1;
    return run_analysis(call, error);
}
