#include "scores/pile.h"

#include "base/vector.h"

#include <math.h>

enum {
    LEAST_EXPONENT = -24,
    /* The fit takes in as few octaves as give it these. */
    LEAST_FITTED_OCTAVES = 5,
    LEAST_FITTED_LOSSES = 32,
    MOST_ZEROS_ALONE = 3, /* with nothing in the lowest of those octaves */
    MOST_CHANCE_REPEATS = 5,
    FACTORS_TRIED = 64,
    ROUNDING_SAMPLE = 16 /* of small losses */
};

#define FLOAT32_PRECISION 0x1p-23 /* of a log-softmax */
#define COARSEST_PRECISION 0.125  /* nobody rounds losses further, so such a step is chance */
/* Above this, a log-softmax's own steps are lost in the rounding of its result. */
#define STEPPED_LOSS 0.25
#define PRINTING_ERROR 5.1e-5 /* of a binary value that was then written at four decimals */

/* The ways in which losses are rounded, coarsest first. */
static const struct rounding {
    double step; /* in the file's unit if it is decimal, and else that of a log-softmax, in nats */
    int bits;    /* of a binary format's significand */
} roundings[] = {{1, 0}, {1e-1, 0}, {1e-2, 0}, {0x1p-7, 8}, {1e-3, 0}, {0x1p-10, 11}, {1e-4, 0}, {1e-5, 0}};

static int octave_of(double size)
{
    return ET_MAX(ilogb(size) - LEAST_EXPONENT, 0);
}

/* Where the octaves end that are fitted, for a pile that starts at this precision. */
static int end_of_fit(const et_pile *pile, double precision)
{
    int end = 0;
    for (uint64_t count = 0; end < ET_PILE_OCTAVES && count < LEAST_FITTED_LOSSES; end++)
        count += pile->octaves[end];
    return ET_MAX(end, octave_of(precision) + LEAST_FITTED_OCTAVES);
}

double et_pile_limit(const et_pile *pile)
{
    /* A precision can lie just above the least loss, and so in the next octave. */
    double most_precision = fmin(2 * fmax(pile->least, FLOAT32_PRECISION), COARSEST_PRECISION);
    return ldexp(1, end_of_fit(pile, most_precision) + LEAST_EXPONENT);
}

static void note_least(et_pile *pile, double size, uint64_t count)
{
    if (!pile->least_count || size < pile->least) {
        pile->least = size;
        pile->least_count = 0;
    }
    pile->least_count += size == pile->least ? count : 0;
}

void et_pile_add(et_pile *pile, double size)
{
    pile->octaves[octave_of(size)]++;
    note_least(pile, size, 1);
}

static bool could_come_of(const struct rounding *rounding, double size)
{
    if (!rounding->bits)
        return fabs(remainder(size, rounding->step)) <= 2 * FLOAT32_PRECISION * size;
    double last_place = ldexp(2, ilogb(size) - rounding->bits);
    if (size > STEPPED_LOSS)
        return fabs(remainder(size, last_place)) <= PRINTING_ERROR;
    /* A log-softmax gives the logarithm of 1 and some whole steps. Losses that were only stored in its format
     * lie anywhere between those, and keep a far finer precision. */
    double nearest = log1p(round(expm1(size) / rounding->step) * rounding->step);
    return fabs(size - nearest) <= last_place + PRINTING_ERROR;
}

static void rule_out_roundings(et_pile *pile, double size)
{
    for (size_t i = 0; i < ET_LENGTH(roundings); i++)
        if (!(pile->ruled_out >> i & 1) && !could_come_of(&roundings[i], size))
            pile->ruled_out |= 1U << i;
}

void et_pile_note_rounding(et_pile *pile, const double *losses, size_t count, double unit)
{
    for (size_t cell = 0; cell < count && pile->sampled < ROUNDING_SAMPLE; cell++) {
        double size = fabs(losses[cell]) / unit;
        if (size == 0)
            continue;
        pile->sampled += size <= STEPPED_LOSS;
        rule_out_roundings(pile, size);
    }
}

void et_pile_merge(et_pile *whole, const et_pile *part)
{
    for (int octave = 0; octave < ET_PILE_OCTAVES; octave++)
        whole->octaves[octave] += part->octaves[octave];
    if (part->least_count)
        note_least(whole, part->least, part->least_count);
    whole->ruled_out |= part->ruled_out;
}

/* The step of the coarsest rounding that fits, or 0. */
static double step_of_digits(const et_pile *pile, double unit)
{
    for (size_t i = 0; i < ET_LENGTH(roundings); i++) {
        /* The least loss of a log-softmax is log(1 + step), which is a little under the step. */
        double step = 0.99 * roundings[i].step * (roundings[i].bits ? 1 : unit);
        if (!(pile->ruled_out >> i & 1) && step <= pile->least)
            return step <= COARSEST_PRECISION ? step : 0;
    }
    return 0;
}

/* Losses may have been rounded twice, or changed their unit since, so a least loss that recurs is the
 * precision. Where the digits show a step, a few repeats are chance. */
double et_pile_precision(const et_pile *pile, double unit)
{
    double step = step_of_digits(pile, unit);
    bool recurs = pile->least_count > (step > 0 ? MOST_CHANCE_REPEATS : 1);
    return fmax(recurs && pile->least <= COARSEST_PRECISION ? pile->least : step, FLOAT32_PRECISION);
}

uint64_t et_pile_count_below(const et_pile *pile, double size, double unit)
{
    int end = ET_MIN(octave_of(size), end_of_fit(pile, et_pile_precision(pile, unit)));
    uint64_t count = 0;
    for (int octave = 0; octave < end; octave++)
        count += pile->octaves[octave];
    return count;
}

/* How much less likely it is, in nats, to draw so many zeros at these odds than at their own. */
static double surprise_at(double zeros, double others, double odds)
{
    if (zeros <= odds * others)
        return 0;
    return zeros * log(zeros / (odds * others)) - (zeros + others) * log((1 + zeros / others) / (1 + odds));
}

/* A likelihood ratio: the best factor for the pile alone, against the best for it and the zeros. */
double et_pile_surprise(const et_pile *pile, uint64_t zeros, double allowance, double unit)
{
    double precision = et_pile_precision(pile, unit);
    int first = octave_of(precision), end = end_of_fit(pile, precision);
    while (end > first + LEAST_FITTED_OCTAVES && !pile->octaves[end - 1])
        end--;
    uint64_t bottom = 0;
    double losses = 0, depths = 0; /* in octaves below the fit's top one */
    for (int octave = 0; octave < end; octave++) {
        bottom += octave < first + LEAST_FITTED_OCTAVES ? pile->octaves[octave] : 0;
        losses += (double)pile->octaves[octave];
        depths += (double)pile->octaves[octave] * (end - 1 - ET_MAX(octave, first));
    }
    if (losses == 0 || (zeros > MOST_ZEROS_ALONE && !bottom))
        return INFINITY;
    double best_alone = -INFINITY, best_with_zeros = -INFINITY;
    for (int tried = 1; tried < FACTORS_TRIED; tried++) {
        double factor = (double)tried / FACTORS_TRIED, below = pow(factor, end - first);
        double fit = depths * log(factor) - losses * log((1 - below) / (1 - factor));
        best_alone = fmax(best_alone, fit);
        double odds = allowance * below / (1 - below);
        best_with_zeros = fmax(best_with_zeros, fit - surprise_at((double)zeros, losses, odds));
    }
    return best_alone - best_with_zeros;
}
