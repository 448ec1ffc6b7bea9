#include "export/samples.h"

#include "export/folded.h"
#include "export/sequence.h"
#include "report/data.h"

static void write_stack(struct text *stack, const struct call_tree *tree, uint32_t node,
                        id_vector *path)
{
    sequence_path(tree, node, path);
    text_truncate(stack, 0);
    while (path->count > 0)
        folded_append(stack, call_tree_function(tree, path->items[--path->count]));
}

static struct fields fields_of(const struct call_tree *tree, const struct listed_sample *sample,
                               const struct call_tree_leaf *leaf, const char *stack)
{
    const struct thread *thread = &tree->profile->threads[leaf->tally->key.thread];
    return (struct fields){{
        {"time", FIELD_SECONDS, sample->time_ns},
        field_amount("weight", tree->metric, sample->amount),
        {"pid", FIELD_COUNT, tree->profile->processes[thread->process].pid},
        {"tid", FIELD_COUNT, thread->tid},
        {"region", .text = tree->profile->regions[leaf->tally->key.region].name},
        {"category", .text = category_names[leaf->category]},
        {"name", .text = call_tree_function(tree, leaf->node)->name},
        {"stack", .text = stack},
        {metric_is_memory(tree->metric) ? "type" : NULL,
         .text = block_type_names[leaf->tally->key.type]},
        {"samples", FIELD_COUNT, sample->samples},
    }};
}

void samples_write(FILE *out, const struct call_tree *tree)
{
    step_vector steps = sequence_of(tree, false);
    struct text row = {0};
    struct text stack = {0};
    id_vector path = {0};
    struct fields fields =
        fields_of(tree, &(struct listed_sample){0},
                  &(struct call_tree_leaf){.tally = &(struct tally){.weight = {0}}}, NULL);
    data_start_rows(&row, DATA_TSV, &fields);
    fputs(text_string(&row), out);
    vector_each (step, &steps) {
        write_stack(&stack, tree, step->leaf->node, &path);
        fields = fields_of(tree, step->sample, step->leaf, text_string(&stack));
        text_truncate(&row, 0);
        data_write_row(&row, DATA_TSV, &fields);
        fputs(text_string(&row), out);
    }
    text_deinit(&row);
    text_deinit(&stack);
    vector_deinit(&path);
    vector_deinit(&steps);
}
