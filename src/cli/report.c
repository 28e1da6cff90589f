#include "analyse.h"
#include "message.h"
#include "progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void quote_for_shell(const char *word, FILE *out)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
    if (*word && word[strspn(word, plain)] == '\0') {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    fputc('\'', out);
}

/* The report ends with the command that makes it again. */
static int record_command(const invocation *call, et_error *error)
{
    char *line = NULL;
    size_t length;
    FILE *out = open_memstream(&line, &length);
    if (!out)
        return refuse(error, "out of memory");
    fputs("earlytok", out);
    for (char **word = call->words; *word; word++) {
        fputc(' ', out);
        quote_for_shell(*word, out);
    }
    int status =
        fclose(out) ? refuse(error, "out of memory") : et_options_set(call->options, "command", line, error);
    free(line);
    return status;
}

static bool names_a_folder(const char *path)
{
    struct stat existing;
    if (stat(path, &existing) == 0)
        return S_ISDIR(existing.st_mode);
    return !format_of_path(path) && !has_foreign_extension(path);
}

static int save_folder(const invocation *call, const et_result *result, const char *format, et_error *error)
{
    defer_signals();
    if (et_result_write_folder(result, call->output, error))
        return -1;
    if (call->format || call->table)
        return print_result(stdout, result, format, call->table, error);
    printf("Wrote report.md, report.html, the tables and the figures to %s\n", call->output);
    return 0;
}

static int refuse_figures(et_error *error)
{
    refuse(error, "--figures adds files to a report's folder");
    return advise(error, "give -o FOLDER, or for one figure -o FILE.pdf --table NAME");
}

int run_report(invocation *call, et_error *error)
{
    if (record_command(call, error))
        return -1;
    if (!call->output || !names_a_folder(call->output))
        return call->names_figures ? refuse_figures(error) : run_analysis(call, error);
    const char *format = call->format ? choose_format(call, error) : "text";
    if (format && is_image_format(format)) {
        refuse(error, "with a folder, --format prints the report, and %s cannot be printed", format);
        return advise(error, "give --figures %s", format);
    }
    et_result *result = format ? analyse(call, error) : NULL;
    int status = result ? save_folder(call, result, format, error) : -1;
    et_result_free(result);
    return status;
}
