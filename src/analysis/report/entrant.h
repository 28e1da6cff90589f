/* What each of a report's dumps is: baseline, candidate, another model, or more scores of one of them. */
#ifndef ET_ANALYSIS_REPORT_ENTRANT_H
#define ET_ANALYSIS_REPORT_ENTRANT_H

#include "analysis/common/models.h"
#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"

#define ET_NO_CONTENDER SIZE_MAX

/* A run's part in the leaderboard (report/contenders.h). */
typedef struct et_place_on_board {
    size_t contender;
    bool is_ranked;
    bool starts_gain, ends_gain; /* its model's gain is from the one run to the other */
    /* Where a sliding run is taken in the nonoverlapping windows that it holds, their length; else 0. */
    int64_t ranked_apart, gain_apart;
} et_place_on_board;

typedef struct et_entrant {
    et_dump *dump;
    size_t number; /* of the dump in the scan */
    const char *name;
    bool has_protocol; /* it has context and one score a token, and is not a sample */
    et_run_protocol protocol;
    bool holds_apart; /* it slides and keeps all positions, so it has the nonoverlapping windows too */
    const et_text_check *text_check; /* against the baseline; NULL if there is nothing to check */

    size_t model;      /* the same number for dumps of one model */
    size_t tokenizer;  /* the same number for runs whose losses a token compare; 0 for the baseline's */
    bool shares_text;  /* with the baseline, token by token or else byte by byte */
    bool lacks_unit;   /* its losses cannot be told in the roster's unit, so they share no table with the
                          others' */
    bool is_extra;     /* a sliding run that only supplies more scores of a model that has another */
    bool is_replicate; /* another training seed of an earlier run */
    bool is_featured;  /* its model is among those that the detailed sections show */
    bool is_on_curve;
    size_t featured_place;           /* of its model among the featured ones, in the order of the dumps */
    double step;                     /* of a checkpoint in a series; else NaN */
    const struct et_entrant *series; /* the first run given of its series, or NULL */
    et_place_on_board place;
} et_entrant;

/* Whether its losses may stand in one table with the baseline's. */
static inline bool et_is_comparable(const et_entrant *run)
{
    return run->shares_text && !run->lacks_unit;
}

typedef struct et_roster {
    et_entrant *at, *end;                   /* one for each dump of the scan */
    const et_entrant *baseline, *candidate; /* NULL if there are too few runs */
    const et_models *models;                /* of the dumps that have context; NULL if none has */
    size_t checkpoints;                     /* runs that are in a series */
    size_t contenders;                      /* 0 if there is no leaderboard */
    et_loss_unit unit;                      /* of the sections that set runs side by side */
} et_roster;

static inline size_t et_roster_size(const et_roster *roster)
{
    return (size_t)(roster->end - roster->at);
}

/* Two checkpoints are a baseline and a candidate. With more, the series is the report's main subject. */
static inline bool et_is_series(const et_roster *roster)
{
    return roster->checkpoints > 2;
}

#endif
