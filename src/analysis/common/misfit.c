#include "analysis/common/misfit.h"

#include "base/text.h"
#include "scan/scan.h"

#include <math.h>

enum { FARTHEST_MOVE = 4 };

static et_next_step end_probe(void *self, et_error *error)
{
    (void)self, (void)error;
    return ET_SEEN_ENOUGH;
}

static const et_accumulator_type probe_type = {.size = sizeof(et_agreeing),
                                               .partial_size = sizeof(et_agreement),
                                               .required_runs = 2,
                                               .guesses = true,
                                               .plan = et_plan_agreement,
                                               .add = et_add_agreement,
                                               .merge = et_merge_agreement,
                                               .finish = end_probe};

/* A probe is a scan that tries one remedy. A failure only rules that remedy out, so errors are dropped. */
static et_scan *open_probe(const et_agreeing *pair, et_dump *const dumps[2])
{
    et_scan_settings settings = *et_scan_settings_of(pair->base.scan);
    settings.is_only_surveyed = true;
    et_error unused;
    return et_scan_open(dumps, 2, settings, &unused);
}

/* The agreement of the scan's two dumps with the second at that shift, or NULL if they do not agree. */
static const et_agreement *probe(et_scan *scan, int64_t shift, bool by_tokens)
{
    et_error unused;
    et_scan_set_shift(scan, 1, shift);
    et_agreeing *trial = et_scan_add(scan, &probe_type, et_every_dump(scan), &unused);
    if (!trial)
        return NULL;
    if (by_tokens)
        et_agree_by_tokens(trial);
    if (et_scan_await(&trial->base, &unused) || et_judge_agreement(trial) != ET_TEXTS_AGREE)
        return NULL;
    return &trial->agreement;
}

/* 0, 1, -1, 2, -2... */
static int64_t next_move(int64_t move)
{
    return move > 0 ? -move : 1 - move;
}

int64_t et_find_move(const et_agreeing *pair)
{
    const et_run *runs = pair->base.runs;
    et_scan *scan = open_probe(pair, (et_dump *[]){runs[0].dump, runs[1].dump});
    if (!scan)
        return 0;
    et_scan_set_shift(scan, 0, runs[0].shift);
    int64_t move = 1;
    while (move <= FARTHEST_MOVE && !probe(scan, runs[1].shift + move, et_agrees_by_tokens(pair)))
        move = next_move(move);
    et_scan_close(scan);
    return move <= FARTHEST_MOVE ? move : 0;
}

/* A copy of the dump under a preset, and the keys that say so. NULL if the preset cannot apply. A tool's
 * window is one more than the largest context, and a flat dump's window= may be either. */
static et_dump *under_preset(const et_dump *dump, et_preset preset, bool gave_largest, char *keys,
                             size_t size)
{
    bool is_matrix = dump->info.layout == ET_LAYOUT_WINDOW;
    int64_t window = is_matrix ? dump->info.most_context + 1 : dump->metadata.window + gave_largest;
    char text[24];
    et_format_into(text, sizeof text, "%lld", (long long)window);
    *keys = '\0';
    if (preset)
        et_format_into(keys, size, ",protocol=%s,window=%s", et_preset_names[preset], text);
    bool is_bare = !dump->preset && !dump->info.has[ET_FIELD_START] && !dump->info.has[ET_FIELD_POS] &&
                   (is_matrix || !dump->info.gives_context);
    et_error unused;
    et_dump *copy = !preset || is_bare ? et_dump_copy(dump, &unused) : NULL;
    if (copy && preset &&
        (et_dump_set(copy, "protocol", et_preset_names[preset], &unused) ||
         et_dump_set(copy, "window", text, &unused))) {
        et_dump_close(copy);
        return NULL;
    }
    return copy;
}

/* From 0 for not at all, to 1. Two tools may differ by a first token, so a move of one is allowed them. */
static double quality_of_agreement(const et_agreeing *pair, et_dump *const dumps[2], bool are_two_tools)
{
    et_scan *scan = open_probe(pair, dumps);
    if (!scan)
        return 0;
    const et_agreement *found = NULL;
    int64_t shift = et_scan_shift(scan, 1), farthest = are_two_tools;
    for (int64_t move = 0; move <= farthest && !found; move = next_move(move))
        found = probe(scan, shift + move, true);
    /* Where tokens match there is no correlation, and fmin gives 1. */
    double quality = found ? fmin(1, et_loss_correlation(found)) : 0;
    et_scan_close(scan);
    return quality;
}

static double try_presets(const et_agreeing *pair, const et_preset presets[2], bool gave_largest,
                          et_remedied_pair *dumps)
{
    const et_dump *given[2] = {pair->base.runs[0].dump, pair->base.runs[1].dump};
    char keys[2][64];
    et_dump *copies[2];
    for (size_t i = 0; i < 2; i++)
        copies[i] = under_preset(given[i], presets[i], gave_largest, keys[i], sizeof keys[i]);
    double quality =
        copies[0] && copies[1] ? quality_of_agreement(pair, copies, presets[0] != presets[1]) : 0;
    et_format_into(dumps->text, sizeof dumps->text, "%s%s%s %s%s%s", given[0]->path, given[0]->given_keys,
                   keys[0], given[1]->path, given[1]->given_keys, keys[1]);
    et_dump_close(copies[0]);
    et_dump_close(copies[1]);
    return quality;
}

/* A window that is one token off drifts slowly enough to pass, so every choice is tried. */
bool et_find_presets(const et_agreeing *pair, et_remedied_pair *dumps)
{
    static const et_preset tries[][2] = {
        {ET_PRESET_HF, ET_PRESET_HF},          {ET_PRESET_HF, ET_PRESET_NONE},
        {ET_PRESET_NONE, ET_PRESET_HF},        {ET_PRESET_LLAMA_CPP, ET_PRESET_NONE},
        {ET_PRESET_NONE, ET_PRESET_LLAMA_CPP}, {ET_PRESET_LLAMA_CPP, ET_PRESET_LLAMA_CPP},
        {ET_PRESET_LLAMA_CPP, ET_PRESET_HF},   {ET_PRESET_HF, ET_PRESET_LLAMA_CPP}};
    double best = 0;
    for (size_t i = 0; i < 2 * ET_LENGTH(tries); i++) {
        et_remedied_pair tried;
        double quality = try_presets(pair, tries[i / 2], i % 2, &tried);
        if (quality > best)
            *dumps = tried;
        best = fmax(best, quality);
    }
    return best > 0;
}

bool et_agree_as_documents(const et_agreeing *pair)
{
    const et_info *first = &pair->base.runs[0].dump->info, *second = &pair->base.runs[1].dump->info;
    if (!first->width || !second->width || first->width == second->width || first->has[ET_FIELD_DOC] ||
        second->has[ET_FIELD_DOC])
        return false;
    et_error unused;
    et_dump *copies[2];
    bool are_ready = true;
    for (size_t i = 0; i < 2; i++) {
        copies[i] = et_dump_copy(pair->base.runs[i].dump, &unused);
        are_ready &= copies[i] && et_dump_set(copies[i], "rows", "documents", &unused) == 0;
    }
    bool agree = are_ready && quality_of_agreement(pair, copies, false) > 0;
    et_dump_close(copies[0]);
    et_dump_close(copies[1]);
    return agree;
}
