/* A gate: lists each check of a candidate against a baseline, and exits as `earlytok gate` does.
 *
 *     cc gate.c $(pkg-config --cflags --libs earlytok) -o gate
 *     ./gate baseline.h5 candidate.h5 2%
 */
#include <earlytok/earlytok.h>
#include <stdio.h>

enum { REFUSED = 2 };

static int print_string(const et_result *result, const char *path, const char *ending, et_error *error)
{
    char *string = et_result_string(result, path, error);
    if (!string)
        return -1;
    printf("%s%s", string, ending);
    et_free(string);
    return 0;
}

static int print_checks(const et_result *result, et_error *error)
{
    static const struct {
        const char *member, *ending;
    } parts[] = {{"check", ": "}, {"status", ": "}, {"detail", "\n"}};
    size_t count;
    if (et_result_length(result, "checks", &count, error))
        return -1;
    for (size_t check = 0; check < count; check++) {
        for (size_t part = 0; part < sizeof parts / sizeof *parts; part++) {
            char path[64];
            snprintf(path, sizeof path, "checks.%zu.%s", check, parts[part].member);
            if (print_string(result, path, parts[part].ending, error))
                return -1;
        }
    }
    return print_string(result, "verdict", "\n", error);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: gate BASELINE CANDIDATE MAX_INCREASE\n", stderr);
        return REFUSED;
    }
    et_error error = {.status = ET_ERROR_MEMORY, .cause = "out of memory"};
    et_dump *dumps[2] = {NULL};
    et_result *result = NULL;
    int status = REFUSED;

    et_options *options = et_options_new();
    if (!options || et_options_set(options, "max-increase", argv[3], &error))
        goto done;
    for (int i = 0; i < 2; i++) {
        dumps[i] = et_dump_open(argv[1 + i], &error);
        if (!dumps[i])
            goto done;
    }
    result = et_gate(dumps, 2, options, &error);
    if (!result || print_checks(result, &error))
        goto done;
    for (size_t i = 0; et_result_finding(result, i); i++)
        fprintf(stderr, "%s\n", et_result_finding(result, i));
    status = (int)et_result_outcome(result);

done:
    if (status == REFUSED) {
        char message[sizeof error];
        fprintf(stderr, "%s\n", et_error_message(&error, message, sizeof message));
    }
    et_result_free(result);
    et_dump_close(dumps[0]);
    et_dump_close(dumps[1]);
    et_options_free(options);
    return status;
}
