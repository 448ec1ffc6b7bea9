#include "base/clock.h"
#include "report/tree.h"

static struct fields fields_of(const struct view *view, const struct tree_node *node)
{
    const struct named_function *function = &view->roster->functions.items[node->function];
    return (struct fields){{
        {"depth", FIELD_COUNT, node->depth},
        {"name", .text = function->name},
        {"kind", .text = function_kind_names[function->kind]},
        {"package", .text = function->package},
        {"library", .text = function->library},
        {"self", FIELD_SECONDS, node->self_ns},
        {"total", FIELD_SECONDS, node->total_ns},
        {"recursive", FIELD_FLAG, node->is_recursive},
    }};
}

void tree_write_data(struct text *out, const struct view *view, const tree_nodes *nodes,
                     enum data_format format)
{
    if (format == DATA_JSON)
        text_format(
            out, "{\"version\": %d, \"metric\": \"%s\", \"unit\": \"seconds\", \"total\": %.6f,\n",
            DATA_JSON_VERSION, metric_names[view->selection->metric],
            clock_seconds(view->total.ns));
    struct fields fields = fields_of(view, &(struct tree_node){0});
    data_start_rows(out, format, &fields);
    vector_each (node, nodes) {
        fields = fields_of(view, node);
        data_write_row(out, format, &fields);
    }
    data_end_rows(out, format);
}
