/* A report in the making. reporter.c casts its roster and awaits its sections, and sections.c adds them. */
#ifndef ET_ANALYSIS_REPORT_MAKING_H
#define ET_ANALYSIS_REPORT_MAKING_H

#include "analysis/common/models.h"
#include "analysis/report/report.h"

typedef struct et_report_making {
    et_full_report *report;
    et_scan *scan;
    const et_name *names;
    et_arena *arena;
    et_pairing pairing;
    size_t count;                     /* of the dumps */
    size_t *room;                     /* for a list of them */
    const et_run_loss **losses;       /* for each */
    const et_models *models;          /* NULL if no dump has context */
    const et_model_windows **windows; /* for each model that needs them */
} et_report_making;

/* One zeroed item for each dump. */
static inline void *et_take_list(const et_report_making *self, size_t size)
{
    void *list = et_arena_take(self->arena, self->count, size);
    return list ? memset(list, 0, self->count * size) : NULL;
}

/* The run with the facts of the whole pass once there has been one, and until then with the survey's. */
static inline const et_run *et_run_so_far(const et_report_making *self, size_t dump)
{
    const et_accumulator *whole = &self->losses[dump]->base;
    if (whole->stage == ET_DONE || !self->models || !whole->runs->dump->has_context)
        return whole->runs;
    return et_find_run(self->models->base.runs, self->models->base.run_count, dump);
}

#endif
