/* What the commands that write a table of scores share. */
#ifndef ET_API_SHEET_H
#define ET_API_SHEET_H

#include "formats/write/target.h"
#include "scan/scan.h"

/* The start of an accumulator whose add puts rows in a block of the target. */
typedef struct et_sheet_writer {
    et_accumulator base;
    et_sheet sheet;
    const et_target *target;
    void *file;
} et_sheet_writer;

/* By the ending of the path. NULL, with the reason, for a format that the command does not write. */
const et_target *et_choose_target(const char *command, const char *path, et_error *error);

int et_open_sheet(et_sheet_writer *writer, const et_target *target, const char *path, et_error *error);

/* These serve as the accumulator's plan, merge, finish and release, or as parts of them. */
int et_restart_sheet(void *writer, et_error *error);
et_next_step et_write_sheet_block(et_sheet_writer *writer, void *block, et_error *error);
et_next_step et_finish_sheet(void *writer, et_error *error);
void et_close_sheet(et_sheet_writer *writer);

enum { ET_ID_DIGITS_SIZE = 24 };

/* The values of a column of ET_NAMES. The document's name may lie in digits. */
et_column_values et_document_column(const et_dump *dump, const et_frame *frame,
                                    char digits[ET_ID_DIGITS_SIZE]);
et_column_values et_domain_column(const et_sheet_writer *writer, size_t domain);

#endif
