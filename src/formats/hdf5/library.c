#include "formats/hdf5/library.h"

#include "base/library_lock.h"
#include "base/text.h"
#include "base/vector.h"

#include <lzf.h>

enum { MOST_LZF_BYTES = 1 << 29 };

/* The program that hosts earlytok keeps its error printing. */
static H5E_auto2_t host_printer;
static void *host_printer_data;

/* h5py's filter. Its third parameter is the size of a chunk, which is too small for variable-length data. */
static size_t undo_lzf(unsigned flags, size_t parameter_count, const unsigned parameters[], size_t size,
                       size_t *capacity, void **bytes)
{
    if (!(flags & H5Z_FLAG_REVERSE) || size > UINT32_MAX)
        return 0;
    size_t room = ET_MAX(parameter_count > 2 ? parameters[2] : 0, size + 1);
    for (; room <= MOST_LZF_BYTES; room *= 2) {
        void *plain = H5allocate_memory(room, false);
        size_t plain_size = plain ? lzf_decompress(*bytes, (unsigned)size, plain, (unsigned)room) : 0;
        if (plain_size) {
            H5free_memory(*bytes);
            *bytes = plain;
            *capacity = room;
            return plain_size;
        }
        H5free_memory(plain);
    }
    return 0;
}

void et_hdf5_enter(void)
{
    et_lock_libraries(); /* HDF5's own lock is optional. */
    H5Eget_auto2(H5E_DEFAULT, &host_printer, &host_printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void et_hdf5_leave(void)
{
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, host_printer, host_printer_data);
    et_unlock_libraries();
}

bool et_hdf5_has_filter(H5Z_filter_t filter)
{
    static const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, ET_FILTER_LZF, 0, 1, "lzf", NULL, NULL, undo_lzf};
    unsigned abilities;
    if (filter == ET_FILTER_LZF)
        return H5Zget_filter_info(filter, &abilities) >= 0 || H5Zregister(&lzf) >= 0;
    return H5Zfilter_avail(filter) > 0;
}

typedef struct reason {
    char *text;
    size_t size;
} reason;

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *user)
{
    const reason *found = user;
    if (!depth && entry->desc)
        et_format_into(found->text, found->size, "%s", entry->desc);
    return 0;
}

const char *et_hdf5_reason(char *buffer, size_t size)
{
    et_format_into(buffer, size, "no reason given");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &(reason){buffer, size});
    return buffer;
}

void et_hdf5_release(hid_t id)
{
    if (id > 0)
        H5Idec_ref(id);
}
