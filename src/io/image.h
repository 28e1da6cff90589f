/* PDF and PNG from SVG, by librsvg's rsvg-convert. It is run and not linked, because loading Cairo, Pango and
 * their fonts would slow the start of every command. */
#ifndef ET_IO_IMAGE_H
#define ET_IO_IMAGE_H

#include "base/error.h"
#include "base/vector.h"

typedef enum et_image_format { ET_PDF, ET_PNG, ET_IMAGE_FORMATS } et_image_format;

/* "pdf" or "png", which is also the extension of its files. */
const char *et_image_format_name(et_image_format format);

/* image starts empty, and the caller frees it even after a failure. */
int et_convert_svg(const char *svg, et_image_format format, et_bytes *image, et_error *error);

#endif
