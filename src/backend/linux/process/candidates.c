#include "backend/linux/process/candidates.h"

#include <unistd.h>

#include "backend/linux/process/access.h"

enum { CHOICES_NAMED = 8 };

/* A recorder has R's file mapped too, but not as code. */
static bool is_code_of_r(const char *mapping)
{
    return strstr(mapping, " r-xp ") &&
           (strstr(mapping, "/libR.so") || string_ends_with(mapping, "/bin/exec/R") ||
            string_ends_with(mapping, "/bin/exec/R (deleted)"));
}

/* R itself, or a program that has loaded it, as RStudio's rsession and Positron's ark have. */
static bool has_r(pid_t pid)
{
    struct text maps = {0};
    bool has_r = false;
    proc_read(pid, "maps", &maps);
    for (char *rest = maps.items, *line; !has_r && (line = strsep(&rest, "\n"));)
        has_r = is_code_of_r(line);
    text_deinit(&maps);
    return has_r;
}

struct member {
    pid_t pid;
    struct proc_status status;
};

typedef VECTOR(struct member) member_vector;

static int compare_ages(const void *a, const void *b)
{
    return COMPARE(((const struct member *)b)->status.age_ns,
                   ((const struct member *)a)->status.age_ns);
}

static member_vector list_members(void)
{
    pid_vector all = {0};
    member_vector members = {0};
    proc_list_processes(&all);
    vector_each (pid, &all) {
        struct member member = {*pid};
        if (proc_status(*pid, &member.status))
            vector_push(&members, member);
    }
    vector_deinit(&all);
    vector_sort(&members, compare_ages);
    return members;
}

void backend_list_processes(pid_vector *pids)
{
    member_vector members = list_members();
    vector_each (member, &members)
        if ((geteuid() == 0 || member->status.user == geteuid()) && has_r(member->pid))
            vector_push(pids, member->pid);
    vector_deinit(&members);
}

void candidates_below(pid_t pid, pid_vector *pids)
{
    member_vector members = list_members();
    pid_vector parents = {0};
    vector_push(&parents, pid);
    for (size_t i = 0; i < parents.count && i <= members.count; i++)
        vector_each (member, &members) {
            if (member->status.parent != parents.items[i])
                continue;
            pid_vector *list = has_r(member->pid) ? pids : &parents;
            vector_push(list, member->pid);
        }
    vector_deinit(&parents);
    vector_deinit(&members);
}

static struct error *explain_choice(const struct proc_status *status, const pid_vector *below)
{
    struct text maps = {0};
    bool is_open = proc_read(status->process, "maps", &maps) && maps.count > 0;
    text_deinit(&maps);
    if (below->count == 0)
        return FIRST_OF((is_open ? NULL : access_check(status->process)),
                        error_failure("there is no R in process %d (%s), or below it",
                                      status->process, status->name));

    struct text list = {0};
    for (size_t i = 0; i < MIN(below->count, CHOICES_NAMED); i++)
        text_format(&list, "%s%d", i ? ", " : "", below->items[i]);
    struct error *error = error_failure(
        "process %d (%s) has %zu R processes below it; name one: %s%s", status->process,
        status->name, below->count, text_string(&list), below->count > CHOICES_NAMED ? "..." : "");
    text_deinit(&list);
    return error;
}

struct error *backend_find_process(pid_t id, pid_t *pid)
{
    struct proc_status status;
    if (!proc_status(id, &status))
        return error_failure("there is no process %d", id);
    *pid = status.process;
    if (has_r(*pid))
        return NULL;

    pid_vector below = {0};
    candidates_below(*pid, &below);
    struct error *error = below.count == 1 ? NULL : explain_choice(&status, &below);
    if (below.count == 1)
        *pid = below.items[0];
    vector_deinit(&below);
    return error;
}

struct process_description backend_describe_process(pid_t pid)
{
    struct proc_status status;
    proc_status(pid, &status);
    return (struct process_description){FIRST_OF(proc_command(pid), heap_string(status.name)),
                                        status.age_ns, proc_cpu_ns(pid), status.state == 'T'};
}
