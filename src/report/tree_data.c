#include "report/tree.h"

static struct fields fields_of(const struct call_tree *tree, const struct tree_node *node)
{
    const struct named_function *function = &tree->index->functions.items[node->function];
    return (struct fields){{
        {"depth", FIELD_COUNT, node->depth},
        {"name", .text = function->name},
        {"kind", .text = function_kind_names[function->kind]},
        {"package", .text = function->package},
        {"library", .text = function->library},
        field_amount("self", tree->metric, node->self),
        field_amount("total", tree->metric, node->total),
        {"recursive", FIELD_FLAG, node->is_recursive},
    }};
}

void tree_write_data(struct text *out, const struct call_tree *tree, const tree_nodes *nodes,
                     enum data_format format)
{
    if (format == DATA_JSON) {
        data_start(out, NULL, tree->metric);
        data_add(out, field_amount("total", tree->metric, tree->total.amount));
    }
    struct fields fields = fields_of(tree, &(struct tree_node){0});
    data_start_rows(out, format, &fields);
    vector_each (node, nodes) {
        fields = fields_of(tree, node);
        data_write_row(out, format, &fields);
    }
    data_end_rows(out, format);
}
