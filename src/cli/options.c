#include "cli/options.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "os/os.h"

enum { FIRST_LONG_CODE = 256, LONGEST_SECONDS = 1000000000 };

typedef VECTOR(struct option_rule) rule_vector;

static const char selection_help[] =
    "\nSelection:\n"
    "  --focus RE       keep the stacks that pass through a matching function\n"
    "  --ignore RE      drop them\n"
    "  --hide RE        take matching functions out of every stack\n"
    "  --package NAME   keep the stacks that pass through it; list only its functions\n"
    "  --library RE     likewise for a shared library\n"
    "  --thread ID|RE   keep a thread, by id or name; \"main\" is each main thread\n"
    "  --process ID|RE  keep a process, by id or command\n"
    "  --region RE      keep the time inside a region that the program marked\n"
    "  --from S, --to S keep the time between, in seconds from the start\n"
    "  --metric M       cpu (the default), or wall to see waiting too; after\n"
    "                   run --memory: alloc, allocs, peak, leaked or copied\n"
    "  --mine[=NAME]    charge library code to your code, or to a package or a file\n"
    "  --no-native      hide compiled code's frames; their time goes to R's\n"
    "  --work           leave out start-up and loading, as the summary does\n"
    "  --source-path D  look in this folder for sources that the profile lacks\n"
    "  --raw            show every frame, the interpreter's too\n"
    "  --full-names     tell C++ overloads and template instances apart\n"
    "RE is a POSIX extended regular expression, or a name exactly as it is printed.\n";

void print_help(const struct command *command)
{
    fputs(command->help, stdout);
    if (command->takes_selection)
        fputs(selection_help, stdout);
}

struct error *option_choice(const char *option, const char *text, const char *const *choices,
                            size_t count, unsigned *result)
{
    if (!text)
        return NULL;
    for (unsigned i = 0; i < count; i++)
        if (string_equals(text, choices[i])) {
            *result = i;
            return NULL;
        }
    struct text list = {0};
    for (size_t i = 0; i < count; i++)
        text_format(&list, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", choices[i]);
    struct error *error = error_usage("%s takes %s, not '%s'", option, text_string(&list), text);
    text_deinit(&list);
    return error;
}

struct error *option_format(const char *text, enum output_format *format)
{
    static const char *const names[] = {"text", "tsv", "json"};
    return option_choice("--format", text, names, COUNT_OF(names), format);
}

struct error *option_integer(const char *option, const char *text, uint32_t least, uint32_t most,
                             uint32_t *result)
{
    if (!text)
        return NULL;
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < least || value > most)
        return error_usage("%s takes a whole number from %u to %u, not '%s'", option, least, most,
                           text);
    *result = (uint32_t)value;
    return NULL;
}

struct error *option_percent(const char *option, const char *text, double most, double *share)
{
    if (!text)
        return NULL;
    char *end;
    double percent = strtod(text, &end);
    if (end == text || (*end && !string_equals(end, "%")) || !(percent >= 0 && percent <= most))
        return error_usage("%s takes a percentage from 0 to %g, not '%s'", option, most, text);
    *share = percent / 100;
    return NULL;
}

struct error *option_seconds(const char *option, const char *text, uint64_t *ns)
{
    if (!text)
        return NULL;
    char *end;
    double seconds = strtod(text, &end);
    if (end == text || (*end && !string_equals(end, "s")) ||
        !(seconds >= 0 && seconds < LONGEST_SECONDS))
        return error_usage("%s takes seconds, such as 1.5, not '%s'", option, text);
    *ns = (uint64_t)llround(seconds * (double)NS_PER_SECOND);
    return NULL;
}

/* The selection's options whose values need checking. */
struct selection_texts {
    const char *metric;
    const char *from;
    const char *to;
};

static void add_selection_rules(rule_vector *rules, struct selection *selection,
                                struct selection_texts *texts)
{
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
        if (filter != FILTER_FUNCTION)
            vector_push(rules, (struct option_rule){filter_names[filter],
                                                    .list = &selection->filters[filter]});
    vector_push(rules, (struct option_rule){"metric", .text = &texts->metric});
    vector_push(rules, (struct option_rule){"from", .text = &texts->from});
    vector_push(rules, (struct option_rule){"to", .text = &texts->to});
    vector_push(rules, (struct option_rule){"mine", .flag = &selection->is_only_mine,
                                            .list = &selection->my_packages});
    vector_push(rules, (struct option_rule){"source-path", .list = &selection->source_paths});
    vector_push(rules, (struct option_rule){"no-native", .flag = &selection->hides_native});
    vector_push(rules, (struct option_rule){"work", .flag = &selection->is_only_work});
    vector_push(rules, (struct option_rule){"raw", .flag = &selection->is_raw});
    vector_push(rules, (struct option_rule){"full-names", .flag = &selection->uses_full_names});
}

static struct error *finish_selection(struct selection *selection,
                                      const struct selection_texts *texts)
{
    const char *names[METRIC_CHOICES];
    for (int i = 0; i < METRIC_CHOICES; i++)
        names[i] = metrics[i].name;
    struct error *error =
        option_choice("--metric", texts->metric, names, METRIC_CHOICES, &selection->metric);
    if (!error)
        error = option_seconds("--from", texts->from, &selection->from_ns);
    if (!error)
        error = option_seconds("--to", texts->to, &selection->to_ns);
    vector_each (name, &selection->my_packages)
        *name = path_from_user(*name);
    vector_each (folder, &selection->source_paths)
        *folder = path_from_user(*folder);
    vector_each (folder, &selection->source_paths)
        if (!error && !path_is_folder(*folder))
            error = error_usage("--source-path takes a folder, and %s is not one%s", *folder,
                                string_ends_with(*folder, ".gz") ? "; unpack it first" : "");
    if (!error && texts->to && selection->to_ns <= selection->from_ns)
        error = error_usage("--to must be later than %s", texts->from ? "--from" : "the start");
    return error;
}

static const struct option_rule *find_rule(const rule_vector *rules, int code)
{
    if (code >= FIRST_LONG_CODE)
        return &rules->items[code - FIRST_LONG_CODE];
    vector_each (rule, rules)
        if (rule->letter == code)
            return rule;
    return NULL;
}

static struct error *explain_option(const struct command *command, int code, const char *word)
{
    char letter[] = {'-', (char)optopt, '\0'};
    if (optopt > 0 && optopt < FIRST_LONG_CODE)
        word = letter;
    /* MinGW's getopt_long gives this code for a value that is not wanted, too. */
    if (code == ':' && !strchr(word, '='))
        return error_usage("%s needs a value", word);
    if (optopt >= FIRST_LONG_CODE)
        return error_usage("%.*s takes no value", (int)strcspn(word, "="), word);
    return error_usage("%s has no option %s; see mixprof %s --help", command->name, word,
                       command->name);
}

static struct error *read_options(const struct command *command, char **arguments,
                                  const rule_vector *rules, struct operands *operands)
{
    struct option *names = heap_array(rules->count + 1, sizeof *names);
    struct text letters = {0};
    text_append(&letters, command->runs_program ? "+:" : ":");
    for (size_t i = 0, named = 0; i < rules->count; i++) {
        const struct option_rule *rule = &rules->items[i];
        if (rule->name)
            names[named++] = (struct option){
                rule->name,
                rule->flag && (rule->list || rule->text) ? optional_argument : !rule->flag, NULL,
                FIRST_LONG_CODE + (int)i};
        if (rule->letter)
            text_format(&letters, "%c%s", rule->letter, rule->flag ? "" : ":");
    }
    int count = 0;
    while (arguments[count])
        count++;
    struct error *error = NULL;
    int after_options = 1;
    optind = 0; /* one command may hand over to another */
    for (int code;
         !error && (code = getopt_long(count, arguments, text_string(&letters), names, NULL)) != -1;
         after_options = optind) {
        const struct option_rule *rule = find_rule(rules, code);
        if (!rule) {
            error = explain_option(command, code, arguments[optind - 1]);
            break;
        }
        if (rule->flag)
            *rule->flag = true;
        if (rule->text)
            *rule->text = optarg;
        if (rule->list && optarg)
            vector_push(rule->list, optarg);
    }
    *operands =
        (struct operands){arguments + optind, (size_t)(count - optind), optind > after_options};
    text_deinit(&letters);
    free(names);
    return error;
}

struct error *options_parse(const struct command *command, char **arguments,
                            const struct option_rule *rules, struct selection *selection,
                            struct operands *operands)
{
    bool wants_help = false;
    struct selection_texts texts = {0};
    rule_vector all = {0};
    vector_push(&all, (struct option_rule){"help", 'h', &wants_help});
    for (; rules->name || rules->letter; rules++)
        vector_push(&all, *rules);
    if (selection)
        add_selection_rules(&all, selection, &texts);
    struct error *error = read_options(command, arguments, &all, operands);
    vector_deinit(&all);
    if (wants_help) {
        print_help(command);
        exit(EXIT_SUCCESS);
    }
    return error || !selection ? error : finish_selection(selection, &texts);
}
