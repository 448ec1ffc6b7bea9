#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { NARROWEST_PAGE = 40, WIDEST_PAGE = 1000 };

struct page terminal_page(FILE *stream, size_t width)
{
    struct winsize size;
    long columns = strtol(getenv("COLUMNS") ?: "", NULL, 10);
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        width = size.ws_col;
    else if (columns > 0)
        width = (size_t)columns;
    bool has_colour = isatty(fileno(stream)) && !*(getenv("NO_COLOR") ?: "") &&
                      !string_equals(getenv("TERM") ?: "dumb", "dumb");
    return (struct page){MIN(MAX(width, NARROWEST_PAGE), WIDEST_PAGE), has_colour};
}

void terminal_show(FILE *stream, struct page *page)
{
    fputs(text_string(&page->text), stream);
    page_deinit(page);
}

void terminal_remark(const char *format, ...)
{
    struct text remark = {0};
    struct text shown = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&remark, format, arguments);
    va_end(arguments);
    text_append_printable(&shown, text_string(&remark));
    fprintf(stderr, "mixprof: %s\n", text_string(&shown));
    text_deinit(&remark);
    text_deinit(&shown);
}
