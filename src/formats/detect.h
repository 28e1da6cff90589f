/* The table of formats, and telling from its content which one a file is in. */
#ifndef ET_FORMATS_DETECT_H
#define ET_FORMATS_DETECT_H

#include "formats/format.h"

extern const et_format et_memory_format, et_hdf5_format, et_npy_format, et_npz_format, et_llama_cpp_format,
    et_arrow_format, et_safetensors_format, et_json_format, et_fairseq_format, et_numbers_format,
    et_csv_format;

/* NULL, with the reason, if the file is of a kind that cannot serve. */
const et_format *et_find_format(const et_request *request, et_error *error);

#endif
