/* What a converted file remembers beside its scores: the run's metadata, the tool whose positions it has, and
 * that its zeros were found to be real. HDF5 has an attribute for each. CSV has a column, whose first cell
 * holds them all as a URL's query does: model=tiny&train_length=64. */
#ifndef ET_SCORES_REMEMBERED_H
#define ET_SCORES_REMEMBERED_H

#include "base/span.h"
#include "formats/reader.h"

#define ET_PROTOCOL_ATTRIBUTE "earlytok_protocol"
#define ET_ZEROS_ATTRIBUTE "earlytok_zeros"
#define ET_METADATA_COLUMN "earlytok_metadata"

/* Takes either of the two attributes above, and ignores any other. */
void et_recall_ruling(et_info *info, const char *name, const char *text);

int et_recall_cell(et_info *info, et_span cell, et_error *error);

#endif
