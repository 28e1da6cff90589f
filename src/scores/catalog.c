#include "scores/catalog.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>

void et_catalog_free(et_catalog *catalog)
{
    for (size_t i = 0; i < ET_MOST_DOMAINS && catalog->labels[i]; i++)
        free(catalog->labels[i]);
    et_index_free(&catalog->docs);
    et_index_free(&catalog->label_keys);
}

int et_number_domain(et_catalog *catalog, const et_batch *batch, uint32_t label, uint16_t *domain,
                     et_error *error)
{
    const et_label *name = &batch->labels.at[label];
    uint32_t number = et_index_add(&catalog->label_keys, name->key);
    if (number == ET_NO_INDEX)
        return et_fail_memory(error);
    if (number >= ET_MOST_DOMAINS) {
        et_fail(error, "there are more than the limit of %d groups", ET_MOST_DOMAINS);
        return et_remedy(error, "name a coarser column with group=COL, or leave it out with group=none");
    }
    *domain = (uint16_t)(number + 1);
    if (catalog->labels[number])
        return 0;
    char digits[24];
    et_format_into(digits, sizeof digits, "%lld", (long long)name->key);
    catalog->labels[number] = strdup(name->text == ET_NO_LABEL ? digits : batch->text.at + name->text);
    return catalog->labels[number] ? 0 : et_fail_memory(error);
}
