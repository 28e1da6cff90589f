/* The forms that the manual is printed in. */
#ifndef ET_CLI_PAGE_H
#define ET_CLI_PAGE_H

#include <stdio.h>

/* All text is plain; each form escapes it. */
typedef struct page_form {
    void (*title)(FILE *out, const char *summary);
    void (*heading)(FILE *out, const char *text);
    void (*paragraph)(FILE *out, const char *text);
    void (*code)(FILE *out, const char *text);
    void (*start_list)(FILE *out, const char *term_label);
    void (*item)(FILE *out, const char *term, const char *meaning);
} page_form;

extern const page_form terminal_form, man_form, markdown_form;

#endif
