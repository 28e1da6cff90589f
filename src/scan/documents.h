/* Totals by document. A document's frames follow one another, so only one total is ever open. */
#ifndef ET_SCAN_DOCUMENTS_H
#define ET_SCAN_DOCUMENTS_H

#include "scan/accumulator.h"

/* Takes the work's document sums, and ends each document that they leave behind. open starts zeroed. */
int et_add_to_documents(et_accumulator *accumulator, et_document_total *open, et_work *work, et_error *error);

/* Gives the open total, if there is one, to the accumulator. */
int et_end_document(et_accumulator *accumulator, et_document_total *open, et_error *error);

#endif
