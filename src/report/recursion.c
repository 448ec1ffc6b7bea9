#include "report/recursion.h"

enum { LONGEST_CYCLE = 16 };

/* The call that `function`, called from `parent`, repeats: it must complete a second round of the
 * same calls. So lapply > f > lapply > g stays as it is, and g is not put under the first lapply.
 */
static uint32_t find_repeat(const calls *tree, uint32_t parent, uint32_t function)
{
    uint32_t earlier = parent;
    for (int length = 1; length <= LONGEST_CYCLE && earlier != 0; length++) {
        int matched = tree->items[earlier].function == function;
        for (uint32_t a = parent, b = tree->items[earlier].parent;
             matched > 0 && matched < length && b != 0 &&
             tree->items[a].function == tree->items[b].function;
             a = tree->items[a].parent, b = tree->items[b].parent)
            matched++;
        if (matched == length)
            return earlier;
        earlier = tree->items[earlier].parent;
    }
    return 0;
}

uint32_t *recursion_collapse(const struct view *view, calls *tree)
{
    struct table keys = {0};
    uint32_t *numbers = heap_array(view->nodes.count, sizeof *numbers);
    vector_push(tree, (struct call){0});
    for (uint32_t i = 1; i < view->nodes.count; i++) {
        const struct view_node *node = &view->nodes.items[i];
        uint32_t key[] = {numbers[node->parent], node->frame.function};
        numbers[i] = view_lists(view, key[1]) ? find_repeat(tree, key[0], key[1]) : key[0];
        tree->items[numbers[i]].is_recursive |= view_lists(view, key[1]);
        bool is_new = false;
        if (numbers[i] == 0 && view_lists(view, key[1]))
            numbers[i] = table_intern(&keys, key, sizeof key, &is_new);
        if (is_new)
            vector_push(tree, (struct call){key[0], key[1]});
        tree->items[numbers[i]].self += node->self.amount;
    }
    for (uint32_t i = (uint32_t)tree->count - 1; i > 0; i--) {
        struct call *call = &tree->items[i];
        struct call *parent = &tree->items[call->parent];
        call->total += call->self;
        parent->total += call->total;
        call->next_sibling = parent->first_child;
        parent->first_child = i;
    }
    table_deinit(&keys);
    return numbers;
}
