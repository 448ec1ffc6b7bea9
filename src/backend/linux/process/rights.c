#include "backend/linux/process/rights.h"

#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/linux/process/proc.h"
#include "backend/linux/process/roots.h"

/* The numbers on one line of /proc/PID/status. */
static void read_ids(const struct text *status, const char *label, id_vector *ids)
{
    const char *at = strstr(text_string(status), label);
    ids->count = 0;
    for (at = at ? at + strlen(label) : ""; *(at += strspn(at, " \t")) >= '0' && *at <= '9';) {
        char *end;
        vector_push(ids, (uint32_t)strtoul(at, &end, 10));
        at = end;
    }
}

/* A container's administrator could swap a link as it is followed, and lead outside. */
static bool has_same_root(pid_t pid)
{
    struct file_view theirs = file_view_of(pid);
    struct file_view own = file_view_own();
    return theirs.root_device == own.root_device && theirs.root_inode == own.root_inode;
}

struct rights rights_of_process(pid_t pid)
{
    /* The real, effective, saved and file system ids. */
    enum { FILE_SYSTEM_ID = 3 };
    struct rights rights = {.user = (uid_t)-1, .group = (gid_t)-1};
    struct text status = {0};
    id_vector ids = {0};
    proc_read(pid, "status", &status);
    read_ids(&status, "\nUid:", &ids);
    rights.user = ids.count > FILE_SYSTEM_ID ? ids.items[FILE_SYSTEM_ID] : rights.user;
    read_ids(&status, "\nGid:", &ids);
    rights.group = ids.count > FILE_SYSTEM_ID ? ids.items[FILE_SYSTEM_ID] : rights.group;
    read_ids(&status, "\nGroups:", &ids);
    vector_each (id, &ids)
        vector_push(&rights.groups, *id);
    vector_deinit(&ids);
    text_deinit(&status);

    int count = MAX(getgroups(0, NULL), 0);
    vector_reserve(&rights.own_groups, (size_t)count);
    count = getgroups(count, rights.own_groups.items);
    rights.own_groups.count = (size_t)MAX(count, 0);
    rights.are_another_users = rights.user != geteuid();
    bool has_other_root = geteuid() == 0 && !has_same_root(pid);
    rights.forbid_sources = !rights_assume(&rights) || has_other_root;
    rights_resign(&rights);
    return rights;
}

/* libc's setgroups would change every thread. The other two tell of failure only by what they
 * return the next time. */
static bool set_ids(uid_t user, gid_t group, const gid_t *groups, size_t count)
{
    bool has_groups = syscall(SYS_setgroups, count, groups) == 0;
    setfsgid(group);
    setfsuid(user);
    return has_groups && (gid_t)setfsgid((gid_t)-1) == group && (uid_t)setfsuid((uid_t)-1) == user;
}

bool rights_assume(const struct rights *rights)
{
    return !rights->are_another_users ||
           set_ids(rights->user, rights->group, rights->groups.items, rights->groups.count);
}

void rights_resign(const struct rights *rights)
{
    if (rights->are_another_users)
        set_ids(geteuid(), getegid(), rights->own_groups.items, rights->own_groups.count);
}

void rights_deinit(struct rights *rights)
{
    vector_deinit(&rights->groups);
    vector_deinit(&rights->own_groups);
}
