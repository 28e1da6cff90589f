#include "analysis/common/snippet.h"

#include "base/kernels.h"

#include <math.h>

enum { CELL_BYTES = 16, MOST_CELLS = ET_SNIPPET_BYTES / CELL_BYTES, TELLING_BYTES = 32 * CELL_BYTES };

/* Of the ends that chance would not share, the part that two runs do share. It is about 0.9 for GPT-2 and
 * Pythia on one text, and 0 on two. */
#define ALIKE_ENDS 0.4
#define CLEARLY_ALIKE_ENDS 0.6
#define UNLIKE_ENDS 0.2
/* A tokenizer of single bytes shares every end by chance, so there only the losses can tell. */
#define LEAST_UNLIKELY_ENDS 3
#define MANY_UNLIKELY_ENDS 64
/* Two and a half standard errors, on the least text that is telling. */
#define ALIKE_CORRELATION 0.45

void et_move_snippet(et_snippet *snippet, int64_t offset)
{
    for (size_t i = 0; i < snippet->count; i++)
        snippet->at[i].start += offset;
}

/* A snippet has one boundary more than it has tokens. */
static int64_t boundary_at(const et_snippet *snippet, size_t index)
{
    return index ? et_token_end(&snippet->at[index - 1]) : snippet->at[0].start;
}

static int64_t end_of(const et_snippet *snippet)
{
    return boundary_at(snippet, snippet->count);
}

/* The index of the first boundary past a byte, looking from index on. */
static size_t skip_to(const et_snippet *snippet, size_t index, int64_t byte)
{
    while (index <= snippet->count && boundary_at(snippet, index) <= byte)
        index++;
    return index;
}

/* Counts the ends that lie strictly inside both snippets, with b moved by offset. */
static et_resemblance compare_ends(const et_snippet *a, const et_snippet *b, int64_t offset)
{
    int64_t from = ET_MAX(a->at[0].start, b->at[0].start + offset);
    int64_t to = ET_MIN(end_of(a), end_of(b) + offset);
    if (to - from < 2)
        return (et_resemblance){0};
    double in_a = 0, in_b = 0, in_both = 0;
    for (size_t i = skip_to(a, 0, from), j = skip_to(b, 0, from - offset);;) {
        int64_t own = boundary_at(a, i), other = boundary_at(b, j) + offset, next = ET_MIN(own, other);
        if (next >= to)
            break;
        in_a += own == next;
        in_b += other == next;
        in_both += own == other;
        i = skip_to(a, i, next);
        j = skip_to(b, j, next - offset);
    }
    return (et_resemblance){.bytes = (double)(to - from),
                            .ends = fmin(in_a, in_b),
                            .shared_ends = in_both,
                            .chance_ends = in_a * in_b / (double)(to - from - 1)};
}

static double likeness_of_ends(const et_resemblance *seen)
{
    double unlikely = seen->ends - seen->chance_ends;
    return unlikely < LEAST_UNLIKELY_ENDS ? 0 : (seen->shared_ends - seen->chance_ends) / unlikely;
}

/* Spreads each token's loss over its bytes, into count cells that start at a byte, and centres them. */
static void fill_cells(const et_snippet *snippet, int64_t from, double *cells, size_t count)
{
    int64_t size = (int64_t)count * CELL_BYTES;
    et_fill(cells, 0, count);
    for (const et_placed_token *token = snippet->at; token < snippet->at + snippet->count; token++) {
        int64_t bytes = ET_MAX(token->bytes, 1U), start = token->start - from;
        double each = token->loss / (double)bytes;
        for (int64_t byte = ET_MAX(start, 0); byte < ET_MIN(start + bytes, size); byte++)
            cells[byte / CELL_BYTES] += each;
    }
    double mean = et_sum(cells, count) / (double)count;
    for (size_t i = 0; i < count; i++)
        cells[i] -= mean;
}

static bool has_varied_tokens(const et_snippet *snippet)
{
    for (size_t i = 1; i < snippet->count; i++)
        if (snippet->at[i].bytes != snippet->at[0].bytes)
            return true;
    return false;
}

et_resemblance et_compare_snippets(const et_snippet *a, const et_snippet *b)
{
    et_resemblance seen = compare_ends(a, b, 0);
    seen.has_varied_tokens = has_varied_tokens(a) || has_varied_tokens(b);
    size_t count = ET_MIN((size_t)seen.bytes / CELL_BYTES, (size_t)MOST_CELLS);
    if (!count)
        return seen;
    double cells[2][MOST_CELLS];
    int64_t from = ET_MAX(a->at[0].start, b->at[0].start);
    fill_cells(a, from, cells[0], count);
    fill_cells(b, from, cells[1], count);
    seen.squares[0] = et_dot(cells[0], cells[0], count);
    seen.squares[1] = et_dot(cells[1], cells[1], count);
    seen.products = et_dot(cells[0], cells[1], count);
    return seen;
}

void et_add_resemblance(et_resemblance *whole, const et_resemblance *part)
{
    whole->bytes += part->bytes;
    whole->ends += part->ends;
    whole->shared_ends += part->shared_ends;
    whole->chance_ends += part->chance_ends;
    et_add_into(whole->squares, part->squares, 2);
    whole->products += part->products;
    whole->has_varied_tokens |= part->has_varied_tokens;
}

bool et_shows_one_text(const et_resemblance *seen)
{
    return likeness_of_ends(seen) > ALIKE_ENDS ||
           seen->products > ALIKE_CORRELATION * sqrt(seen->squares[0] * seen->squares[1]);
}

bool et_shows_two_texts(const et_resemblance *seen)
{
    bool has_unlike_ends =
        seen->ends - seen->chance_ends >= MANY_UNLIKELY_ENDS && likeness_of_ends(seen) < UNLIKE_ENDS;
    return has_unlike_ends && !et_shows_one_text(seen);
}

bool et_is_telling(const et_resemblance *seen)
{
    return seen->bytes >= TELLING_BYTES;
}

static double likeness_at(const et_snippet *a, const et_snippet *b, int64_t offset)
{
    et_resemblance seen = compare_ends(a, b, offset);
    return likeness_of_ends(&seen);
}

int64_t et_find_offset(const et_snippet *a, const et_snippet *b, int64_t guess)
{
    et_resemblance guessed = compare_ends(a, b, guess);
    if (guessed.shared_ends == guessed.ends || likeness_of_ends(&guessed) > CLEARLY_ALIKE_ENDS)
        return guess;
    if (likeness_at(a, b, 0) > CLEARLY_ALIKE_ENDS)
        return 0;
    int64_t best = guess;
    double most = CLEARLY_ALIKE_ENDS;
    for (int64_t offset = -ET_MOST_OFFSET; offset <= ET_MOST_OFFSET; offset++) {
        double likeness = likeness_at(a, b, offset);
        if (likeness > most) {
            most = likeness;
            best = offset;
        }
    }
    return best;
}

static bool has_boundary(const et_snippet *snippet, int64_t byte)
{
    size_t past = skip_to(snippet, 0, byte);
    return past && boundary_at(snippet, past - 1) == byte;
}

static bool is_shared_boundary(const et_snippet *snippets, size_t count, int64_t byte)
{
    for (size_t i = 1; i < count; i++)
        if (!has_boundary(&snippets[i], byte))
            return false;
    return true;
}

int64_t et_first_shared_boundary(const et_snippet *snippets, size_t count)
{
    for (size_t i = 0; i <= snippets->count; i++)
        if (is_shared_boundary(snippets, count, boundary_at(snippets, i)))
            return boundary_at(snippets, i);
    return ET_NO_BOUNDARY;
}

int64_t et_last_shared_boundary(const et_snippet *snippets, size_t count)
{
    for (size_t i = snippets->count + 1; i-- > 0;)
        if (is_shared_boundary(snippets, count, boundary_at(snippets, i)))
            return boundary_at(snippets, i);
    return ET_NO_BOUNDARY;
}

int64_t et_pos_after(const et_snippet *snippet, int64_t boundary)
{
    if (boundary == snippet->at[0].start)
        return snippet->at[0].pos;
    size_t tokens_before = skip_to(snippet, 0, boundary) - 1;
    return (int64_t)snippet->at[tokens_before - 1].pos + 1;
}
