/* Stands in for the parts of the library that are not written yet. Linked last, so that real ones win. */
#include "commands.h"
#include "message.h"

#define WEAK __attribute__((weak))
#define PENDING(name)                                                                                        \
    WEAK et_result *et_##name(et_dump *const *dumps, size_t count, const et_options *options,                \
                              et_error *error)                                                               \
    {                                                                                                        \
        (void)dumps, (void)count, (void)options;                                                             \
        refuse(error, #name " is not built yet");                                                            \
        return NULL;                                                                                         \
    }

PENDING(ppl)
PENDING(curve)
PENDING(windows)
PENDING(compare)
PENDING(gate)
PENDING(reach)
PENDING(tokens)
PENDING(check)
PENDING(report)
PENDING(plan)
PENDING(slopes)
PENDING(published)

WEAK int et_convert(et_dump *dump, const char *path, const et_options *options, et_error *error)
{
    (void)dump, (void)path, (void)options;
    return refuse(error, "convert is not built yet");
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN
WEAK et_dump *et_dump_open(const char *spec, et_error *error)
{
    refuse(error, "dumps are not built yet");
    return NULL;
}
WEAK int et_dump_set_default(et_dump *dump, const char *key, const char *value, et_error *error)
{
    return -1;
}
WEAK void et_dump_close(et_dump *dump)
{
}
WEAK const et_key_help *et_dump_key(size_t index)
{
    return NULL;
}
WEAK et_outcome et_result_outcome(const et_result *result)
{
    return ET_PASSED;
}
WEAK const char *et_result_finding(const et_result *result, size_t index)
{
    return NULL;
}
WEAK char *et_result_render(const et_result *result, const char *format, const char *part, et_error *error)
{
    refuse(error, "rendering is not built yet");
    return NULL;
}
WEAK int et_result_write(const et_result *result, const char *format, const char *part, const char *path,
                         et_error *error)
{
    return refuse(error, "writing is not built yet");
}
WEAK int et_result_write_folder(const et_result *result, const char *folder, et_error *error)
{
    return refuse(error, "writing is not built yet");
}
WEAK void et_result_free(et_result *result)
{
}
// NOLINTEND
