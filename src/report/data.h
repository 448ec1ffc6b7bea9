/* Tables for programs to read. JSON and TSV have the same fields. */
#pragma once

#include "base/text.h"

enum data_format { DATA_TSV, DATA_JSON };

enum { DATA_JSON_VERSION = 1, DATA_FIELD_LIMIT = 24 };

struct field {
    const char *name; /* NULL after the last */
    enum {
        FIELD_TEXT, /* NULL is absent */
        FIELD_COUNT,
        FIELD_NUMBER,  /* 0 is absent */
        FIELD_SECONDS, /* given in nanoseconds */
        FIELD_FLAG,
    } type;
    uint64_t number;
    const char *text;
};

struct fields {
    struct field at[DATA_FIELD_LIMIT];
};

/* TSV's heading, or the start of the JSON field "rows". Only the names of `fields` are used. */
void data_start_rows(struct text *out, enum data_format format, const struct fields *fields);

/* In TSV an absent value is empty, and control characters are escaped. */
void data_write_row(struct text *out, enum data_format format, const struct fields *fields);

/* In JSON, ends the rows and the object that holds them. */
void data_end_rows(struct text *out, enum data_format format);
