/* The part of the public writer that knows what metadata means. The rest is in formats/write/hdf5.c. */
#include "base/text.h"
#include "formats/hdf5/library.h"
#include "formats/write/hdf5.h"
#include "scores/keys.h"

#include <string.h>

int et_writer_set(et_writer *writer, const char *key, const char *value, et_error *error)
{
    if (!key || !*key || !value || !strcmp(key, ET_FORMAT_ATTRIBUTE) || !strcmp(key, ET_UNFINISHED_ATTRIBUTE))
        return et_fail(error, "metadata needs a value, and a name that earlytok does not set itself");
    et_metadata known = {0};
    if (et_metadata_set(&known, key, value, error))
        return -1;
    et_attribute attribute = {.name = key, .text = value};
    bool takes_number = known.train_length || known.heads || known.window || known.stride;
    if (takes_number && et_parse_integer(value, strlen(value), &attribute.number))
        attribute.text = NULL;
    return et_writer_add_attribute(writer, &attribute, error);
}
