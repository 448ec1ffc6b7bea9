#include "backend/windows/libraries.h"

#include <inttypes.h>

#include "debuginfo/debuginfo.h"
#include "profile/packages.h"
#include "sampler/remote_memory.h"

static struct object *if_same(struct object *object, uint64_t fingerprint)
{
    if (!object || object->module.fingerprint == fingerprint)
        return object;
    object_close(object);
    return NULL;
}

/* Installing a package again moves the file of a library that is loaded. */
static struct object *copy_from_memory(const struct target *target, struct event_module module)
{
    struct remote_memory remote = {*target};
    struct memory memory = remote_memory_source(&remote);
    struct object *object = object_from_memory(&memory, module.bias);
    remote_memory_deinit(&remote);
    return if_same(object, module.fingerprint);
}

void libraries_offer(struct libraries *libraries, const struct target *target,
                     struct event_module module, const char *path)
{
    char *key = heap_format("%" PRIx64 ":%s", module.fingerprint, path);
    bool is_new;
    table_intern_string(&libraries->keys, key, &is_new);
    free(key);
    if (!is_new)
        return;
    struct object *object = if_same(object_open_path(path), module.fingerprint);
    if (!object && (object = copy_from_memory(target, module)))
        event_queue_note(libraries->queue,
                         "%s has no lines, and only the names that it exports: its file has been "
                         "moved or replaced.",
                         path_base(path));
    if (!object)
        return;
    struct entry_library library = {binary_create(object, NULL, path),
                                    arena_string(&libraries->keys.arena, path), module.fingerprint};
    char *folder = installed_folder_of(NULL, path);
    if (!folder)
        binary_save_sources(library.binary);
    free(folder);
    vector_push(&libraries->copies, library);
    event_queue_put(libraries->queue, ENTRY_LIBRARY, 0, &library, sizeof library);
}

void libraries_deinit(struct libraries *libraries)
{
    vector_each (library, &libraries->copies)
        binary_destroy(library->binary);
    vector_deinit(&libraries->copies);
    table_deinit(&libraries->keys);
}
