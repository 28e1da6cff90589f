#include "formats/arrays/npy_header.h"

#include "base/assert.h"
#include "base/text.h"

enum { MOST_DEPTH = 8, LEAST_HEAD_SIZE = 12 };

/* Each take_ function moves past what it names and any space after it, or returns false. */

static bool take_mark(const char **text, char mark)
{
    if (**text != mark)
        return false;
    *text += 1 + strspn(*text + 1, " ");
    return true;
}

static bool take_string(const char **text, et_span *string)
{
    char quote = **text;
    if (quote != '\'' && quote != '"')
        return false;
    const char *end = *text + 1;
    while (*end && *end != quote)
        end += *end == '\\' && end[1] ? 2 : 1;
    *string = (et_span){*text + 1, (size_t)(end - *text - 1)};
    *text = end;
    return take_mark(text, quote);
}

static bool take_size(const char **text, uint64_t *size)
{
    size_t digits = strspn(*text, "0123456789");
    int64_t number;
    if (!et_parse_integer(*text, digits, &number))
        return false;
    *size = (uint64_t)number;
    *text += digits;
    return true;
}

static bool take_shape(const char **text, et_npy_member *member)
{
    if (!take_mark(text, '('))
        return false;
    /* Python 2 wrote an L after a long integer. */
    for (member->rank = 0; !take_mark(text, ')'); *text += strspn(*text, "L, "))
        if (member->rank == ET_NPY_MOST_RANK || !take_size(text, &member->sizes[member->rank++]))
            return false;
    return true;
}

/* A byte order, a kind and a size, such as '<f4'. Python objects have no size. */
static bool take_plain_type(const char **text, et_npy_member *member)
{
    et_span type;
    if (!take_string(text, &type) || type.length < 2 || !strchr("<>|=", type.at[0]))
        return false;
    member->order = type.at[0];
    member->kind = type.at[1];
    member->item_size = sizeof(void *);
    if (member->kind == 'O')
        return true;
    if (!take_size(&(const char *){type.at + 2}, &member->item_size) || member->item_size > UINT32_MAX)
        return false;
    member->item_size *= member->kind == 'U' ? sizeof(uint32_t) : 1;
    return true;
}

/* A pass over the members of records, which keeps the one that is wanted. */
typedef struct walk {
    size_t count, wanted;
    uint64_t offset;
    bool has_objects;
    et_npy_member *found;
} walk;

/* A name, or a title and a name in brackets. */
static bool take_name(const char **text, et_span *name)
{
    if (!take_mark(text, '('))
        return take_string(text, name);
    return take_string(text, name) && take_mark(text, ',') && take_string(text, name) && take_mark(text, ')');
}

static bool take_members(const char **text, const char *folder, int depth, walk *records);

/* (name, type) or (name, type, shape), where the type may be a list of members itself. */
static bool take_member(const char **text, const char *folder, int depth, walk *records)
{
    et_span name;
    if (!take_mark(text, '(') || !take_name(text, &name) || !take_mark(text, ','))
        return false;
    et_npy_member member = {.offset = records->offset};
    et_format_into(member.name, sizeof member.name, "%s%s%.*s", folder, *folder ? "/" : "", (int)name.length,
                   name.at);
    if (**text == '[')
        return take_members(text, member.name, depth + 1, records) && take_mark(text, ')');
    if (!take_plain_type(text, &member) || (take_mark(text, ',') && !take_shape(text, &member)))
        return false;
    uint64_t size = member.item_size;
    for (int axis = 0; axis < member.rank; axis++)
        if (__builtin_mul_overflow(size, member.sizes[axis], &size) || size > UINT32_MAX)
            return false;
    records->offset += size;
    records->has_objects |= member.kind == 'O';
    bool is_padding = !name.length;
    if (!is_padding && records->count++ == records->wanted)
        *records->found = member;
    return take_mark(text, ')');
}

static bool take_members(const char **text, const char *folder, int depth, walk *records)
{
    if (depth == MOST_DEPTH || !take_mark(text, '['))
        return false;
    for (; !take_mark(text, ']'); take_mark(text, ','))
        if (!take_member(text, folder, depth, records))
            return false;
    return true;
}

/* Where the value of a key starts, or "". A member may have a key's name, but no colon follows that. */
static const char *find_value(const et_npy_header *header, const char *key)
{
    for (const char *text = header->text; (text = strstr(text, key));) {
        text += strlen(key);
        text += strspn(text, "'\" ");
        if (take_mark(&text, ':'))
            return text;
    }
    return "";
}

static bool parse_type(et_npy_header *header)
{
    const char *type = find_value(header, "descr");
    header->member_count = 0;
    if (*type != '[')
        return take_plain_type(&type, &header->items);
    walk records = {.wanted = SIZE_MAX};
    if (!take_members(&type, "", 0, &records))
        return false;
    /* One Python object in a record has the whole array pickled. */
    header->items =
        (et_npy_member){.order = '|', .kind = records.has_objects ? 'O' : 'V', .item_size = records.offset};
    header->member_count = records.has_objects ? 0 : records.count;
    return true;
}

bool et_npy_parse(et_npy_header *header, const char *head, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)head;
    size_t magic_size = strlen(ET_NPY_MAGIC);
    if (size < LEAST_HEAD_SIZE || memcmp(head, ET_NPY_MAGIC, magic_size) != 0)
        return false;
    uint8_t version = bytes[magic_size];
    size_t start = version == 1 ? 10 : 12;
    uint64_t length = 0;
    for (size_t i = start; i-- > magic_size + 2;)
        length = length << 8 | bytes[i];
    header->size = start + length;
    length = ET_MIN(length, size - start);
    memcpy(header->text, head + start, length);
    header->text[length] = '\0';

    const char *order = find_value(header, "fortran_order"), *shape = find_value(header, "shape");
    header->is_fortran = *order == 'T';
    if (version < 1 || version > 3 || (*order != 'T' && *order != 'F'))
        return false;
    return parse_type(header) && take_shape(&shape, &header->items);
}

void et_npy_find_member(const et_npy_header *header, size_t index, et_npy_member *member)
{
    ET_ASSERT(index < header->member_count);
    const char *type = find_value(header, "descr");
    take_members(&type, "", 0, &(walk){.wanted = index, .found = member});
}
