#include "scores/pile.h"

#include "base/vector.h"

#include <math.h>

enum {
    LEAST_EXPONENT = -24,
    /* The fit takes in as few octaves as give it these. */
    LEAST_FITTED_OCTAVES = 5,
    LEAST_FITTED_LOSSES = 32,
    MOST_ZEROS_ALONE = 3, /* with nothing in the lowest of those octaves */
    FACTORS_TRIED = 64,
    ROUNDING_SAMPLE = 32
};

#define FLOAT32_PRECISION 0x1p-23 /* of a log-softmax */
#define COARSEST_PRECISION 0.125  /* nobody rounds losses further, so such a step is chance */
/* The factor is only nearly steady, so real zeros may be this many times what it gives. */
#define ALLOWANCE 2.0
#define MOST_SURPRISE 4.6 /* nats: odds of 1 in 100 */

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

static bool could_come_of(const struct rounding *rounding, double value)
{
    int exponent;
    double steps = rounding->bits ? ldexp(frexp(value, &exponent), rounding->bits) : value / rounding->step;
    return fabs(steps - round(steps)) <= 2 * FLOAT32_PRECISION * fabs(steps);
}

void et_pile_note_rounding(et_pile *pile, const double *losses, size_t count, double unit)
{
    for (size_t cell = 0; cell < count && pile->sampled < ROUNDING_SAMPLE; cell++) {
        pile->sampled += losses[cell] != 0;
        for (size_t i = 0; i < ET_LENGTH(roundings); i++)
            if (!(pile->ruled_out >> i & 1) && !could_come_of(&roundings[i], losses[cell] / unit))
                pile->ruled_out |= 1U << i;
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

/* That is the coarsest rounding that fits. Losses may have been rounded twice, or changed their unit since,
 * so it is the least loss if that recurs. */
double et_pile_precision(const et_pile *pile, double unit)
{
    if (pile->least_count > 1 && pile->least <= COARSEST_PRECISION)
        return fmax(pile->least, FLOAT32_PRECISION);
    for (size_t i = 0; i < ET_LENGTH(roundings); i++) {
        /* The least loss of a log-softmax is log(1 + step), which is a little under the step. */
        double step = 0.99 * roundings[i].step * (roundings[i].bits ? 1 : unit);
        if (!(pile->ruled_out >> i & 1) && step <= pile->least)
            return step <= COARSEST_PRECISION ? step : FLOAT32_PRECISION;
    }
    return FLOAT32_PRECISION;
}

/* How much less likely it is, in nats, to draw so many zeros at these odds than at their own. */
static double surprise_at(double zeros, double others, double odds)
{
    if (zeros <= odds * others)
        return 0;
    return zeros * log(zeros / (odds * others)) - (zeros + others) * log((1 + zeros / others) / (1 + odds));
}

/* A likelihood-ratio test: some factor must fit both the pile and the zeros. */
bool et_pile_explains(const et_pile *pile, uint64_t zeros, double unit)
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
    if (zeros > MOST_ZEROS_ALONE && !bottom)
        return false;
    double best_alone = -INFINITY, best_with_zeros = -INFINITY;
    for (int tried = 1; losses > 0 && tried < FACTORS_TRIED; tried++) {
        double factor = (double)tried / FACTORS_TRIED, below = pow(factor, end - first);
        double fit = depths * log(factor) - losses * log((1 - below) / (1 - factor));
        best_alone = fmax(best_alone, fit);
        double odds = ALLOWANCE * below / (1 - below);
        best_with_zeros = fmax(best_with_zeros, fit - surprise_at((double)zeros, losses, odds));
    }
    return losses > 0 && best_alone - best_with_zeros <= MOST_SURPRISE;
}
