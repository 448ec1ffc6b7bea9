#include "report/ending.h"

#include <signal.h>

#include "report/source_lines.h"

enum { INNER_FRAMES = 8, OUTER_FRAMES = 3 };

static void write_status(struct page *page, const struct profile *profile)
{
    uint32_t count = profile->counts[TABLE_RUN];
    uint32_t failures = 0;
    for (uint32_t i = 1; i <= count; i++)
        failures += profile->runs[i].exit_signal != 0 || profile->runs[i].exit_status != 0;
    const struct run *run = &profile->runs[1];
    if (count > 1 && failures > 0)
        page_paragraph(page, "%u of them failed.", failures);
    else if (run->exit_signal != 0)
        page_paragraph(page, "It was ended by signal %u (%s).", run->exit_signal,
                       strsignal((int)run->exit_signal));
    else if (run->exit_status != 0)
        page_paragraph(page, "It ended with exit status %u.", run->exit_status);
}

/* A program's own handler for the fault may raise the signal again. Its frames are above the
 * agent's, which called it. */
static uint32_t stack_at_fault(const struct view *view)
{
    const struct profile *profile = view->profile;
    uint32_t fault = view->census->crash.stack;
    for (uint32_t node = fault; node != 0; node = profile->stacks[node].parent) {
        uint32_t function = profile->frames[profile->stacks[node].frame].function;
        const char *name = profile->functions[function].name;
        if ((view->roster->traits[function] & TRAIT_AGENT) && name &&
            string_equals(name, "on_fatal_signal"))
            fault = profile->stacks[profile->stacks[node].parent].parent;
    }
    return fault;
}

static void write_crash(struct page *page, const struct view *view)
{
    const struct profile *profile = view->profile;
    const struct thread *thread = &profile->threads[view->census->crash.thread];
    const struct process *process = &profile->processes[thread->process];
    struct folder folder = {profile, view->roster, view->selection->is_raw};
    struct source_lines sources = {view};
    folder_fold(&folder, 0, stack_at_fault(view));
    page_blank_line(page);
    page_heading(page, "Process %u crashed%s (%s); innermost first:", process->pid,
                 thread->is_main ? "" : " in another thread",
                 process->crash_signal ? strsignal((int)process->crash_signal) : "by a signal");
    struct grid grid = {"slsc", "  ", .lacks_heading = true};
    size_t count = folder.frames.count;
    for (size_t i = 0; i < count; i++) {
        if (i < INNER_FRAMES || i + OUTER_FRAMES >= count || view->selection->is_raw)
            frame_add_row(page, &grid, &sources, &folder.frames.items[count - 1 - i]);
        else if (i == INNER_FRAMES)
            GRID_ROW(&grid, "...", "", "", "summary --raw shows every frame");
    }
    page_grid(page, &grid);
    source_lines_deinit(&sources);
    folder_deinit(&folder);
}

void ending_write(struct page *page, const struct view *view)
{
    write_status(page, view->profile);
    if (view->census->crash.stack != 0)
        write_crash(page, view);
}
