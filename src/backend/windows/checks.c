/* What `mixprof doctor` finds out on Windows. */
#include "backend/exam.h"
#include "backend/windows/guard.h"
#include "backend/windows/variables.h"

static void check_installation(struct exam *exam)
{
    string_vector variables = {0};
    const char *support = NULL;
    struct error *error =
        FIRST_OF(variables_for_children(&exam->scratch, &variables, &support), guard_start());
    if (error)
        exam_say(exam, VERDICT_BAD, "Nothing can be recorded: %s.", error->message);
    else
        exam_say(exam, VERDICT_GOOD, "mixprof's files are in %s.", support);
    error_destroy(error);
    vector_deinit(&variables);
}

static void check_r(struct exam *exam)
{
    char *rscript = backend_find_rscript();
    if (!rscript) {
        exam_say(exam, VERDICT_BAD,
                 "There is no R on PATH or in the registry. Install R 4.2 or later.");
        return;
    }
    char *home = path_parent(rscript, 3);
    const char *library = arena_format(&exam->scratch, "%s/bin/x64/R.dll", home);
    if (path_exists(library))
        exam_check_r(exam, home, library);
    else
        exam_say(exam, VERDICT_LIMITED, "%s is not in R's own folder, so its R was not checked.",
                 rscript);
    free(home);
    free(rscript);
}

void backend_check(void (*report)(void *state, enum verdict verdict, const char *text), void *state)
{
    struct exam exam = {report, state};
    check_installation(&exam);
    check_r(&exam);
    exam_check_debug_information(&exam);
    exam_say(
        &exam, VERDICT_LIMITED,
        "Code that R compiles during a recording has names and lines. An installed package has "
        "few names and no lines, since R strips it; the summary gives the command to rebuild one.");
    exam_say(&exam, VERDICT_LIMITED,
             "On Windows, memory is not recorded and calls are not counted.");
    arena_deinit(&exam.scratch);
}
