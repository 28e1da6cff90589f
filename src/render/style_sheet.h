/* How the HTML page looks: on a screen, in dark mode, on a phone and in print. */
#ifndef ET_RENDER_STYLE_SHEET_H
#define ET_RENDER_STYLE_SHEET_H

#include "base/output.h"

/* The style element. */
void et_put_style_sheet(et_output *out);

#endif
