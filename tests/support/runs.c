#include "support/runs.h"

#include "support/random.h"
#include "support/results.h"

enum { VOCABULARY = 500, FIRST_OWN_MODEL = 100 };

et_dump *add_run(runs *self, shape form)
{
    size_t run = self->count++, size = self->sizes[run] = form.documents * form.length;
    assert_non_null(self->losses[run] = malloc(size * sizeof(double)));
    assert_non_null(self->docs[run] = malloc(size * sizeof(int32_t)));
    assert_non_null(self->tokens[run] = malloc(size * sizeof(int32_t)));
    uint64_t text = form.text + 1, model = form.model ? form.model : FIRST_OWN_MODEL + run;
    for (size_t i = 0; i < size; i++) {
        self->docs[run][i] = form.first_doc + (int32_t)(i / form.length);
        if (form.has_tokens)
            self->tokens[run][i] = (int32_t)random_below(&text, VOCABULARY);
        self->losses[run][i] = 0.1 + 5 * random_uniform(&text) + random_uniform(&model);
    }
    et_array arrays[] = {{"nll", self->losses[run], ET_FLOAT64, size, 0},
                         {"doc", self->docs[run], ET_INT32, size, 0},
                         {"token", self->tokens[run], ET_INT32, size, 0}};
    et_dump *dump = self->dumps[run] = et_dump_from_arrays(arrays, form.has_tokens ? 3 : 2, &self->error);
    assert_non_null(dump);
    assert_int_equal(et_dump_set(dump, "window", form.window ? form.window : "64", &self->error), 0);
    if (form.stride)
        assert_int_equal(et_dump_set(dump, "stride", form.stride, &self->error), 0);
    return dump;
}

void open_with(runs *self, et_scan_settings settings)
{
    et_scan_close(self->scan);
    assert_non_null(self->scan = et_scan_open(self->dumps, self->count, settings, &self->error));
}

void free_runs(runs *self)
{
    et_scan_close(self->scan);
    for (size_t i = 0; i < self->count; i++) {
        et_dump_close(self->dumps[i]);
        free(self->losses[i]);
        free(self->docs[i]);
        free(self->tokens[i]);
    }
}
