#include "export/svg.h"

#include "report/rows_text.h"
#include "report/summary.h"

enum {
    WIDTH = 1200,
    MARGIN = 10,
    HEADER_HEIGHT = 62,
    ROW_HEIGHT = 18,
    MOST_ROWS = 200,
    TITLE_COLUMNS = 80,
    SHORTEST_LABEL = 5,
    LEGEND_GAP = 17,
};

/* Of a column of the monospaced font at 11 pixels, and of the narrowest box that is drawn. */
#define COLUMN_WIDTH 6.65
#define NARROWEST 0.5

/* The viewer's style sheet has the same. */
static const struct {
    const char *name;
    const char *colour;
} families[FAMILY_COUNT] = {
    [FAMILY_R] = {"R", "#79b4ee"},
    [FAMILY_BUILTIN] = {"R builtin", "#cde7fb"},
    [FAMILY_NATIVE] = {"native", "#f4a24a"},
    [FAMILY_BLAS] = {"BLAS/LAPACK", "#f6e88a"},
    [FAMILY_RUNTIME] = {"runtime", "#b4b4b4"},
};

struct box {
    uint32_t node;
    uint32_t depth;
    uint64_t start;
    uint64_t amount;
};

typedef VECTOR(struct box) boxes;

static int compare_boxes(const void *first, const void *second)
{
    const struct box *a = first;
    const struct box *b = second;
    return FIRST_OF(COMPARE(b->amount, a->amount), COMPARE(a->node, b->node));
}

/* Row by row from the root, with the widest callee first. Fails if it had to stop short. */
static bool lay_out(const struct call_tree *tree, double scale, boxes *all)
{
    const struct call_tree_node *nodes = tree->nodes.items;
    vector_push(all, (struct box){0});
    for (size_t next = 0; next < all->count; next++) {
        struct box parent = all->items[next];
        size_t first = all->count;
        for (uint32_t i = nodes[parent.node].first_child; i != 0; i = nodes[i].next_sibling) {
            if ((double)nodes[i].total.amount * scale < NARROWEST)
                continue;
            if (parent.depth == MOST_ROWS)
                return false;
            vector_push(all, (struct box){i, parent.depth + 1, 0, nodes[i].total.amount});
        }
        sort_items(all->items + first, all->count - first, sizeof parent, compare_boxes);
        for (size_t i = first; i < all->count; parent.start += all->items[i++].amount)
            all->items[i].start = parent.start;
    }
    return true;
}

/* XML has no U+FFFE or U+FFFF, even as references. */
static void write_text(FILE *out, const char *string, size_t columns)
{
    struct text printable = {0};
    struct text cut = {0};
    text_append_printable(&printable, string);
    text_append_cut(&cut, text_string(&printable), columns);
    for (const char *at = text_string(&cut); *at; at++) {
        bool is_forbidden =
            string_starts_with(at, "\xef\xbf\xbe") || string_starts_with(at, "\xef\xbf\xbf");
        if (is_forbidden || strchr("<>&", *at))
            fprintf(out, "&#%d;", is_forbidden ? 0xfffd : *at);
        else
            fputc(*at, out);
        at += is_forbidden ? 2 : 0;
    }
    text_deinit(&printable);
    text_deinit(&cut);
}

static void write_header(FILE *out, struct terminal_text *screen, const struct call_tree *tree,
                         bool is_whole)
{
    fprintf(out,
            "<g font-family=\"sans-serif\" font-size=\"12\">\n"
            "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">",
            MARGIN);
    write_text(out, summary_subject(screen, tree->profile), TITLE_COLUMNS);
    fprintf(out, "</text>\n<text x=\"%d\" y=\"44\" fill=\"#555\">%s%s</text>\n", MARGIN,
            describe_tree_total(screen, tree),
            is_whole
                ? ""
                : arena_format(&screen->scratch, "; calls deeper than %d are cut off", MOST_ROWS));
    fputs("</g>\n<g>\n", out);
    int x = WIDTH - MARGIN + LEGEND_GAP;
    for (int i = FAMILY_COUNT; i-- > 0;) {
        x -= 2 * LEGEND_GAP + (int)(COLUMN_WIDTH * (double)strlen(families[i].name));
        fprintf(out,
                "<rect x=\"%d\" y=\"34\" width=\"12\" height=\"12\" rx=\"2\" fill=\"%s\"/>"
                "<text x=\"%d\" y=\"44\">%s</text>\n",
                x, families[i].colour, x + LEGEND_GAP, families[i].name);
    }
    fputs("</g>\n", out);
}

static void write_box(FILE *out, const struct call_tree *tree, const struct box *box, double scale,
                      uint32_t height)
{
    const struct named_function *function = call_tree_function(tree, box->node);
    struct terminal_text screen = {0};
    double x = MARGIN + (double)box->start * scale;
    double width = (double)box->amount * scale;
    uint32_t y = height - MARGIN - box->depth * ROW_HEIGHT;
    fputs("<g><title>", out);
    write_text(out, function->label, SIZE_MAX);
    fprintf(out, ": %s, ", format_amount(&screen, tree->metric, box->amount));
    write_text(out, format_percent(&screen, box->amount, tree->total.amount, 1), SIZE_MAX);
    fprintf(out, "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>", x,
            y, width - MIN(width / 4, 1), ROW_HEIGHT - 1,
            families[function_family(function)].colour);
    size_t columns = (size_t)MAX((width - 6) / COLUMN_WIDTH, 0);
    if (columns >= MIN(SHORTEST_LABEL, text_width(function->label))) {
        fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW_HEIGHT - 5);
        write_text(out, function->label, columns);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
    terminal_text_deinit(&screen);
}

void svg_write(FILE *out, const struct call_tree *tree)
{
    double scale = (WIDTH - 2 * MARGIN) / (double)MAX(tree->total.amount, 1);
    boxes all = {0};
    bool is_whole = lay_out(tree, scale, &all);
    uint32_t height = HEADER_HEIGHT + vector_last(&all)->depth * ROW_HEIGHT + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            WIDTH, height, WIDTH, height);
    struct terminal_text screen = {0};
    write_header(out, &screen, tree, is_whole);
    for (size_t i = 1; i < all.count; i++)
        write_box(out, tree, &all.items[i], scale, height);
    fputs("</svg>\n", out);
    terminal_text_deinit(&screen);
    vector_deinit(&all);
}
