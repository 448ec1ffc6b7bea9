#include <stdio.h>

#include "backend/linux/launch/environment.h"
#include "cli/options.h"
#include "report/terminal_text.h"

enum { CFLAGS, LIBS, PRELOAD, PART_COUNT };

/* R puts the system's folders on the search path, and only the older kind of run path comes first.
 */
static struct error *print_part(struct terminal_text *screen, int part, const char *folder)
{
    const char *quoted = format_shell_word(screen, folder);
    if (part == CFLAGS)
        printf("-I%s/include\n", quoted);
    else if (part == LIBS)
        printf("-L%s -Wl,--disable-new-dtags -Wl,-rpath,%s -Wl,--push-state,--no-as-needed "
               "-lprofiler -Wl,--pop-state\n",
               quoted, quoted);
    else if (!strchr(folder, ' '))
        printf("%s/libprofiler.so.0\n", folder);
    else
        return error_failure("LD_PRELOAD cannot take a path with a space; make a link to "
                             "%s/libprofiler.so.0 in a folder without one, and preload that",
                             quoted);
    return NULL;
}

static struct error *execute(const struct command *command, char **arguments)
{
    bool wants[PART_COUNT] = {false};
    const struct option_rule rules[] = {{"cflags", .flag = &wants[CFLAGS]},
                                        {"libs", .flag = &wants[LIBS]},
                                        {"preload", .flag = &wants[PRELOAD]},
                                        {0}};
    struct operands operands;
    struct error *error = options_parse(command, arguments, rules, NULL, &operands);
    if (!error && (operands.count > 0 || !(wants[CFLAGS] || wants[LIBS] || wants[PRELOAD])))
        return error_usage("config takes --cflags, --libs or --preload; see mixprof config --help");

    char *support = NULL;
    struct terminal_text screen = {0};
    error = FIRST_OF(error, environment_find_support(&support));
    for (int part = 0; part < PART_COUNT && !error; part++)
        if (wants[part])
            error =
                print_part(&screen, part, arena_format(&screen.scratch, "%s/gperftools", support));
    terminal_text_deinit(&screen);
    free(support);
    return error;
}

const struct command config_command = {
    "config",
    "print the flags for using mixprof in place of gperftools",
    "Usage: mixprof config --cflags | --libs | --preload\n"
    "\n"
    "mixprof has its own libprofiler.so and <gperftools/profiler.h>, in a folder of\n"
    "their own. They write gperftools' file, and beside it a full NAME.mixprof.\n"
    "\n"
    "Options:\n"
    "  --cflags   the compiler's flags, for PKG_CPPFLAGS\n"
    "  --libs     the linker's, for PKG_LIBS\n"
    "  --preload  the library, for LD_PRELOAD\n"
    "\n"
    "Examples:\n"
    "  LD_PRELOAD=$(mixprof config --preload) CPUPROFILE=myprof.log R -f x.R\n"
    "  PKG_LIBS=$(mixprof config --libs) R CMD INSTALL mypackage\n",
    execute,
};
