#include "cli/picture.h"

#include <errno.h>
#include <strings.h>

#include "os/os.h"

/* What dot needs to fit the picture on a page. */
static const struct picture pictures[] = {
    {".dot"},
    {".svg", {"-Tsvg"}},
    {".pdf", {"-Tpdf", "-Gsize=7.5,10.5"}},
    {".ps", {"-Tps2", "-Gsize=7.5,10.5"}},
    {".png", {"-Tpng"}},
};

const struct picture *picture_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(pictures); i++)
        if (strcasecmp(FIRST_OF(strrchr(path, '.'), ""), pictures[i].extension) == 0)
            return &pictures[i];
    return string_equals(path, "-") ? pictures : NULL;
}

struct error *picture_draw(char *program, const struct picture *picture, struct text *graph)
{
    bool is_drawn = program_transform(
        (char *[]){program, picture->options[0], picture->options[1], NULL}, graph);
    return is_drawn ? NULL
                    : error_failure("%s could not draw the graph%s; -o graph.dot writes it undrawn",
                                    program, errno == ETIMEDOUT ? " in five minutes" : "");
}
