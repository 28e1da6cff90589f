#include "result/slopes.h"

#include "api/options.h"
#include "scores/slopes.h"

#include <stdlib.h>

/* listed is room for those of --slopes. */
static int choose_slopes(const et_options *options, et_doubles *listed, et_head_slopes *slopes,
                         et_error *error)
{
    const char *list = et_option_text(options, "slopes");
    int64_t heads = 0;
    if (et_option_integer(options, "heads", 1, ET_MOST_HEADS, &heads, error))
        return -1;
    if (list && et_parse_slopes(list, listed, error))
        return -1;
    *slopes = (et_head_slopes){list ? listed->count : (size_t)heads, listed->at};
    if (!slopes->heads) {
        et_fail(error, "there are no slopes to describe");
        return et_remedy(error, "give --heads N for those of the ALiBi paper, or --slopes LIST");
    }
    if (heads && (size_t)heads != slopes->heads) {
        et_fail(error, "--heads is %lld, but --slopes lists %zu", (long long)heads, slopes->heads);
        return et_remedy(error, "leave --heads out");
    }
    return 0;
}

static int read_options(const et_options *options, et_slope_options *setting, et_error *error)
{
    if (et_options_allow(options, "heads slopes window horizon", error))
        return -1;
    if (et_option_length(options, "window", &setting->window, error))
        return -1;
    return et_option_length(options, "horizon", &setting->horizon, error);
}

et_result *et_slopes(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    (void)dumps, (void)count;
    et_slope_options setting = {0};
    if (read_options(options, &setting, error))
        return NULL;
    et_doubles listed = {0};
    et_head_slopes slopes;
    int status = choose_slopes(options, &listed, &slopes, error);
    et_result *result = status ? NULL : et_present_slopes(slopes, setting);
    free(listed.at);
    return et_result_finish(result, status, error);
}
