#include "formats/folded.h"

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

static void add_frame(struct line *line, const char *name)
{
    vector_push(&line->ends, line->text.count);
    text_append(&line->text, line->text.count > 0 ? ";" : "");
    size_t start = line->text.count;
    text_append_replacing(&line->text, name, '_');
    for (char *at = line->text.items + start; (at = strchr(at, ';'));)
        *at = '_';
}

void folded_write(FILE *out, const struct view *view)
{
    struct line line = {0};
    for (uint32_t node = 0; (node = view_next(view, node, drop_frame, &line));) {
        add_frame(&line, view_function(view, node)->label);
        uint64_t microseconds = (view->nodes.items[node].self.ns + NS_PER_US / 2) / NS_PER_US;
        if (microseconds > 0)
            fprintf(out, "%s %lu\n", text_string(&line.text), microseconds);
    }
    text_deinit(&line.text);
    vector_deinit(&line.ends);
}
