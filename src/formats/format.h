/* A format turns a file's bytes into named, typed columns, and knows nothing of what they mean.
 *
 * On opening, it offers the file's columns and attributes to a request, which puts the columns that it needs
 * into slots. The file is then cut into pieces, one at a time, and each piece is decoded into chunks, on many
 * threads at once.
 */
#ifndef ET_FORMATS_FORMAT_H
#define ET_FORMATS_FORMAT_H

#include "formats/chunk.h"
#include "io/source.h"

/* The room for a name or a path, and for an attribute's text, which may be a list. */
enum { ET_NAME_SIZE = 256, ET_ATTRIBUTE_SIZE = 8192 };

/* The most cells that a format counts up to in one text. */
#define ET_MOST_CELLS INT64_C(4000000000)

/* Opening */

typedef enum et_structure {
    ET_STRUCTURE_TABLE, /* one cell after another */
    ET_STRUCTURE_LISTS, /* lists of any length */
    ET_STRUCTURE_MATRIX /* lists of one length, which a column of lengths may cut short */
} et_structure;

/* What a format says of a file. It starts zeroed, and its texts are constants. */
typedef struct et_offer {
    const char *format;   /* as `check` prints it: "CSV", "vLLM responses" */
    const char *producer; /* the one tool that writes such files, as protocol= spells it; may be NULL */
    const struct et_pattern *pattern; /* the one that the file matches, or NULL */
    bool lacks_variant_keys;          /* the pattern has a path to them, which leads nowhere */
    et_structure structure;
    uint64_t width;     /* of the longest list; 0 if that is not known */
    bool has_sections;  /* the file has a set of arrays for each of many names, and these stand apart */
    bool is_divided;    /* the lead's `lengths` column has been used up in dividing it into lists */
    bool is_untyped;    /* the columns' types are only what their first rows suggest */
    bool is_open_ended; /* records hold whatever their writer liked, and later ones may hold more */
    bool seeks_slowly;  /* seek reads from the start again, as it must in a compressed file */
    size_t cache_size;  /* about the bytes that the reader keeps between pieces, as one of many */
    size_t shared_size; /* about the bytes that reading any number of such files takes, once */
    size_t block_size;  /* the bytes that are decompressed together, and so again after a seek */

    const char *row_word;     /* "line" or "row" */
    uint64_t rows_before;     /* the lines before the first piece, such as a title and the header */
    const char *note;         /* a sentence for the user, or NULL */
    const char *counted_note; /* ends a sentence that starts with the sum of the chunks' `noted` */
} et_offer;

/* Where a member of nested records lies. */
typedef enum et_nesting {
    ET_NOT_NESTED,  /* the file is flat, or none of the following holds */
    ET_AROUND_LEAD, /* in an object on the way to the lead */
    ET_WITH_LIST,   /* in such an object that holds just one list, or that wraps one response */
    ET_WITH_CELL    /* in such an object that is an item of a list, and holds just one cell */
} et_nesting;

/* A column that a format offers. */
typedef struct et_candidate {
    const char *name; /* its own name, or one of the request's paths if that leads to it; "" for none */
    const char *path; /* where it is in the file, for messages */
    et_type type;
    bool is_mixed;      /* text, some of which spells a number, true or false */
    bool is_key;        /* it is made of the names of sections or keys, and has no name itself */
    bool is_sole;       /* it has no usual name, but nothing else in the file could lead */
    uint64_t flat_size; /* how many items it has, if it is known to have one dimension */

    /* Once the lead is chosen. */
    unsigned extents;  /* the et_extent bits that it fits; 0 if it does not fit the lead */
    unsigned nearness; /* of two that could hold a field, the nearer to the lead is taken */
    et_nesting nesting;
    bool is_remote;        /* it lies beyond the objects that hold each list, or in a known response */
    bool holds_lists;      /* it has a list for each cell */
    char shape[48];        /* for a message about that, such as "[3, 512]"; may be empty */
    const et_error *fault; /* why it cannot be read at all, or NULL */
} et_candidate;

typedef struct et_candidates {
    const et_candidate *at;
    size_t count;
} et_candidates;

enum { ET_NO_COLUMN = -1 };

/* Columns are named by their indices among the candidates. */
typedef struct et_lead {
    int column;
    int lengths;           /* may divide a flat lead into lists, or is ET_NO_COLUMN */
    bool requires_lengths; /* so that a file in which they do not add up is refused */
    bool needs_rows;       /* a lead of one column is still a matrix, and the offer's width is needed */
} et_lead;

/* What the caller will make of a column. A format may use this to hand over a better type. */
typedef enum et_use { ET_USE_AS_IT_IS, ET_USE_AS_WHOLE, ET_USE_AS_REAL, ET_USE_AS_ID } et_use;

typedef struct et_slot {
    int column;        /* or ET_NO_COLUMN */
    unsigned extents;  /* the et_extent bits that will do; of those that fit, the least is taken */
    et_use use;        /* ET_USE_AS_ID marks the one column that says what each row belongs to */
    bool is_optional;  /* where a section or record lacks it, it is absent and that is no fault */
    bool counts_lists; /* a list stands for the number of its items */
} et_slot;

typedef struct et_choice {
    et_slot slots[ET_SLOTS]; /* one column may fill several */
    bool hides_cells;        /* some cells do not count, so parts of the lead may never have been written */
    bool needs_whole_lists;  /* no list may come in parts */
} et_choice;

typedef enum et_name_kind { ET_NAME_UNKNOWN, ET_NAME_KNOWN, ET_NAME_LEADS } et_name_kind;
typedef enum et_apart { ET_APART_UNSAID, ET_APART_YES, ET_APART_NO } et_apart;

/* The sets of arrays that a file has, each under a name of its own. Most files have one. */
typedef struct et_sections {
    const et_span *names;
    size_t count;
    const char *first_lead, *second_lead; /* their paths; the second is NULL if there is one section */
    bool leads_by_type;                   /* no name says that those lead, and they only hold floats */
} et_sections;

typedef enum et_section_kind {
    ET_SECTIONS_JOIN,    /* each continues the last */
    ET_SECTIONS_COUNTED, /* they stand apart, and their names say nothing */
    ET_SECTIONS_NAMED    /* they stand apart, and their names are offered as a column */
} et_section_kind;

/* What is asked of a format. It outlives the reader. */
typedef struct et_request {
    const et_input *input;
    const et_array *arrays; /* in place of a file, where input->fd is -1 */
    size_t array_count;

    const char *paths[ET_SLOTS]; /* the names or paths that the user gave for slots; "" for the others */
    const char *keys[ET_SLOTS];  /* by which the user gives those, for messages */
    bool follows_links;          /* to other files */
    bool is_one_of_many;         /* so that few threads will read it at once, and it should keep little */
    bool is_glance;              /* it is opened only to be described, and will be opened again to be read */
    bool takes_bfloat16;         /* 16-bit items that are not marked as floats are bfloat16 */
    bool lead_takes_truths;      /* true and false are numbers in the lead, as they are in any other slot */
    et_apart lines_are_apart;    /* whether each line of bare numbers stands apart */

    const struct et_record_rules *records; /* see records.h */

    /* The calls that return int give -1 on failure. */
    void *self;
    et_name_kind (*classify)(const void *self, const char *name);
    int (*take_attribute)(void *self, const char *key, const char *text, et_error *error);
    /* For a format of named arrays, which may call it twice. */
    int (*judge_sections)(const void *self, const et_sections *sections, et_section_kind *kind,
                          et_error *error);
    /* These two are called once each, in this order, with the same candidates, to which the second may add.
     */
    int (*choose_lead)(void *self, const et_offer *offer, et_candidates columns, et_lead *lead,
                       et_error *error);
    int (*choose_rest)(void *self, const et_offer *offer, et_candidates columns, et_choice *choice,
                       et_error *error);
    /* For a column that first appears after the offer, from any thread. Returns its slot, which was empty and
     * is optional, or ET_LEAD if the column is to be passed over. */
    int (*add_column)(const void *self, const et_candidate *column, et_error *error);
} et_request;

/* Reading */

/* A place in a file, in terms that only its format knows. */
typedef struct et_cursor {
    uint64_t section, list, offset, column, hint;
} et_cursor;

/* The part of a file that one thread decodes. Each thread has one, which it uses for every reader. */
typedef struct et_piece {
    et_cursor start; /* to seek back to */
    double progress; /* the share of the file up to this piece's end */
    uint32_t rows;   /* set by decode: how many lines or rows ended in it, or came before a fault */

    uint64_t count; /* in the reader's own units */
    et_bytes bytes; /* what cut had to read itself */
    bool is_last;   /* of a text file */
    struct et_scratch *scratches;
} et_piece;

/* The thread's memory for one purpose, which release identifies. It is zeroed at first and kept from piece to
 * piece. release frees what it points to. NULL when memory is short. */
void *et_piece_scratch(et_piece *piece, size_t size, void (*release)(void *scratch));

void et_piece_free(et_piece *piece);

typedef struct et_sink {
    /* The chunk lasts until this returns. After a failure, decode returns at once. */
    int (*take)(void *self, const et_chunk *chunk, et_error *error);
    void *self;
    unsigned skipped_slots; /* a bit for each slot that the format may leave absent to save work */
} et_sink;

/* The first bytes of a file, after decompression if it is gzip or zstd. */
typedef struct et_head {
    const char *bytes;
    size_t size;
    const et_request *request; /* to ask about names */
} et_head;

/* The caller adds the file's name to an error, and for decode the line or row, unless a place is set. */
typedef struct et_format {
    bool (*recognises)(const et_head *head); /* NULL if the format is never told by its content */
    /* After a failure close is still called, if *reader was set. */
    int (*open)(const et_request *request, et_offer *offer, void **reader, et_error *error);
    /* Marks out a piece of about size cells, and returns 1, or 0 at the end, or -1. Calls come one at a time,
     * so it should do little. Where the piece ends depends only on the file, its start and size. */
    int (*cut)(void *reader, size_t size, et_piece *piece, et_error *error);
    /* Called once for each piece, on the thread that cut it, beside other calls of cut and decode. */
    int (*decode)(const void *reader, et_piece *piece, const et_sink *sink, et_error *error);
    /* Makes the next piece start where one of this file's did, or with NULL where the first did. */
    int (*seek)(void *reader, const et_cursor *start, et_error *error);
    void (*close)(void *reader);
} et_format;

#endif
