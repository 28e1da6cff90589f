#include "analysis/bridge.h"

#include "analysis/common/same_text.h"
#include "analysis/split/splitter.h"

#include <stdlib.h>

typedef struct adapter {
    et_accumulator base;
    et_accumulator_type type;
    et_bridge_pass pass;
    et_bridge *bridge;
    size_t plans;
} adapter;

static int plan(void *user, et_error *error)
{
    (void)error;
    adapter *self = user;
    self->bridge->started_over = self->plans++;
    if (self->pass.begin)
        self->pass.begin(self->pass.user);
    return 0;
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_bridge_pass *pass = &((const adapter *)user)->pass;
    return pass->reduce ? pass->reduce(pass->user, work, frame, error) : 0;
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    const et_bridge_pass *pass = &((const adapter *)user)->pass;
    return pass->fold && pass->fold(pass->user, work, error) ? ET_REFUSE : ET_GO_ON;
}

static et_next_step finish(void *user, et_error *error)
{
    (void)error;
    adapter *self = user;
    et_groups_free(&self->bridge->groups);
    self->bridge->groups = self->base.groups;
    self->base.groups = (et_groups){0};
    return ET_SEEN_ENOUGH;
}

static adapter *add_adapter(et_bridge *bridge, const et_bridge_pass *pass, et_error *error)
{
    et_accumulator_type type = {.size = sizeof(adapter),
                                .partial_size = pass->state_size,
                                .required_runs = pass->required,
                                .guesses = pass->is_sample,
                                .plan = plan,
                                .add = add,
                                .merge = merge,
                                .finish = finish,
                                .release_partial = pass->release_state};
    adapter *self = et_scan_add(bridge->scan, &type, et_every_dump(bridge->scan), error);
    if (!self)
        return NULL;
    self->type = type;
    self->base.type = &self->type;
    self->pass = *pass;
    self->bridge = bridge;
    for (size_t i = 0; i < self->base.run_count; i++)
        self->base.runs[i].wants = bridge->wants[i];
    bridge->last = &self->base;
    return self;
}

et_bridge *et_bridge_open(et_dump *const *dumps, size_t count, et_field_set wants, const et_options *options,
                          et_error *error)
{
    et_bridge *bridge = calloc(1, sizeof *bridge);
    if (!bridge || !(bridge->wants = calloc(count, sizeof *bridge->wants)))
        et_fail_memory(error);
    else
        bridge->scan = et_scan_open(dumps, count, et_option_settings(options), error);
    if (!bridge || !bridge->scan) {
        et_bridge_close(bridge);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        bridge->wants[i] = wants;
    return bridge;
}

int et_bridge_run(et_bridge *bridge, const et_bridge_pass *pass, et_error *error)
{
    adapter *self = add_adapter(bridge, pass, error);
    return self ? et_scan_await(&self->base, error) : -1;
}

void et_bridge_close(et_bridge *bridge)
{
    if (!bridge)
        return;
    et_scan_close(bridge->scan);
    et_groups_free(&bridge->groups);
    free(bridge->wants);
    free(bridge);
}

int et_paired_open(et_paired *paired, et_dump *const *dumps, size_t count, size_t least, et_field_set wants,
                   const et_options *options, et_error *error)
{
    *paired = (et_paired){.dumps = dumps, .count = count, .options = options};
    if (!(paired->names = et_name_runs(dumps, count, least, error)))
        return -1;
    paired->scan = et_bridge_open(dumps, count, wants, options, error);
    return paired->scan ? 0 : -1;
}

int et_paired_run(et_paired *paired, const et_bridge_pass *pass, et_error *error)
{
    adapter *self = add_adapter(paired->scan, pass, error);
    if (!self || et_require_same_text(&self->base, error))
        return -1;
    int status = et_scan_await(&self->base, error);
    paired->is_other_text = et_is_on_other_text(&self->base);
    return status;
}

const et_split *et_paired_split(et_paired *paired, et_error *error)
{
    et_bridge *bridge = paired->scan;
    et_split_options options;
    if (et_option_split(paired->options, &options, error))
        return NULL;
    const et_split *split = et_add_split(bridge->scan, et_every_dump(bridge->scan), &options, error);
    if (!split)
        return NULL;
    for (size_t i = 0; i < paired->count; i++)
        split->base.runs[i].wants = bridge->wants[i];
    if (et_scan_await(&split->base, error))
        return NULL;
    bridge->last = &split->base;
    bridge->groups = split->base.groups;
    return split;
}

int et_paired_require_one_score(const et_paired *paired, size_t count, const char *needer, et_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (et_require_one_score(&(et_run){.dump = paired->dumps[i]}, 1, needer, error))
            return -1;
    return 0;
}

void et_paired_say(const et_paired *paired, et_result *result)
{
    et_say_runs(result, paired->scan->last, paired->names);
}

void et_paired_say_intervals(const et_paired *paired, et_result *result)
{
    et_say_intervals(result, &paired->scan->groups, et_option_confidence(paired->options));
}

void et_paired_close(et_paired *paired)
{
    et_bridge_close(paired->scan);
    free(paired->names);
    *paired = (et_paired){0};
}

et_scan *et_open_for_survey(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    et_scan_settings settings = et_option_settings(options);
    settings.surveys_start_only = true;
    return et_scan_open(dumps, count, settings, error);
}
