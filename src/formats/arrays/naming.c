#include "formats/arrays/naming.h"

#include "base/text.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#define DIGITS "0123456789"

/* Paths */

static const char *leaf_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* With its closing slash. */
static size_t folder_length(const char *path)
{
    return (size_t)(leaf_of(path) - path);
}

/* Where the name of the folder that holds the array starts. */
static size_t parent_start(const char *path)
{
    size_t start = folder_length(path);
    for (start -= start > 0; start && path[start - 1] != '/';)
        start--;
    return start;
}

/* The folder of one path, with the leaf of another. */
static const char *join(const char *folder_from, const char *leaf_from, char path[PATH_MAX])
{
    et_format_into(path, PATH_MAX, "%.*s%s", (int)folder_length(folder_from), folder_from,
                   leaf_of(leaf_from));
    return path;
}

/* Whether the starts of two paths differ in nothing but their numbers. */
static bool are_alike(const char *a, size_t a_length, const char *b, size_t b_length)
{
    for (size_t i = 0, k = 0;; i++, k++) {
        i += strspn(a + i, DIGITS);
        k += strspn(b + k, DIGITS);
        if (i >= a_length || k >= b_length || a[i] != b[k])
            return i >= a_length && k >= b_length;
    }
}

/* Columns */

/* The request's path that leads to the array, or NULL. In such a path, * stands for a section's name. */
static const char *asked_path(const et_naming *naming, const et_listed *entry)
{
    for (size_t slot = 0; slot < ET_SLOTS; slot++) {
        const char *given = naming->listing->request->paths[slot], *path = given + (*given == '/');
        if (!*given)
            continue;
        if (strchr(path, '*') ? !fnmatch(path, entry->path, FNM_PATHNAME) : !strcmp(path, entry->path))
            return given;
    }
    return NULL;
}

bool et_is_asked_for(const et_naming *naming, const et_listed *entry)
{
    return asked_path(naming, entry);
}

const char *et_column_name(const et_naming *naming, const et_listed *entry, char buffer[ET_NAME_SIZE])
{
    const char *asked = asked_path(naming, entry);
    if (asked)
        return asked;
    if (naming->form != ET_COLUMN_THEN_SECTION)
        return leaf_of(entry->path);
    size_t start = parent_start(entry->path), end = folder_length(entry->path);
    et_format_into(buffer, ET_NAME_SIZE, "%.*s", end ? (int)(end - start - 1) : 0, entry->path + start);
    return buffer;
}

static et_name_kind classify(const et_naming *naming, const char *name)
{
    const et_request *request = naming->listing->request;
    return request->classify(request->self, name);
}

static bool are_in_one_section(const et_naming *naming, const char *a, const char *b)
{
    size_t start = parent_start(a), length = folder_length(a);
    if (naming->form == ET_COLUMN_THEN_SECTION)
        return folder_length(b) && !strcmp(leaf_of(a), leaf_of(b)) && start == parent_start(b) &&
               !strncmp(a, b, start);
    return length == folder_length(b) && !strncmp(a, b, length);
}

/* A column may lie in a folder above the lead, and be shared with other leads. */
static bool is_inherited(const et_naming *naming, const char *lead, const char *path)
{
    size_t length = folder_length(path);
    if (length >= folder_length(lead) || strncmp(path, lead, length) != 0)
        return false;
    char nearer[PATH_MAX];
    return !et_listing_find(naming->listing, join(lead, path, nearer)) &&
           classify(naming, leaf_of(path)) != ET_NAME_LEADS;
}

bool et_is_column(const et_naming *naming, const et_listed *entry)
{
    if (!naming->leads.count)
        return !entry->is_scalar;
    const char *lead = naming->leads.at[0]->path;
    if (entry == naming->leads.at[0])
        return true;
    if (!naming->has_one_section)
        return naming->form != ET_SECTION_ALONE && are_in_one_section(naming, lead, entry->path);
    return asked_path(naming, entry) || are_in_one_section(naming, lead, entry->path) ||
           is_inherited(naming, lead, entry->path);
}

/* Sections */

static const char *asked_lead(const et_naming *naming)
{
    return naming->listing->request->paths[ET_LEAD];
}

/* One of a numbered series belongs to it even if it holds integers or cannot be read. */
static bool is_in_series_of_floats(const et_listing *listing, const char *path)
{
    for (size_t i = 0; i < ET_MIN(listing->entries.count, ET_MOST_PROBED); i++) {
        const et_listed *other = &listing->entries.at[i];
        if (other->is_float && are_alike(path, strlen(path), other->path, strlen(other->path)))
            return true;
    }
    return false;
}

/* Where no name says so, an array leads by holding floats. Returns 1, 0 or -1. */
static int leads_by_type(const et_naming *naming, size_t index, et_error *error)
{
    const et_listing *listing = naming->listing;
    et_listed *entry = &listing->entries.at[index];
    if (listing->entries.count == 1)
        return 1;
    if (classify(naming, leaf_of(entry->path)) != ET_NAME_UNKNOWN)
        return 0;
    if (is_in_series_of_floats(listing, entry->path))
        return 1;
    if (index < ET_MOST_PROBED)
        return 0;
    return et_listing_probe(listing, entry, error) ? -1 : entry->is_float || entry->fault;
}

static int collect_leads(et_naming *naming, et_path_form form, et_error *error)
{
    naming->form = form;
    for (size_t i = 0; i < naming->listing->entries.count; i++) {
        const et_listed *entry = &naming->listing->entries.at[i];
        char buffer[ET_NAME_SIZE];
        int leads = form == ET_SECTION_ALONE
                        ? leads_by_type(naming, i, error)
                        : classify(naming, et_column_name(naming, entry, buffer)) == ET_NAME_LEADS;
        if (leads < 0)
            return -1;
        if (leads && !entry->is_scalar && !et_push(&naming->leads, entry))
            return et_fail_memory(error);
    }
    return 0;
}

static int find_leads(et_naming *naming, et_error *error)
{
    const char *asked = asked_lead(naming);
    const et_listed *exact = *asked ? et_listing_find(naming->listing, asked) : NULL;
    if (exact)
        return et_push(&naming->leads, exact) ? 0 : et_fail_memory(error);
    et_path_form first = strchr(leaf_of(asked), '*') ? ET_COLUMN_THEN_SECTION : ET_SECTION_THEN_COLUMN;
    et_path_form last = *asked ? ET_COLUMN_THEN_SECTION : ET_SECTION_ALONE;
    for (et_path_form form = first; !naming->leads.count && form <= last; form++)
        if (collect_leads(naming, form, error))
            return -1;
    return 0;
}

et_span et_section_name(const et_naming *naming, size_t section)
{
    const char *path = naming->leads.at[section]->path, *start = path, *end = path + strlen(path);
    if (naming->form == ET_SECTION_THEN_COLUMN && folder_length(path))
        end = leaf_of(path) - 1;
    /* The folders that all sections lie in are left out. */
    const char *first = naming->leads.at[0]->path, *last = naming->leads.at[naming->leads.count - 1]->path;
    for (size_t i = 0; path + i < end && first[i] && first[i] == last[i]; i++)
        if (path[i] == '/')
            start = path + i + 1;
    return (et_span){start, (size_t)(end - start)};
}

static int refuse_gap(const char *present, const char *missing, et_error *error)
{
    et_fail(error, "there is '%s' but no '%s', so the file is incomplete", present, missing);
    return et_remedy(error, "write the same arrays for every document");
}

const et_listed *et_find_in_section(const et_naming *naming, size_t section, const et_listed *first,
                                    et_error *error)
{
    if (!section)
        return first;
    const char *lead = naming->leads.at[section]->path;
    char path[PATH_MAX];
    if (naming->form == ET_SECTION_THEN_COLUMN)
        join(lead, first->path, path);
    else
        join(first->path, lead, path);
    const et_listed *found = et_listing_find(naming->listing, path);
    if (!found)
        refuse_gap(first->path, path, error);
    return found;
}

/* A writer that dies can leave a section with everything but its lead. */
static int check_for_gaps(const et_naming *naming, et_error *error)
{
    const char *first = naming->leads.at[0]->path;
    if (naming->form != ET_SECTION_THEN_COLUMN || strchr(asked_lead(naming), '/'))
        return 0;
    for (size_t i = 0; i < naming->listing->entries.count; i++) {
        const char *other = naming->listing->entries.at[i].path;
        char lead[PATH_MAX];
        if (are_alike(other, folder_length(other), first, folder_length(first)) &&
            !et_listing_find(naming->listing, join(other, first, lead)))
            return refuse_gap(other, lead, error);
    }
    return 0;
}

static int judge_sections(et_naming *naming, et_error *error)
{
    size_t count = naming->leads.count;
    et_span *names = calloc(count, sizeof *names);
    if (!names)
        return et_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        names[i] = et_section_name(naming, i);
    et_sections sections = {names, count, naming->leads.at[0]->path,
                            count > 1 ? naming->leads.at[1]->path : NULL,
                            .leads_by_type = naming->form == ET_SECTION_ALONE};
    const et_request *request = naming->listing->request;
    int status = request->judge_sections(request->self, &sections, &naming->kind, error);
    free(names);
    return status ? -1 : check_for_gaps(naming, error);
}

/* Arrays that lead only by their type are judged before anything asks what they hold. */
static int check_unnamed_leads(et_naming *naming, et_error *error)
{
    const et_listing *listing = naming->listing;
    if (naming->leads.count && listing->entries.count > 1)
        return judge_sections(naming, error);
    for (size_t i = 0; i < listing->entries.count; i++)
        if (listing->entries.at[i].fault) {
            *error = *listing->entries.at[i].fault;
            return -1;
        }
    return naming->leads.count ? judge_sections(naming, error) : 0;
}

int et_naming_open(et_naming *naming, const et_listing *listing, et_error *error)
{
    *naming = (et_naming){.listing = listing, .has_one_section = true};
    if (find_leads(naming, error))
        return -1;
    for (size_t i = 1; i < naming->leads.count; i++)
        naming->has_one_section &=
            naming->form != ET_SECTION_ALONE &&
            are_in_one_section(naming, naming->leads.at[0]->path, naming->leads.at[i]->path);
    return naming->form == ET_SECTION_ALONE ? check_unnamed_leads(naming, error) : 0;
}

int et_naming_settle(et_naming *naming, const et_listed *chosen, et_error *error)
{
    char buffer[ET_NAME_SIZE], other[ET_NAME_SIZE];
    const char *name = et_column_name(naming, chosen, buffer);
    size_t kept = 0;
    for (size_t i = 0; i < naming->leads.count; i++)
        if (naming->form == ET_SECTION_ALONE ||
            !strcmp(name, et_column_name(naming, naming->leads.at[i], other)))
            naming->leads.at[kept++] = naming->leads.at[i];
    naming->leads.count = kept;
    if (!kept && !et_push(&naming->leads, chosen))
        return et_fail_memory(error);
    return judge_sections(naming, error);
}
