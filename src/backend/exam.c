#include "backend/exam.h"

#include "debuginfo/debuginfo.h"
#include "sampler/known_r.h"

void exam_say(struct exam *exam, enum verdict verdict, const char *format, ...)
{
    struct text finding = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&finding, format, arguments);
    va_end(arguments);
    exam->report(exam->state, verdict, text_string(&finding));
    text_deinit(&finding);
}

void exam_check_r(struct exam *exam, const char *home, const char *library)
{
    struct object *object = object_open_path(library);
    struct known_r r = probe_r(
        object, &(struct entry_process){.r_library = (char *)library, .r_home = (char *)home});
    const char *version = r.version ? r.version : "of unknown version";
    if (r.problem)
        exam_say(exam, VERDICT_LIMITED, "%s Native functions are recorded.", r.problem);
    else if (!r.internals.bytecode || !r.internals.bytecode_pc || !r.internals.promises)
        exam_say(exam, VERDICT_LIMITED,
                 "R %s in %s: its functions are recorded, but this build hides the current line of "
                 "byte-compiled code, or who wrote an argument.",
                 version, home);
    else
        exam_say(exam, VERDICT_GOOD, "R %s in %s: functions, builtins and lines are recorded.",
                 version, home);
    if (object)
        object_close(object);
    free(r.version);
    free(r.problem);
}

void exam_check_debug_information(struct exam *exam)
{
    const char *problems[] = {debuginfo_check_server(), debuginfo_check_formats()};
    for (size_t i = 0; i < COUNT_OF(problems); i++)
        if (problems[i])
            exam_say(exam, VERDICT_LIMITED, "%s", problems[i]);
}
