#include "debuginfo/addr2line/addr2line.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "debuginfo/addr2line/rtools.h"
#include "object/pe/pe.h"
#include "os/os.h"
#include "os/windows/programs.h"
#include "os/windows/wide.h"

/* The first question about a unit has it read whole, which for a large one takes seconds. */
enum { ANSWER_SECONDS = 30 };

/* An answer has any number of lines, so each question is followed by one about address 0. */
static const char end_of_answer[] = "0x0000000000000000\n??\n??:0\n";

struct addr2line {
    char *folder;
    char *copy;
    int handle;
    uint64_t image_base;
    struct text answer;
};

static bool write_copy(const struct object *object, const char *path)
{
    FILE *stream;
    struct output_stream *output = output_stream_open(path, &stream);
    if (!output)
        return false;
    bool is_written = fwrite(object->bytes, 1, object->size, stream) == object->size;
    return output_stream_close(output) && is_written;
}

/* addr2line gets its arguments in the system's code page, which may lack the letters of the user's
 * name. A short path, where the volume has those, is in ASCII. */
static char *shorten(const char *path)
{
    wchar_t *wide = wide_path(path);
    wchar_t shortened[MAX_PATH];
    DWORD length = GetShortPathNameW(wide, shortened, COUNT_OF(shortened));
    free(wide);
    return length > 0 && length < COUNT_OF(shortened) ? path_from_wide(shortened)
                                                      : heap_string(path);
}

static struct error *start(struct addr2line *program, const struct object *object, char *executable)
{
    program->folder = folder_make_temporary();
    program->copy = program->folder ? heap_format("%s/copy.dll", program->folder) : NULL;
    if (!program->copy || !write_copy(object, program->copy))
        return error_failure("cannot write a temporary copy for addr2line: %s", os_explain(errno));
    char *path = shorten(program->copy);
    program->handle =
        program_start_answering((char *[]){executable, "-a", "-f", "-i", "-e", path, NULL});
    struct error *error = program->handle < 0
                              ? error_failure("cannot run %s: %s", executable, os_explain(errno))
                              : NULL;
    free(path);
    return error;
}

struct error *addr2line_start(const struct object *object, struct addr2line **started)
{
    char *executable = rtools_find_addr2line();
    if (!executable)
        return error_failure("reading them takes addr2line.exe, which comes with Rtools");
    struct addr2line *program = HEAP_NEW(struct addr2line);
    *program =
        (struct addr2line){.handle = -1, .image_base = pe_file_of(object)->header.image_base};
    struct error *error = start(program, object, executable);
    free(executable);
    if (error)
        addr2line_stop(program);
    *started = error ? NULL : program;
    return error;
}

/* It ends when its input does, and file_remove waits for that. */
void addr2line_stop(struct addr2line *program)
{
    if (!program)
        return;
    if (program->handle >= 0)
        close(program->handle);
    if (program->folder) {
        file_remove(program->copy);
        folder_remove(program->folder);
    }
    free(program->copy);
    free(program->folder);
    text_deinit(&program->answer);
    free(program);
}

static bool is_whole(const char *answer)
{
    return string_ends_with(answer, end_of_answer);
}

/* `place` is "file:12", "file:12 (discriminator 3)" or "file:?". */
static struct addr2line_level parse_level(const char *function, char *place)
{
    struct addr2line_level level = {string_equals(function, "??") ? NULL : function, place};
    char *colon = strrchr(place, ':');
    if (colon) {
        *colon = '\0';
        level.line = (uint32_t)strtoul(colon + 1, NULL, 10);
    }
    return level;
}

struct error *addr2line_ask(struct addr2line *program, uint64_t address, addr2line_levels *levels)
{
    struct text *answer = &program->answer;
    levels->count = 0;
    text_truncate(answer, 0);
    char *question = heap_format("0x%" PRIx64 "\n0x0\n", program->image_base + address);
    bool is_answered = program_exchange(&program->handle, question, is_whole,
                                        ANSWER_SECONDS * NS_PER_SECOND, answer);
    free(question);
    if (!is_answered)
        return error_failure("addr2line could not read its debug information, or took too long");
    text_truncate(answer, answer->count - strlen(end_of_answer));
    char *rest = answer->items;
    string_split(&rest, "\n"); /* the address */
    for (char *function, *place;
         (function = string_split(&rest, "\n")) && (place = string_split(&rest, "\n"));)
        vector_push(levels, parse_level(function, place));
    return NULL;
}
