/* The names, lines and sources of a package's DLL, and the identity of its file. */
#include "debuginfo/debuginfo.h"
#include "listing.h"

/* unit.mk compiles a copy, which has Windows' line ends. */
#define SOURCE "package copy.cpp"

static struct code_location location;

static struct binary *open_binary(const char *dll)
{
    return binary_create(open_object(dll), NULL, dll);
}

static const char *name_at(struct binary *binary, uint64_t address)
{
    binary_locate(binary, address, &location);
    return FIRST_OF(location.levels.items[0].function.names.name, "");
}

static void check_name(struct binary *binary, uint64_t start, const char *name)
{
    name_at(binary, start);
    size_t size = location.code.size;
    CHECK(size > 0, "%s has no extent", name);
    for (uint64_t address = start; address < start + size; address++) {
        const char *found = name_at(binary, address);
        CHECK(string_equals(found, name) && location.start == start, "%s, not %s", found, name);
    }
}

static uint32_t line_of(const char *comment)
{
    struct text text = {0};
    CHECK(file_read(SOURCE, SIZE_MAX, &text), SOURCE);
    uint32_t line = 1;
    for (const char *at = text.items, *end = strstr(at, comment); at < end; at++)
        line += *at == '\n';
    text_deinit(&text);
    return line;
}

static void check_lines(const char *dll, bool is_unoptimised)
{
    struct binary *binary = open_binary(dll);
    check_name(binary, listed_address(dll, "in_header"), "in_header");
    const char *header = FIRST_OF(location.levels.items[0].file, "no file");
    CHECK(string_ends_with(header, "/first.h"), "%s: %s", dll, header);
    uint64_t address = listed_address(dll, "shapes::area(int)");
    check_name(binary, listed_address(dll, "nameless(int)"), "nameless");
    check_name(binary, address, "shapes::area");
    while (string_equals(name_at(binary, address), "shapes::area") && location.levels.count == 1)
        address++;
    const struct debug_level *levels = location.levels.items;
    CHECK(location.levels.count == 2, "%s: %s", dll,
          FIRST_OF(binary_problem(binary), "no inlined call"));
    CHECK(string_equals(levels[1].function.names.name, "shapes::touch"), "%s",
          levels[1].function.names.name);
    CHECK(levels[0].line == line_of("// call") && levels[1].line == line_of("// inlined"),
          "%s: lines %u and %u", dll, levels[0].line, levels[1].line);
    CHECK(levels[0].function.is_unoptimised == is_unoptimised, "%s", dll);
    CHECK(path_is_absolute(levels[0].file) && string_ends_with(levels[0].file, "/" SOURCE) &&
              levels[0].function.file == levels[0].file,
          "%s", levels[0].file);

    struct text text = {0};
    binary_save_sources(binary);
    CHECK(file_rename(SOURCE, "hidden"), SOURCE);
    bool is_read = binary_read_source(binary, levels[0].file, &text);
    CHECK(file_rename("hidden", SOURCE), SOURCE);
    CHECK(is_read && strstr(text.items, "// call\r\n"), "%s: %s was not saved", dll,
          levels[0].file);
    text_deinit(&text);
    binary_destroy(binary);
}

static void check_without_symbols(struct object *object, const char *original)
{
    struct binary *binary = binary_create(object, NULL, "package.dll");
    check_name(binary, listed_address(original, "before"), "before");
    check_name(binary, listed_address(original, "nameless(int)"), "");
    check_name(binary, listed_address(original, "by_call(int)"), "C_call");
    check_name(binary, listed_address(original, "by_external(int)"), "C_external");
    name_at(binary, listed_address(original, "R_registerRoutines"));
    CHECK(location.role == ROLE_STUB && !binary_problem(binary), "%s", original);
    binary_destroy(binary);
}

static void check_loaded(void)
{
    CHECK(CopyFileA("package-O2.dll", "loaded.dll", FALSE), "%lu", GetLastError());
    struct object *file = open_object("loaded.dll");
    void *preferred = (void *)pe_file_of(file)->header.image_base;
    CHECK(VirtualAlloc(preferred, 1, MEM_RESERVE, PAGE_NOACCESS), "the DLL has to be moved");
    HMODULE library = LoadLibraryA("./loaded.dll");
    struct module loaded = {.bias = (uintptr_t)library};
    CHECK(library && module_read(&own_memory, loaded.bias, &loaded), "%lu", GetLastError());
    CHECK(loaded.fingerprint == file->module.fingerprint, "a file and its mapping must agree");
    check_without_symbols(object_from_memory(&own_memory, loaded.bias), "package-O2.dll");
    FreeLibrary(library);

    struct object *rebuilt = open_object("package-rebuilt.dll");
    CHECK(rebuilt->module.fingerprint != loaded.fingerprint &&
              rebuilt->module.check_word != loaded.check_word,
          "a rebuilt DLL is another");
    object_close(rebuilt);

    struct binary *binary = binary_create(file, NULL, "loaded.dll");
    name_at(binary, listed_address("package-O2.dll", "before"));
    CHECK(CopyFileA("package-O0.dll", "loaded.dll", FALSE) && DeleteFileA("loaded.dll"),
          "it is locked");
    name_at(binary, listed_address("package-O2.dll", "nameless(int)"));
    CHECK(location.levels.items[0].line != 0, "lines must outlast the file");
    binary_destroy(binary);
}

static void refuse_forwarder(void *visitor, struct exported symbol)
{
    (void)visitor;
    CHECK(!string_equals(symbol.name, "HeapAlloc"), "it is another library's");
}

static void check_system(void)
{
    char path[MAX_PATH];
    HMODULE kernel = GetModuleHandleA("kernel32.dll");
    struct module loaded = {.bias = (uintptr_t)kernel};
    CHECK(GetModuleFileNameA(kernel, path, sizeof path) &&
              module_read(&own_memory, loaded.bias, &loaded),
          "kernel32");
    struct object *object = open_object(path);
    CHECK(object->module.fingerprint == loaded.fingerprint, "%s", path);
    object_each_export(object, refuse_forwarder, NULL);
    object_close(object);

    HMODULE ntdll = GetModuleHandleA("ntdll.dll");
    struct binary *binary =
        binary_create(object_from_memory(&own_memory, (uintptr_t)ntdll), NULL, "ntdll.dll");
    uintptr_t stub = (uintptr_t)GetProcAddress(ntdll, "NtDelayExecution") - (uintptr_t)ntdll;
    CHECK(string_equals(name_at(binary, stub + 20), "NtDelayExecution"), "a system call's stub");
    binary_destroy(binary);
}

static void check_temporary_copy(void)
{
    const wchar_t *folder = L"temporary \u0436\u4e2d";
    wchar_t path[MAX_PATH];
    wchar_t usual[MAX_PATH];
    CreateDirectoryW(folder, NULL);
    CHECK(GetTempPathW(MAX_PATH, usual) && GetFullPathNameW(folder, MAX_PATH, path, NULL) &&
              SetEnvironmentVariableW(L"TMP", path),
          "%lu", GetLastError());
    check_lines("package-O2.dll", false);
    CHECK(RemoveDirectoryW(folder), "the copy was left behind");
    SetEnvironmentVariableW(L"TMP", usual);
}

/* Only this process sees the key, since it takes a scratch key for the user's. */
static void check_registry(const char *rtools)
{
    char *name = heap_format("Software\\mixprof-test-%lu", GetCurrentProcessId());
    HKEY scratch;
    CHECK(RegCreateKeyA(HKEY_CURRENT_USER, name, &scratch) == ERROR_SUCCESS &&
              RegSetKeyValueA(scratch, "Software\\R-core\\Rtools\\4.2.5355", "InstallPath", REG_SZ,
                              rtools, (DWORD)strlen(rtools) + 1) == ERROR_SUCCESS &&
              RegOverridePredefKey(HKEY_CURRENT_USER, scratch) == ERROR_SUCCESS,
          "%s", name);
    const char *problem = debuginfo_check_formats();
    RegOverridePredefKey(HKEY_CURRENT_USER, NULL);
    RegCloseKey(scratch);
    CHECK(RegDeleteTreeA(HKEY_CURRENT_USER, name) == ERROR_SUCCESS, "%s", name);
    CHECK(!problem, "%s", problem);
    free(name);
}

static void check_without_addr2line(void)
{
    struct binary *binary = open_binary("package-O2.dll");
    check_name(binary, listed_address("package-O2.dll", "shapes::area(int)"), "shapes::area");
    CHECK(binary_problem(binary) && strstr(binary_problem(binary), "Rtools") &&
              debuginfo_check_formats(),
          "the lack of addr2line must be told");
    binary_destroy(binary);
}

int main(void)
{
    check_lines("package-O0.dll", true);
    check_lines("package-O2.dll", false);
    check_lines("package-dwarf2.dll", false);
    check_lines("package-dwarf4.dll", false);
    check_without_symbols(open_object("stripped-O0.dll"), "package-O0.dll");
    check_without_symbols(open_object("stripped-O2.dll"), "package-O2.dll");
    check_loaded();
    check_system();
    check_temporary_copy();
    SetEnvironmentVariableA("PATH", "C:\\nowhere");
    check_lines("package-O2.dll", false); /* by RTOOLS42_HOME */
    char rtools[MAX_PATH];
    CHECK(GetEnvironmentVariableA("RTOOLS42_HOME", rtools, sizeof rtools), "it is not set");
    SetEnvironmentVariableA("RTOOLS42_HOME", NULL);
    check_registry(rtools);
    check_without_addr2line();
    return 0;
}
