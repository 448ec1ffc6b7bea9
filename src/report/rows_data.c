#include "report/rows_data.h"

#include "base/clock.h"

enum { JSON_VERSION = 1, FIELD_COUNT = 14 };

struct field {
    const char *name;
    enum { FIELD_TEXT, FIELD_COUNTED, FIELD_SECONDS, FIELD_NUMBER /* 0 is "absent" */ } type;
    uint64_t number;
    const char *text;
};

struct fields {
    struct field at[FIELD_COUNT];
};

static struct fields fields_of(const struct rows *rows, const struct row *row)
{
    const struct named_function *function = &rows->view->roster.functions.items[row->function];
    const char *path = rows->view->profile->sources[row->source].path;
    return (struct fields){{
        {"name", .text = row->name},
        {"full_name", .text = row->function ? function->full_name : row->name},
        {"kind", .text = row->function ? function_kind_names[function->kind] : NULL},
        {"package", .text = function->package},
        {"library", .text = function->library},
        {"file", .text = path ? path_base(path) : NULL},
        {"line", FIELD_NUMBER, row->line},
        {"self", FIELD_SECONDS, row->self.ns},
        {"total", FIELD_SECONDS, row->total.ns},
        {"samples", FIELD_COUNTED, row->total.samples},
        {"calls", FIELD_NUMBER, 0},
        {"path", .text = path},
        {"pid", FIELD_NUMBER, row->pid},
        {"tid", FIELD_NUMBER, row->tid},
    }};
}

static void write_value(struct text *out, const struct field *field, const char *absent,
                        void (*write_text)(struct text *, const char *))
{
    if (field->type == FIELD_TEXT ? !field->text : field->type == FIELD_NUMBER && !field->number)
        text_append(out, absent);
    else if (field->type == FIELD_TEXT)
        write_text(out, field->text);
    else if (field->type == FIELD_SECONDS)
        text_format(out, "%.6f", clock_seconds(field->number));
    else
        text_format(out, "%lu", field->number);
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 1;
}

void rows_write_json(struct text *out, const struct rows *rows)
{
    const struct view *view = rows->view;
    text_format(out,
                "{\"version\": %d, \"by\": \"%s\", \"metric\": \"%s\", \"unit\": \"seconds\", "
                "\"total\": %.6f,\n \"samples\": %lu, \"complete\": %.6f, \"named\": %.6f, "
                "\"kept\": %.6f, \"partial\": %s,\n \"rows\": [",
                JSON_VERSION, grouping_names[rows->grouping], metric_names[view->selection->metric],
                clock_seconds(view->total.ns), view->total.samples,
                share(view->complete_samples, view->total.samples),
                share(view->named_samples, view->total.samples),
                share(view->total.ns, view->total.ns + view->unselected_ns),
                profile_is_finished(view->profile) ? "false" : "true");
    vector_each (row, &rows->list) {
        struct fields fields = fields_of(rows, row);
        text_append(out, row == rows->list.items ? "\n  {" : ",\n  {");
        for (size_t i = 0; i < FIELD_COUNT; i++) {
            text_format(out, "%s\"%s\": ", i > 0 ? ", " : "", fields.at[i].name);
            write_value(out, &fields.at[i], "null", text_append_json);
        }
        text_append(out, "}");
    }
    text_append(out, "]}\n");
}

void rows_write_tsv(struct text *out, const struct rows *rows)
{
    struct fields fields = fields_of(rows, &(struct row){0});
    for (size_t i = 0; i < FIELD_COUNT; i++)
        text_format(out, "%s%c", fields.at[i].name, i + 1 < FIELD_COUNT ? '\t' : '\n');
    vector_each (row, &rows->list) {
        fields = fields_of(rows, row);
        for (size_t i = 0; i < FIELD_COUNT; i++) {
            write_value(out, &fields.at[i], "", text_append_printable);
            text_append(out, i + 1 < FIELD_COUNT ? "\t" : "\n");
        }
    }
}
