/* The steps of run_analysis, for commands that vary them. */
#ifndef ET_CLI_ANALYSE_H
#define ET_CLI_ANALYSE_H

#include <stdio.h>

#include "invocation.h"

/* The library's name for the format that a file's extension stands for. NULL if it stands for none. */
const char *format_of_path(const char *path);

/* Whether the extension is that of a well-known format which earlytok does not write. */
bool has_foreign_extension(const char *path);

/* The library's name for the format that --format or -o asks for. NULL, with error set, if there is none. */
const char *choose_format(const invocation *call, et_error *error);

/* Runs the command's analysis and prints its findings. */
et_result *analyse(const invocation *call, et_error *error);

int print_result(FILE *out, const et_result *result, const char *format, const char *table, et_error *error);

/* Whether a format that choose_format gave can only go to a file. */
bool is_image_format(const char *format);

/* On standard error. Accepts NULL. */
void print_findings(const et_result *result);

#endif
