#include "export/folded.h"

#include <inttypes.h>

#include "base/clock.h"

struct line {
    struct text text;
    VECTOR(size_t) ends; /* the text's length before each of its frames */
};

static void drop_frame(void *state, uint32_t node)
{
    (void)node;
    struct line *line = state;
    text_truncate(&line->text, line->ends.items[--line->ends.count]);
}

void folded_append(struct text *stack, const struct named_function *function)
{
    text_append(stack, stack->count > 0 ? ";" : "");
    size_t start = stack->count;
    text_append_replacing(stack, function->label, '_');
    for (size_t i = start; i < stack->count; i++)
        stack->items[i] = (char)(stack->items[i] == ';' ? '_' : stack->items[i]);
}

void folded_write(FILE *out, const struct call_tree *tree)
{
    struct line line = {0};
    for (uint32_t node = 0; (node = call_tree_next(tree, node, drop_frame, &line));) {
        vector_push(&line.ends, line.text.count);
        folded_append(&line.text, call_tree_function(tree, node));
        uint64_t unit = metric_is_memory(tree->metric) ? 1 : NS_PER_US;
        uint64_t amount = (tree->nodes.items[node].self.amount + unit / 2) / unit;
        if (amount > 0)
            fprintf(out, "%s %" PRIu64 "\n", text_string(&line.text), amount);
    }
    text_deinit(&line.text);
    vector_deinit(&line.ends);
}
