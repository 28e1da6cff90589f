#include "message.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

int refuse(et_error *error, const char *format, ...)
{
    *error = (et_error){.status = ET_ERROR_INPUT};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
    return -1;
}

int advise(et_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->remedy, sizeof error->remedy, format, arguments);
    va_end(arguments);
    return -1;
}

void print_error(const et_error *error)
{
    char line[sizeof *error + 16];
    fprintf(stderr, "earlytok: %s\n", et_error_message(error, line, sizeof line));
}

enum { LONGEST_WORD = 32 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[a_length][b_length];
}

void consider(suggestion *best, const char *name)
{
    size_t word_length = strlen(best->word), name_length = strlen(name);
    if (word_length > LONGEST_WORD || name_length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(best->word, word_length, name, name_length);
    bool is_prefix = word_length >= 3 && distance + word_length == name_length;
    bool is_near = is_prefix || distance <= (name_length + 1) / 3;
    if (is_near && (!best->name || distance < best->distance)) {
        best->name = name;
        best->distance = distance;
    }
}
