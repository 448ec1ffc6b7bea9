/* The stand-ins for oprofile's three commands. */
#include <stdio.h>

#include "cli/old_flags.h"
#include "cli/reading.h"
#include "export/legacy_reports.h"
#include "os/os.h"

static struct error *operf(const struct command *command, char **arguments)
{
    static const struct old_flags refused[] = {
        {"--events -e*", "mixprof samples time, and mixprof run --rate HZ sets how often"},
        {"--system-wide -s", "use mixprof run --all-processes, or mixprof attach PID"},
        {"--pid -p*", "use mixprof attach PID"},
        {"--vmlinux -k", "time in the kernel goes to the code that asked for it"},
        {"--session-dir -d", "use mixprof run -o FILE"},
        {"--append -a", "use mixprof merge FILE... -o OUT"},
        {"--separate-cpu -c", "use mixprof report --by thread"},
        {0},
    };
    bool is_always_so;
    const struct option_rule rules[] = {{"callgraph", 'g', &is_always_so},
                                        {"separate-thread", 't', &is_always_so},
                                        {"lazy-conversion", 'l', &is_always_so},
                                        {0}};
    struct operands operands;
    struct error *error = FIRST_OF(old_flags_refuse(command, arguments, refused),
                                   options_parse(command, arguments, rules, NULL, &operands));
    if (error || operands.count == 0)
        return FIRST_OF(error,
                        error_usage("operf needs a command, as in mixprof operf Rscript x.R"));

    string_vector words = {0};
    vector_push(&words, "run");
    vector_push(&words, "--");
    for (size_t i = 0; i <= operands.count; i++)
        vector_push(&words, operands.items[i]);
    error = run_command.execute(&run_command, (char **)words.items);
    vector_deinit(&words);
    return error;
}

static const struct old_flags refused_in_reading[] = {
    {"--callgraph -c", "use mixprof callers"},
    {"--assembly -a --details -d", "use mixprof annotate --asm"},
    {"--debug-info -g", "use mixprof report --by line"},
    {"--xml -X", "use mixprof report --format json"},
    {"--threshold -t* --sort --reverse-sort -r", "use mixprof report --limit N --sort ORDER"},
    {"--include-symbols -i --exclude-symbols -e", "use mixprof report --focus RE, or --ignore RE"},
    {"--include-file --exclude-file", "use mixprof annotate --source PATH"},
    {"--search-dirs --base-dirs -b", "use mixprof annotate --source-path FOLDER"},
    {"--output-file --output-dir -o", "redirect the output, or use mixprof view -o FILE.html"},
    {"--session-dir --image-path -p --root -R",
     "the profile has its own names; use mixprof report FILE"},
    {"--merge -m", "use mixprof report --by thread, or mixprof merge"},
    {"--demangle -D --long-filenames -f", "use mixprof report --full-names"},
    {"--accumulated --global-percent --exclude-dependent -x --show-address -w --no-header -n",
     "use mixprof report"},
    {0},
};

/* oprofile knows an image by its path, and a copy of it may have been the one that was loaded. */
static struct error *parse_images(const struct command *command, char **arguments,
                                  const struct option_rule *rules, struct reading *reading)
{
    struct operands images;
    struct error *error = FIRST_OF(old_flags_refuse(command, arguments, refused_in_reading),
                                   options_parse(command, arguments, rules, NULL, &images));
    for (size_t i = 0; !error && i < images.count; i++) {
        const char *image = images.items[i];
        image += string_starts_with(image, "image:") ? strlen("image:") : 0;
        vector_push(&reading->selection.filters[FILTER_LIBRARY], path_base(path_from_user(image)));
    }
    return error;
}

static struct error *finish(struct reading *reading, struct text *out, struct error *error)
{
    fputs(text_string(out), stdout);
    text_deinit(out);
    reading_close(reading);
    return error;
}

static struct error *opreport(const struct command *command, char **arguments)
{
    struct reading reading = {PROFILE_DEFAULT_PATH};
    struct text out = {0};
    bool by_symbol = false;
    const struct option_rule rules[] = {{"symbols", 'l', &by_symbol}, {0}};
    struct error *error = FIRST_OF(parse_images(command, arguments, rules, &reading),
                                   reading_open(&reading, TREE_FUNCTIONS));
    if (!error)
        old_opreport(&out, reading.tree, by_symbol);
    return finish(&reading, &out, error);
}

static struct error *opannotate(const struct command *command, char **arguments)
{
    struct reading reading = {PROFILE_DEFAULT_PATH};
    struct text out = {0};
    const struct option_rule rules[] = {{"source", 's', &(bool){false}}, {0}};
    struct error *error = FIRST_OF(parse_images(command, arguments, rules, &reading),
                                   reading_open(&reading, TREE_LINES));
    if (!error)
        old_opannotate(&out, reading.tree);
    if (!error && out.count == 0)
        error = error_failure(
            "no sample there has a source line; mixprof annotate says how to get them");
    return finish(&reading, &out, error);
}

const struct command operf_command = {
    "operf",
    "stand in for oprofile's operf",
    "Usage: mixprof operf COMMAND [ARGS]\n"
    "\n"
    "The same as mixprof run -- COMMAND. It needs no root.\n"
    "\n"
    "Example:\n"
    "  mixprof operf Rscript analysis.R\n",
    operf,
    .runs_program = true,
};

const struct command opreport_command = {
    "opreport",
    "stand in for oprofile's opreport",
    "Usage: mixprof opreport [-l] [LIBRARY]\n"
    "\n"
    "Lists the samples of profile.mixprof by library, or with -l by function.\n"
    "\n"
    "Example:\n"
    "  mixprof opreport -l mypackage/src/mypackage.so\n",
    opreport,
};

const struct command opannotate_command = {
    "opannotate",
    "stand in for oprofile's opannotate",
    "Usage: mixprof opannotate --source [LIBRARY]\n"
    "\n"
    "Prints the sampled files of profile.mixprof, with each line's samples.\n"
    "\n"
    "Example:\n"
    "  mixprof opannotate --source mypackage.so\n",
    opannotate,
};
