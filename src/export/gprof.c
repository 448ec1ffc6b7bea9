#include "export/gprof.h"

#include <inttypes.h>

#include "base/clock.h"

static const struct call_unit {
    const char *name;
    double ns;
} units[] = {{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}};

static uint64_t outer_calls(const struct row *row)
{
    return row->calls.count - row->calls.recursive;
}

/* The largest in which the slowest call takes at least 1. */
static const struct call_unit *choose_unit(const struct rows *rows)
{
    double slowest_ns = 0;
    vector_each (row, &rows->list)
        if (outer_calls(row) > 0)
            slowest_ns = MAX(slowest_ns, (double)row->total.amount / (double)outer_calls(row));
    const struct call_unit *unit = units;
    while (unit + 1 < units + COUNT_OF(units) && slowest_ns < unit->ns)
        unit++;
    return unit;
}

static void write_calls(struct text *out, const struct call_tree *tree, const struct row *row,
                        const struct call_unit *unit)
{
    double divisor = unit->ns * (double)outer_calls(row);
    if (outer_calls(row) == 0 || row->calls.obstacle > OBSTACLE_INLINED)
        text_format(out, " %8s %8s %8s", "", "", "");
    else if (row->total.amount > 0 && row_ns_per_call(tree, row) == 0)
        text_format(out, " %8" PRIu64 " %8s %8s", outer_calls(row), "", "");
    else
        text_format(out, " %8" PRIu64 " %8.2f %8.2f", outer_calls(row),
                    (double)row->self.amount / divisor, (double)row->total.amount / divisor);
}

void gprof_write_flat(struct text *out, const struct rows *rows)
{
    const struct call_tree *tree = rows->tree;
    const struct call_unit *unit = choose_unit(rows);
    text_format(out,
                "Flat profile:\n\nEach sample counts as %.2g seconds.\n"
                "  %%   cumulative   self              self     total\n"
                " time   seconds   seconds    calls %3s/call %3s/call  name\n",
                clock_seconds(tree->total.amount / MAX(tree->total.samples, 1)), unit->name,
                unit->name);
    uint64_t cumulative_ns = 0;
    vector_each (row, &rows->list) {
        if (row->self.amount == 0 && row->calls.count == 0)
            continue;
        cumulative_ns += row->self.amount;
        text_format(out, "%6.2f %9.2f %8.2f",
                    100.0 * (double)row->self.amount / (double)MAX(tree->total.amount, 1),
                    clock_seconds(cumulative_ns), clock_seconds(row->self.amount));
        write_calls(out, tree, row, unit);
        text_append(out, "  ");
        text_append_printable(out, tree->index->functions.items[row->function].distinct_name);
        text_append(out, "\n");
    }
}
