#include "report/recursion.h"

enum { LONGEST_CYCLE = 16 };

/* The call that `function`, called from `parent`, repeats: it must complete a second round of the
 * same calls. So lapply > f > lapply > g stays as it is, and g is not put under the first lapply.
 */
static uint32_t find_repeat(const calls *shown, uint32_t parent, uint32_t function)
{
    uint32_t earlier = parent;
    for (int length = 1; length <= LONGEST_CYCLE && earlier != 0; length++) {
        int matched = shown->items[earlier].function == function;
        for (uint32_t a = parent, b = shown->items[earlier].parent;
             matched > 0 && matched < length && b != 0 &&
             shown->items[a].function == shown->items[b].function;
             a = shown->items[a].parent, b = shown->items[b].parent)
            matched++;
        if (matched == length)
            return earlier;
        earlier = shown->items[earlier].parent;
    }
    return 0;
}

void calls_link(calls *tree)
{
    for (uint32_t i = (uint32_t)tree->count - 1; i > 0; i--) {
        struct call *call = &tree->items[i];
        struct call *parent = &tree->items[call->parent];
        call->total += call->self;
        parent->total += call->total;
        call->next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

uint32_t *recursion_collapse(const struct call_tree *tree, calls *shown)
{
    struct table keys = {0};
    uint32_t *numbers = heap_array(tree->nodes.count, sizeof *numbers);
    vector_push(shown, (struct call){0});
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        const struct call_tree_node *node = &tree->nodes.items[i];
        uint32_t key[] = {numbers[node->parent], node->frame.function};
        numbers[i] = call_tree_lists(tree, key[1]) ? find_repeat(shown, key[0], key[1]) : key[0];
        shown->items[numbers[i]].is_recursive |= call_tree_lists(tree, key[1]);
        bool is_new = false;
        if (numbers[i] == 0 && call_tree_lists(tree, key[1]))
            numbers[i] = table_intern(&keys, key, sizeof key, &is_new);
        if (is_new)
            vector_push(shown, (struct call){key[0], key[1]});
        shown->items[numbers[i]].self += node->self.amount;
    }
    calls_link(shown);
    table_deinit(&keys);
    return numbers;
}
