/* os/os.h on Windows. The program starts itself in several roles. */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "os/os.h"
#include "os/windows/errors.h"
#include "os/windows/programs.h"
#include "os/windows/wide.h"

static char *self;

static int play(char **arguments)
{
    const char *role = arguments[0];
    char line[256];
    if (string_equals(role, "--arguments"))
        for (char **argument = arguments + 1; *argument; argument++)
            printf("<%s>", *argument);
    if (string_equals(role, "--signal"))
        SetEvent((HANDLE)(uintptr_t)strtoull(arguments[1], NULL, 10));
    if (string_equals(role, "--lock"))
        return file_open_locked(arguments[1]) < 0 && errno == EBUSY;
    while (string_equals(role, "--echo") && fgets(line, sizeof line, stdin))
        if (line[0] != '#' && printf("got %.*s\r\n", (int)strcspn(line, "\n"), line) > 0)
            fflush(stdout);
    return 0;
}

static void check_arguments(void)
{
    char *arguments[] = {self,    "--arguments", "",          "a b", "\"",           "a\\",
                         "a b\\", "\\\\\"x\"\"", "é漢🙂", "*",   "%PATH% & ^\n", NULL};
    struct text expected = {0};
    for (char **argument = arguments + 2; *argument; argument++)
        text_format(&expected, "<%s>", *argument);
    struct text text = {0};
    CHECK(program_transform(arguments, &text), "%s", os_explain(errno));
    CHECK(string_equals(text_string(&text), text_string(&expected)), "%s", text_string(&text));
    text_truncate(&text, 0);
    text_append(&text, "a\nb\n");
    CHECK(program_transform((char *[]){self, "--echo", NULL}, &text) &&
              string_equals(text_string(&text), "got a\r\ngot b\r\n"),
          "%s", text_string(&text));
}

static void check_inheritance(void)
{
    HANDLE event = CreateEventW(&(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), NULL, TRUE},
                                TRUE, FALSE, NULL);
    char *number = heap_format("%llu", (unsigned long long)(uintptr_t)event);
    CHECK(program_transform((char *[]){self, "--signal", number, NULL}, &(struct text){0}),
          "it must start");
    CHECK(WaitForSingleObject(event, 0) == WAIT_TIMEOUT, "a child must get no other handle");
}

static bool has_two_lines(const char *answer)
{
    return strchr(answer, '\n') != strrchr(answer, '\n');
}

static void check_answers(void)
{
    int handle = program_start_answering((char *[]){self, "--echo", NULL});
    struct text answer = {0};
    CHECK(program_exchange(&handle, "a\nb\n", has_two_lines, 60 * NS_PER_SECOND, &answer) &&
              program_ask(&handle, "c", &answer),
          "%s", os_explain(errno));
    CHECK(string_equals(text_string(&answer), "got a\ngot b\ngot c"), "%s", text_string(&answer));
    CHECK(!program_exchange(&handle, "#\n", has_two_lines, 100 * NS_PER_MS, &answer) &&
              errno == ETIMEDOUT && handle == -1,
          "silence must end the wait");
    handle = program_start_answering((char *[]){"no-such-program", NULL});
    CHECK(!program_ask(&handle, "a", &answer), "a missing program cannot answer");
}

static sqlite3 *create_database(const char *path, const char *sql)
{
    sqlite3 *database;
    CHECK(sqlite3_open(path, &database) == SQLITE_OK &&
              sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK,
          "%s", path);
    return database;
}

/* As a recorder does when a reader holds its file. */
static void check_replacing(const char *folder)
{
    char *path = heap_format("%s/é.partial", folder);
    char *copy_path = heap_format("%s-copy", path);
    int file = file_open_locked(path);
    sqlite3 *reader = create_database(path, "CREATE TABLE a (b); BEGIN; SELECT * FROM a");
    CHECK(!program_transform((char *[]){self, "--lock", path, NULL}, &(struct text){0}),
          "the lock must hold");
    int copy = file_open_locked(copy_path);
    sqlite3_close(create_database(copy_path, "CREATE TABLE c (d)"));
    CHECK(file_rename(copy_path, path), "%s", os_explain(errno));
    CHECK(file_has_path(copy, path) && !file_has_path(file, path), "the copy must have the name");
    CHECK(sqlite3_exec(reader, "SELECT * FROM a", NULL, NULL, NULL) == SQLITE_OK,
          "the reader goes on");
    descriptor_replace(file, copy);
    close(copy);
    CHECK(file_open_locked(path) < 0 && errno == EBUSY, "the lock must pass to the descriptor");
    sqlite3_close(reader);
    CHECK(file_remove(path), "%s", os_explain(errno));
    close(file);
    CHECK(folder_remove(folder), "nothing may be left: %s", os_explain(errno));
}

static void check_path(const char *actual, const char *expected)
{
    CHECK(string_equals(actual, expected), "%s, not %s", actual, expected);
}

static void check_paths(void)
{
    check_path(path_from_user("\\\\?\\UNC\\server\\share\\a.R"), "//server/share/a.R");
    check_path(path_from_user("\\\\?\\C:\\a b\\é.R"), "C:/a b/é.R");
    check_path(path_join("//server/share/a", "../b/./c.R"), "//server/share/b/c.R");
    check_path(path_join("C:/a", "D:/b"), "D:/b");
    check_path(path_parent("//server/share/a", 1), "//server/share");
    check_path(path_parent("//server/share/a", 2), "");
    char *words = windows_explain(ERROR_ACCESS_DENIED);
    CHECK(words[0] && !strpbrk(words, "\r\n") && !string_ends_with(words, "."), "%s", words);
}

static void sleep_briefly(void *state)
{
    uint64_t start = clock_now();
    clock_sleep(300 * NS_PER_MS);
    *(uint64_t *)state = clock_now() - start;
}

static void check_threads(void)
{
    uint64_t slept_ns = 0;
    struct os_thread *thread = thread_start(sleep_briefly, &slept_ns);
    CHECK(thread_join(thread, 60 * NS_PER_SECOND), "it must end");
    CHECK(slept_ns > 280 * NS_PER_MS && slept_ns < 10 * NS_PER_SECOND, "%f s",
          clock_seconds(slept_ns));
}

int main(int count, char **arguments)
{
    arguments = process_begin(arguments);
    if (count > 1 && string_starts_with(arguments[1], "--"))
        return play(arguments + 1);
    self = path_real(arguments[0]);
    CHECK(self, "%s", arguments[0]);
    check_arguments();
    check_inheritance();
    check_answers();
    check_replacing(folder_make_temporary());
    check_paths();
    check_threads();
    return 0;
}
