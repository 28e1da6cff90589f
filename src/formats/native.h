/* The names by which earlytok's own files say more than their scores.
 *
 * HDF5 has a root attribute for each fact. CSV has a column, whose first cell holds them all as a URL's query
 * does: model=tiny&train_length=64.
 */
#ifndef ET_FORMATS_NATIVE_H
#define ET_FORMATS_NATIVE_H

#include "formats/format.h"

#define ET_FORMAT_ATTRIBUTE "earlytok_format"
#define ET_METADATA_COLUMN "earlytok_metadata"
/* The bytes of a table of spellings (formats/spellings.h). CSV has the field `spelling` instead. */
#define ET_SPELLINGS_DATASET "earlytok_spellings"
/* The different texts of a column of tokens, which itself has their indices. */
#define ET_TEXTS_DATASET "texts"

/* The tool whose positions the scores have. */
#define ET_PROTOCOL_ATTRIBUTE "earlytok_protocol"
/* Where the scorer put a BOS. It writes this in every dump. */
#define ET_BOS_ATTRIBUTE "bos"
/* The file's zeros, and its runs of one token, were judged before it was written. */
#define ET_ZEROS_ATTRIBUTE "earlytok_zeros"
#define ET_PAD_ATTRIBUTE "earlytok_pad"

/* Gives the request each fact in a cell of ET_METADATA_COLUMN. */
int et_offer_metadata_cell(const et_request *request, et_span cell, et_error *error);

#endif
