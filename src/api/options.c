#include "api/options.h"

#include "analysis/tokens/excerpts.h"
#include "base/error.h"
#include "base/number.h"
#include "base/span.h"
#include "base/system.h"
#include "base/text.h"
#include "base/vector.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Each thread holds a few batches, so the default stops where more would only cost memory. */
enum { MOST_THREADS = 256, MOST_DEFAULT_THREADS = 8 };

typedef struct option {
    char *name, *value;
} option;

struct et_options {
    ET_VECTOR(option) list;
    et_progress progress;
    void *user;
};

et_options *et_options_new(void)
{
    return calloc(1, sizeof(et_options));
}

void et_options_free(et_options *options)
{
    if (!options)
        return;
    for (size_t i = 0; i < options->list.count; i++) {
        free(options->list.at[i].name);
        free(options->list.at[i].value);
    }
    free(options->list.at);
    free(options);
}

int et_options_set(et_options *options, const char *name, const char *value, et_error *error)
{
    option added = {strdup(name), strdup(value ? value : "")};
    if (added.name && added.value && et_push(&options->list, added))
        return 0;
    free(added.name);
    free(added.value);
    return et_fail_memory(error);
}

void et_options_set_progress(et_options *options, et_progress progress, void *user)
{
    options->progress = progress;
    options->user = user;
}

const char *et_option_text(const et_options *options, const char *name)
{
    for (size_t i = options ? options->list.count : 0; i-- > 0;)
        if (strcmp(options->list.at[i].name, name) == 0)
            return options->list.at[i].value;
    return NULL;
}

static bool is_listed(const char *names, const char *name)
{
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (length == strlen(name) && strncmp(names, name, length) == 0)
            return true;
    }
    return false;
}

static bool is_allowed(const char *names, const char *name)
{
    return is_listed(names, name) || is_listed("threads confidence", name);
}

int et_option_either(const et_options *options, const char *name, const char *usual, const char *other,
                     bool *is_other, et_error *error)
{
    const char *text = et_option_text(options, name);
    *is_other = text && et_is_one_of(text, other);
    if (!text || *is_other || et_is_one_of(text, usual))
        return 0;
    return et_refuse_option(options, name, error, "give %s or %s", usual, other);
}

int et_option_integer(const et_options *options, const char *name, int64_t least, int64_t most,
                      int64_t *value, et_error *error)
{
    const char *text = et_option_text(options, name);
    int64_t parsed;
    if (!text)
        return 0;
    if (!et_parse_integer(text, strlen(text), &parsed) || parsed < least || parsed > most)
        return et_refuse_option(options, name, error, "give a whole number from %lld to %lld",
                                (long long)least, (long long)most);
    *value = parsed;
    return 0;
}

int et_option_length(const et_options *options, const char *name, int64_t *value, et_error *error)
{
    return et_option_integer(options, name, 1, ET_MOST_CONTEXT, value, error);
}

int et_option_number(const et_options *options, const char *name, double least, double most, double *value,
                     et_error *error)
{
    const char *text = et_option_text(options, name);
    if (!text)
        return 0;
    double parsed = 0;
    const char *rest = et_parse_number(text, text + strlen(text), '.', &parsed);
    if (rest && *rest == '%') {
        parsed /= 100;
        rest++;
    }
    if (!rest || *rest || !(parsed >= least && parsed <= most))
        return et_refuse_option(options, name, error, "give a number from %g to %g", least, most);
    *value = parsed;
    return 0;
}

static int read_confidence(const et_options *options, double *confidence, et_error *error)
{
    *confidence = 0.95;
    return et_option_number(options, "confidence", 0.5, 0.9999, confidence, error);
}

static int read_threads(const et_options *options, int64_t *threads, et_error *error)
{
    int64_t processors = (int64_t)et_usable_processors();
    *threads = ET_MIN(processors, MOST_DEFAULT_THREADS);
    return et_option_integer(options, "threads", 1, MOST_THREADS, threads, error);
}

int et_options_allow(const et_options *options, const char *names, et_error *error)
{
    for (size_t i = 0; options && i < options->list.count; i++)
        if (!is_allowed(names, options->list.at[i].name)) {
            et_fail(error, "--%s is not an option of this command", options->list.at[i].name);
            return et_remedy(error, "its options are: threads confidence %s", names);
        }
    double confidence;
    int64_t threads;
    return read_confidence(options, &confidence, error) || read_threads(options, &threads, error) ? -1 : 0;
}

double et_option_confidence(const et_options *options)
{
    double confidence;
    et_error unused;
    read_confidence(options, &confidence, &unused);
    return confidence;
}

et_scan_settings et_option_settings(const et_options *options)
{
    int64_t threads;
    et_error unused;
    read_threads(options, &threads, &unused);
    if (!options)
        return (et_scan_settings){.threads = (size_t)threads};
    return (et_scan_settings){
        .threads = (size_t)threads, .progress = options->progress, .progress_user = options->user};
}

static bool parse_edges(const char *text, et_bins *bins)
{
    for (int64_t previous = -1, edge; *text; previous = edge) {
        size_t length = strcspn(text, ", ");
        if (!et_parse_integer(text, length, &edge) || edge <= previous || edge >= ET_MOST_CONTEXT ||
            bins->edge_count == ET_MOST_EDGES)
            return false;
        if (edge)
            bins->edges[bins->edge_count++] = edge;
        text += length + strspn(text + length, ", ");
    }
    return bins->edge_count;
}

int et_option_bins(const et_options *options, et_bins *bins, et_error *error)
{
    const char *text = et_option_text(options, "bins");
    *bins = (et_bins){0};
    if (!text || strcasecmp(text, "log2") == 0)
        return 0;
    if (!parse_edges(text, bins))
        return et_refuse_option(options, "bins", error,
                                "give log2, a width such as 64, or up to %d rising edges such as 16,64,256",
                                ET_MOST_EDGES);
    if (!strpbrk(text, ", "))
        *bins = (et_bins){.width = bins->edges[0]};
    return 0;
}

int et_option_split(const et_options *options, et_split_options *split, et_error *error)
{
    *split = (et_split_options){.confidence = et_option_confidence(options)};
    if (et_option_length(options, "horizon", &split->horizon, error) ||
        et_option_bins(options, &split->bins, error))
        return -1;
    return et_option_unit(options, &split->unit, error);
}

int et_option_unit(const et_options *options, et_loss_unit *unit, et_error *error)
{
    bool is_per_byte;
    if (et_option_either(options, "per", "token", "byte", &is_per_byte, error))
        return et_remedy(error, "give token for nats a token, or byte for bits per byte");
    *unit = is_per_byte ? ET_BITS_PER_BYTE : ET_NATS_A_TOKEN;
    return 0;
}

int et_option_show(const et_options *options, size_t *count, et_error *error)
{
    int64_t given = 0;
    int status = et_option_integer(options, "show", 0, ET_MOST_EXCERPTS, &given, error);
    *count = (size_t)given;
    return status;
}
