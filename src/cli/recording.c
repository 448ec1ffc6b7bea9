#include "cli/recording.h"

#include "base/rates.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cli/window.h"
#include "report/summary.h"

struct error *recording_finish(struct recording *recording, const struct recording_texts *texts)
{
    static const char *const modes[] = {"sampled", "exact"};
    unsigned mode = 0;
    struct error *error = option_choice("--memory", texts->memory, modes, COUNT_OF(modes), &mode);
    recording->on_window = window_save;
    recording->memory = texts->wants_memory ? MEMORY_SAMPLED + mode : MEMORY_OFF;
    return error ?: option_integer("--rate", texts->rate, 1, RATE_LIMIT_HZ, &recording->rate_hz);
}

struct error *recording_summarise(const char *path, FILE *stream)
{
    struct reading reading = {path, .selection.reads_memory = true};
    struct error *error = reading_open(&reading, VIEW_FUNCTIONS);
    if (!error) {
        struct page page = terminal_page(stream, PAGE_DEFAULT_WIDTH);
        summary_write(&page, reading.view, SUMMARY_AFTER_RUN);
        fputc('\n', stream);
        terminal_show(stream, &page);
    }
    reading_close(&reading);
    return error;
}
