#include "formats/arrays/contents.h"

#include "base/text.h"

#include <stdlib.h>

/* The first section's arrays as candidates. One more may follow them: the names of the sections. */
typedef struct columns {
    size_t count;
    et_candidate candidates[ET_MOST_PROBED + 1];
    const et_listed *entries[ET_MOST_PROBED + 1];
    char names[ET_MOST_PROBED][ET_NAME_SIZE];
} columns;

static const char *shape_of(et_dimensions array, char *text, size_t size)
{
    unsigned long long rows = array.rows, width = array.width;
    if (array.is_ragged)
        et_format_into(text, size, "[%llu, ragged]", rows);
    else
        et_format_into(text, size, array.rank == 2 ? "[%llu, %llu]" : "[%llu]", rows, width);
    return text;
}

static int add_candidate(const et_contents *contents, et_listed *entry, columns *offered, et_error *error)
{
    const et_naming *naming = &contents->naming;
    const et_request *request = contents->listing.request;
    const char *name = et_column_name(naming, entry, offered->names[offered->count]);
    if (!naming->leads.count && !et_is_asked_for(naming, entry))
        name = entry->path;
    bool is_lead = naming->leads.count && entry == naming->leads.at[0];
    /* Among a great many arrays, the room is kept for those that can matter. */
    bool can_matter = is_lead || et_is_asked_for(naming, entry) || request->classify(request->self, name);
    if (!can_matter && offered->count >= ET_MOST_PROBED / 2)
        return 0;
    if (et_listing_probe(&contents->listing, entry, error))
        return -1;
    et_dimensions array = entry->dimensions;
    et_candidate *candidate = &offered->candidates[offered->count];
    *candidate = (et_candidate){.name = name,
                                .path = entry->path,
                                .type = entry->type,
                                .is_sole = is_lead && naming->form == ET_SECTION_ALONE,
                                .flat_size = array.rank == 1 && !array.is_ragged ? array.rows : 0,
                                .extents = entry->is_scalar ? ET_PER_FILE : 0,
                                .nearness = 1, /* more than the sections' names have */
                                .fault = entry->fault};
    shape_of(array, candidate->shape, sizeof candidate->shape);
    offered->entries[offered->count++] = entry;
    return 0;
}

static int list_candidates(const et_contents *contents, columns *offered, et_error *error)
{
    offered->count = 0;
    for (size_t i = 0; i < contents->listing.entries.count && offered->count < ET_MOST_PROBED; i++) {
        et_listed *entry = &contents->listing.entries.at[i];
        if (et_is_column(&contents->naming, entry) && add_candidate(contents, entry, offered, error))
            return -1;
    }
    return 0;
}

static bool has_16_bit_integers(const et_dataset *dataset)
{
    return dataset->type == ET_UINT16 || dataset->type == ET_INT16;
}

static int check_lead(et_dataset *lead, et_error *error)
{
    if (has_16_bit_integers(lead))
        return et_dataset_take_as_bfloat16(lead, error);
    if (lead->type != ET_STRING && lead->rank)
        return 0;
    et_fail(error, "'%s' holds %s, not a score for each token", lead->name,
            lead->rank ? "text" : "a single value");
    return et_remedy(error, "save the per-token scores as floats, and name them with nll= or logprob=");
}

static int describe_in_section(const et_contents *contents, size_t index, const et_listed *first,
                               et_dataset *dataset, et_error *error)
{
    const et_listed *entry = et_find_in_section(&contents->naming, index, first, error);
    return entry ? et_listing_describe(&contents->listing, entry, dataset, error) : -1;
}

static int open_lead(const et_contents *contents, size_t index, et_section *section, et_error *error)
{
    const et_naming *naming = &contents->naming;
    et_dataset *lead = &section->data[ET_LEAD];
    section->name = et_section_name(naming, index);
    section->extents[ET_LEAD] = ET_PER_CELL;
    if (et_listing_describe(&contents->listing, naming->leads.at[index], lead, error))
        return -1;
    if (check_lead(lead, error) || et_dataset_start(lead, error))
        return -1;
    bool is_flat = lead->width == 1 && !lead->is_ragged;
    if (is_flat && contents->lengths &&
        describe_in_section(contents, index, contents->lengths, &section->lengths, error))
        return -1;
    if (et_section_divide(section, &contents->lead, naming->kind != ET_SECTIONS_JOIN, error))
        return -1;
    if (!index || section->structure == contents->structure)
        return 0;
    et_fail(error, "'%s' is not laid out like '%s'", lead->name, naming->leads.at[0]->path);
    return et_remedy(error, "give every document's scores the same number of dimensions");
}

static int find_slot(const et_contents *contents, size_t index, size_t slot, et_section *section,
                     et_error *error)
{
    const et_slot *wanted = &contents->choice.slots[slot];
    et_dataset *dataset = &section->data[slot];
    if (describe_in_section(contents, index, contents->arrays[slot], dataset, error))
        return -1;
    unsigned extents = et_section_fit(section, et_dimensions_of(dataset)) & wanted->extents;
    if (!extents) {
        char shape[sizeof((et_candidate *)NULL)->shape];
        et_fail(error, "'%s' has the shape %s, which does not fit '%s'", dataset->name,
                shape_of(et_dimensions_of(dataset), shape, sizeof shape), section->data[ET_LEAD].name);
        return et_remedy(error, "write the same arrays for every document");
    }
    section->extents[slot] = extents & -extents;
    return 0;
}

/* A section may lack an optional array, but one that it has must be sound. */
static int open_slot(const et_contents *contents, size_t index, size_t slot, et_section *section,
                     et_error *error)
{
    const et_slot *wanted = &contents->choice.slots[slot];
    if (find_slot(contents, index, slot, section, error))
        return wanted->is_optional && error->status == ET_ERROR_INPUT ? 0 : -1;
    et_dataset *dataset = &section->data[slot];
    if (wanted->use == ET_USE_AS_REAL && has_16_bit_integers(dataset) && dataset->request->takes_bfloat16)
        dataset->type = ET_BFLOAT16;
    dataset->may_have_holes = true;
    return et_dataset_start(dataset, error);
}

static int open_rest(const et_contents *contents, size_t index, et_section *section, et_error *error)
{
    section->data[ET_LEAD].may_have_holes = contents->choice.hides_cells;
    for (size_t slot = ET_LEAD + 1; slot < ET_SLOTS; slot++)
        if (contents->arrays[slot] && open_slot(contents, index, slot, section, error))
            return -1;
    return 0;
}

int et_contents_open_section(const et_contents *contents, size_t index, et_section *section, et_error *error)
{
    return open_lead(contents, index, section, error) ? -1 : open_rest(contents, index, section, error);
}

static int find_widest(const et_contents *contents, uint64_t *width, et_error *error)
{
    for (size_t index = 1; index < contents->naming.leads.count; index++) {
        et_section section = {0};
        int status = open_lead(contents, index, &section, error);
        *width = ET_MAX(*width, section.width);
        et_section_close(&section);
        if (status)
            return -1;
    }
    return 0;
}

static int offer_lead(et_contents *contents, const columns *offered, et_offer *offer, et_section *first,
                      et_error *error)
{
    const et_request *request = contents->listing.request;
    et_lead *lead = &contents->lead;
    if (request->choose_lead(request->self, offer, (et_candidates){offered->candidates, offered->count}, lead,
                             error))
        return -1;
    contents->lengths = lead->lengths == ET_NO_COLUMN ? NULL : offered->entries[lead->lengths];
    if (et_naming_settle(&contents->naming, offered->entries[lead->column], error) ||
        open_lead(contents, 0, first, error))
        return -1;
    contents->structure = offer->structure = first->structure;
    offer->has_sections = contents->naming.kind != ET_SECTIONS_JOIN;
    offer->is_divided = first->is_divided;
    if (first->structure != ET_STRUCTURE_MATRIX && !lead->needs_rows)
        return 0;
    offer->width = first->width;
    return find_widest(contents, &offer->width, error);
}

static int offer_rest(et_contents *contents, columns *offered, et_offer *offer, et_section *first,
                      et_error *error)
{
    for (size_t i = 0; i < offered->count; i++)
        if (!offered->entries[i]->fault)
            offered->candidates[i].extents = et_section_fit(first, offered->entries[i]->dimensions);
    if (contents->naming.kind == ET_SECTIONS_NAMED) {
        offered->entries[offered->count] = NULL;
        offered->candidates[offered->count++] = (et_candidate){.name = "",
                                                               .path = "the arrays' paths",
                                                               .type = ET_STRING,
                                                               .is_key = true,
                                                               .extents = ET_PER_FILE};
    }
    const et_request *request = contents->listing.request;
    if (request->choose_rest(request->self, offer, (et_candidates){offered->candidates, offered->count},
                             &contents->choice, error))
        return -1;
    for (size_t slot = 0; slot < ET_SLOTS; slot++) {
        int column = contents->choice.slots[slot].column;
        contents->arrays[slot] = column == ET_NO_COLUMN ? NULL : offered->entries[column];
    }
    if (open_rest(contents, 0, first, error))
        return -1;
    for (size_t slot = 0; slot < ET_SLOTS; slot++)
        et_dataset_add_costs(&first->data[slot], offer);
    return 0;
}

int et_contents_open(et_contents *contents, const et_container *container, const et_request *request,
                     et_offer *offer, et_section *first, et_error *error)
{
    if (et_listing_open(&contents->listing, container, request, error) ||
        et_naming_open(&contents->naming, &contents->listing, error))
        return -1;
    columns *offered = malloc(sizeof *offered);
    if (!offered)
        return et_fail_memory(error);
    int status = list_candidates(contents, offered, error);
    if (!status)
        status = offer_lead(contents, offered, offer, first, error);
    if (!status)
        status = offer_rest(contents, offered, offer, first, error);
    free(offered);
    if (container->settle)
        container->settle(contents->listing.state);
    return status;
}

void et_contents_close(et_contents *contents)
{
    free(contents->naming.leads.at);
    et_listing_close(&contents->listing);
}
