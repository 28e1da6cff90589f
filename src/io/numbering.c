#include "io/numbering.h"

#include "base/text.h"
#include "base/vector.h"

#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"
#define SEPARATORS "-_=. "

enum { NONE_MISSING = -1 };

/* The number that stands at one place in every name. */
typedef struct column {
    int64_t *values; /* ascending */
    size_t count, distinct;
    bool is_rank; /* which starts at 0, where other numbers may start at 1 */
    bool is_node;
    int64_t total; /* the N of "2-of-N"; else 0 */
} column;

static int ascending(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static bool ends_in_word(const char *text, size_t length, const char *word)
{
    while (length && strchr(SEPARATORS, text[length - 1]))
        length--;
    return length >= strlen(word) && strncasecmp(text + length - strlen(word), word, strlen(word)) == 0;
}

static int64_t total_after(const char *text)
{
    text += strspn(text, SEPARATORS);
    if (strncmp(text, "of", 2) != 0)
        return 0;
    text += 2 + strspn(text + 2, SEPARATORS);
    int64_t total;
    return et_parse_integer(text, strspn(text, DIGITS), &total) ? total : 0;
}

/* The length of a UUID at the start of text, with or without dashes; else 0. */
static size_t uuid_length(const char *text)
{
    enum { UUID_DIGITS = 32 };
    size_t length = 0, digits = 0;
    for (; digits < UUID_DIGITS && text[length] && strchr(DIGITS "abcdef-", text[length]); length++)
        digits += text[length] != '-';
    bool is_plain = length == UUID_DIGITS,
         has_dashes = length == UUID_DIGITS + 4 && text[8] == '-' && text[13] == '-';
    return digits == UUID_DIGITS && (is_plain || has_dashes) ? length : 0;
}

/* Writers put a random id in a name, whose digits count nothing. */
static const char *past_uuid(const char *text)
{
    size_t gap = strspn(text, SEPARATORS), length = uuid_length(text + gap);
    return length ? text + gap + length : text;
}

/* Moves what is left of each name past its next number. False if they have none after the same text. */
static bool take_column(const char **rests, column *next)
{
    for (size_t i = 0; i < next->count; i++)
        rests[i] = past_uuid(rests[i]);
    const char *words = rests[0];
    size_t length = strcspn(words, DIGITS);
    for (size_t i = 0; i < next->count; i++) {
        if (strncmp(rests[i], words, length) != 0)
            return false;
        size_t digits = strspn(rests[i] + length, DIGITS);
        if (!et_parse_integer(rests[i] + length, digits, &next->values[i]))
            return false;
        rests[i] += length + digits;
    }
    next->is_rank = ends_in_word(words, length, "rank");
    next->is_node = ends_in_word(words, length, "node");
    next->total = total_after(rests[0]);
    qsort(next->values, next->count, sizeof *next->values, ascending);
    next->distinct = 1;
    for (size_t i = 1; i < next->count; i++)
        next->distinct += next->values[i] != next->values[i - 1];
    return true;
}

/* A number that all the names share says nothing, and numbers that are mostly gaps are offsets or job ids. */
static bool counts_shards(const column *numbers)
{
    bool varies = numbers->distinct > 1 || (numbers->count == 1 && numbers->is_rank);
    return numbers->total ||
           (varies && numbers->values[numbers->count - 1] <= 4 * (int64_t)numbers->distinct + 8);
}

static int64_t find_missing(const column *numbers)
{
    int64_t lowest = numbers->values[0], highest = numbers->values[numbers->count - 1];
    if (lowest > 1 || (lowest == 1 && numbers->is_rank && !numbers->total))
        return lowest - 1;
    for (size_t i = 1; i < numbers->count; i++)
        if (numbers->values[i] > numbers->values[i - 1] + 1)
            return numbers->values[i - 1] + 1;
    if (numbers->total <= (int64_t)numbers->distinct)
        return NONE_MISSING;
    return lowest == 1 && numbers->is_rank ? 0 : highest + 1;
}

/* Where each node numbers its own ranks, a rank that fewer nodes have than have the first. */
static int64_t find_short_rank(const column *ranks)
{
    size_t nodes = 1;
    while (nodes < ranks->count && ranks->values[nodes] == ranks->values[0])
        nodes++;
    for (size_t first = 0; first < ranks->count; first += nodes)
        if (first + nodes > ranks->count || ranks->values[first + nodes - 1] != ranks->values[first])
            return ranks->values[first];
    return NONE_MISSING;
}

static int64_t check_columns(const char **rests, column *numbers)
{
    int64_t doubtful = NONE_MISSING;
    bool has_nodes = false, is_complete = false;
    while (take_column(rests, numbers)) {
        has_nodes |= numbers->is_node;
        if (!counts_shards(numbers))
            continue;
        int64_t missing = find_missing(numbers);
        if (missing == NONE_MISSING && has_nodes && numbers->is_rank)
            missing = find_short_rank(numbers);
        if (missing != NONE_MISSING && (numbers->is_rank || numbers->total))
            return missing;
        is_complete |= missing == NONE_MISSING && numbers->distinct == numbers->count;
        doubtful = doubtful == NONE_MISSING ? missing : doubtful;
    }
    /* Beside a number that tells all the shards apart and has no gap, another is some count or setting. */
    return is_complete ? NONE_MISSING : doubtful;
}

int et_check_numbering(const char *const *names, size_t count, et_error *error)
{
    const char **rests = calloc(count, sizeof *rests);
    column numbers = {.values = calloc(count, sizeof *numbers.values), .count = count};
    bool has_memory = rests && numbers.values;
    int64_t missing =
        has_memory ? check_columns(memcpy(rests, names, count * sizeof *rests), &numbers) : NONE_MISSING;
    free((void *)rests);
    free(numbers.values);
    if (!has_memory)
        return et_fail_memory(error);
    if (missing == NONE_MISSING)
        return 0;
    et_fail(error, "shard %lld of the numbered set is missing", (long long)missing);
    return et_remedy(error,
                     "wait for that rank or score it again; to read a part on purpose, renumber the files");
}
