#include "cli/picture.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"

enum { PICTURE_LIMIT = 1 << 30 };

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
        if (strcasecmp(strrchr(path, '.') ?: "", pictures[i].extension) == 0)
            return &pictures[i];
    return string_equals(path, "-") ? pictures : NULL;
}

struct error *picture_draw(char *program, const struct picture *picture, struct text *graph)
{
    int input = memfd_create("graph", MFD_CLOEXEC);
    int output = memfd_create("picture", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    char *arguments[] = {program, picture->options[0], picture->options[1], NULL};
    char *path = heap_format("/proc/self/fd/%d", output);
    pid_t child;
    int status = -1;
    if (pwrite(input, graph->items, graph->count, 0) == (ssize_t)graph->count &&
        posix_spawn(&child, program, &actions, NULL, arguments, environ) == 0)
        waitpid(child, &status, 0);
    bool is_drawn = status == 0 && file_read(path, PICTURE_LIMIT, graph);
    free(path);
    posix_spawn_file_actions_destroy(&actions);
    close(input);
    close(output);
    return is_drawn ? NULL
                    : error_failure("%s could not draw the graph; -o graph.dot writes it undrawn",
                                    program);
}
