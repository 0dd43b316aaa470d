#include "recorder/launcher/handshake.h"

#include "recorder/descriptors.h"
#include "recorder/jvm/resolve.h"
#include "recorder/launcher/cache.h"
#include "recorder/launcher/embedded.h"
#include "recorder/node/resolve.h"
#include "recorder/syscalls/kinds.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Far above what the kernel allows for arguments and environment.
enum { MAX_REQUEST_SIZE = 64 << 20, READ_SIZE = 64 << 10 };

static const struct timeval request_timeout = {.tv_sec = 10};

static struct file_identity identity_of(int descriptor)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return (struct file_identity){0};
    return (struct file_identity){file.st_dev, file.st_ino,
                                  S_ISCHR(file.st_mode) && !isatty(descriptor)};
}

static int shared_file(const char *name, size_t size, struct error *error)
{
    int file = memory_file_create(name, error);
    if (file < 0 || ftruncate(file, (off_t)size) == 0)
        return file;
    fail_errno(error, "cannot make shared memory");
    close(file);
    return -1;
}

bool handshake_server_open(struct handshake_server *server, const struct record_options *options,
                           struct error *error)
{
    *server = (struct handshake_server){
        .settings = {.launcher = getpid(),
                     .stdout_file = identity_of(STDOUT_FILENO),
                     .stderr_file = identity_of(STDERR_FILENO),
                     .counted = options->counted,
                     .chaotic = options->chaotic,
                     .chaos_seed = options->chaos_seed},
        .probe = options->probe,
    };
    server->tree_file = shared_file("reprise-tree", sizeof(struct tree), error);
    return server->tree_file >= 0;
}

void handshake_server_close(struct handshake_server *server)
{
    close(server->tree_file);
    free(server->known_build_id);
    free(server->known_runtime);
    free(server->failed_build_id);
    library_list_free(&server->libraries);
}

static char *next_text(struct decoder *decoder)
{
    struct field field = decode_field(decoder);
    if (field.type != FIELD_BYTES)
        return NULL;
    return format_text("%.*s", (int)field.size, (const char *)field.data);
}

static void add_module(struct process *process, enum module_role role, char *path)
{
    ARRAY_PUSH(&process->modules, (struct module){role, path ? path : copy_text("")});
}

static bool read_request(int connection, struct process *process, struct error *error)
{
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &request_timeout, sizeof request_timeout);
    struct buffer bytes = {0};
    uint8_t piece[READ_SIZE];
    for (ssize_t size;
         bytes.size < MAX_REQUEST_SIZE && (size = read(connection, piece, sizeof piece)) > 0;)
        buffer_append(&bytes, piece, (size_t)size);

    struct decoder decoder = {bytes.data, bytes.data + bytes.size};
    add_module(process, MODULE_EXECUTABLE, next_text(&decoder));
    process->directory = next_text(&decoder);
    add_module(process, MODULE_LOADER, next_text(&decoder));
    for (char *text; (text = next_text(&decoder));)
        ARRAY_PUSH(&process->argv, text);
    for (char *text; (text = next_text(&decoder));)
        ARRAY_PUSH(&process->environment, text);
    for (char *text; (text = next_text(&decoder));)
        add_module(process, MODULE_LIBRARY, text);
    free(bytes.data);
    const char *first_text = process->modules.items->path;
    if (*first_text && !process->directory)
        return fail(error, "%s", first_text);
    return (!decoder.failed && process->directory) || fail(error, "it ended as it started");
}

// The executable is opened through the process, in case its path has gone or means another file.
static bool open_modules(struct handshake *handshake, struct error *error)
{
    struct process *process = &handshake->process;
    ARRAY_EACH (module, &process->modules) {
        char *path = module->role == MODULE_EXECUTABLE ? format_text("/proc/%d/exe", process->pid)
                     : module->path[0] == '/'
                         ? copy_text(module->path)
                         : format_text("%s/%s", process->directory, module->path);
        struct elf_file file;
        bool opened = elf_file_open(&file, path, error);
        free(path);
        if (!opened)
            return false;
        ARRAY_PUSH(&handshake->files, file);
        module->build_id = elf_file_build_id(&file);
    }
    return true;
}

static bool passes_probe(struct handshake_server *server, const struct process *process,
                         uint32_t major, struct error *error)
{
    const struct module *node = process->modules.items;
    bool failed_before =
        server->failed_build_id && strcmp(server->failed_build_id, node->build_id) == 0;
    if (!failed_before && (!server->probe || server->probe(node->path)))
        return true;
    free(server->failed_build_id);
    server->failed_build_id = copy_text(node->build_id);
    return fail(error,
                "%s is Node %u, which reprise does not know, and which failed a trial; `reprise "
                "doctor` says where",
                node->path, major);
}

// What is found depends on the builds of reprise, Node and its libraries, and on their being
// stripped or patched. Gives NULL if one of them has no build ID.
static char *symbols_key(const struct handshake *handshake)
{
    struct elf_file own;
    if (!elf_file_open(&own, "/proc/self/exe", &(struct error){0}))
        return NULL;
    char *own_id = elf_file_build_id(&own);
    elf_file_close(&own);
    char *key = format_text("symbols %s %ld", own_id, handshake->files.items->status.st_mtime);
    bool known = *own_id;
    free(own_id);
    for (size_t i = 0; i < handshake->files.count; i++) {
        const struct module *module = &handshake->process.modules.items[i];
        char *longer = format_text("%s %s %zu %s", key, module->build_id,
                                   handshake->files.items[i].size, i ? basename(module->path) : "");
        free(key);
        key = longer;
        known &= *module->build_id != 0;
    }
    if (known)
        return key;
    free(key);
    return NULL;
}

struct resolution {
    struct node_map map;
    struct node_version version;
};

static bool resolve(const struct handshake *handshake, struct resolution *found,
                    struct error *error)
{
    char *key = symbols_key(handshake);
    struct bytes cached = key ? cache_map(key) : (struct bytes){0};
    bool resolved = cached.size == sizeof *found;
    if (resolved) {
        memcpy(found, cached.data, sizeof *found);
    } else {
        size_t count = handshake->files.count;
        struct node_module *modules = allocate(count * sizeof *modules);
        for (size_t i = 0; i < count; i++)
            modules[i] = (struct node_module){handshake->process.modules.items[i].path,
                                              &handshake->files.items[i]};
        if ((resolved = node_resolve(modules, count, &found->map, &found->version, error)) && key)
            cache_keep(key, (struct bytes){found, sizeof *found});
        free(modules);
    }
    cache_unmap(cached);
    free(key);
    return resolved;
}

static bool describe_node(struct handshake_server *server, struct handshake *handshake,
                          struct error *error)
{
    struct process *process = &handshake->process;
    const char *build_id = process->modules.items->build_id;
    if (!server->known_build_id || !*build_id || strcmp(server->known_build_id, build_id) != 0) {
        struct resolution found;
        if (!resolve(handshake, &found, error) ||
            ((int)found.version.major != found.map.layout.major &&
             !passes_probe(server, process, found.version.major, error)))
            return false;
        free(server->known_build_id);
        free(server->known_runtime);
        server->settings.node = found.map;
        server->known_build_id = copy_text(build_id);
        server->known_runtime = format_text("node v%u.%u.%u", found.version.major,
                                            found.version.minor, found.version.patch);
    }
    process->runtime = copy_text(server->known_runtime);
    return true;
}

static bool describe_runtime(struct handshake_server *server, struct handshake *handshake,
                             struct error *error)
{
    struct process *process = &handshake->process;
    const struct module *jvm = find_jvm_module(process);
    return jvm ? jvm_resolve(jvm->path, &handshake->files.items[jvm - process->modules.items],
                             &server->settings.jvm, &process->runtime, error)
               : describe_node(server, handshake, error);
}

static bool send_settings(struct handshake_server *server, int connection,
                          struct handshake *handshake, struct error *error)
{
    int shared[] = {shared_file("reprise-ring", sizeof(struct ring), error), server->tree_file};
    if (shared[0] < 0)
        return false;
    void *ring = mmap(NULL, sizeof(struct ring), PROT_READ | PROT_WRITE, MAP_SHARED, shared[0], 0);
    bool sent = ring != MAP_FAILED && send_with_descriptors(connection, &server->settings,
                                                            sizeof server->settings, shared, 2);
    if (sent)
        handshake->ring = ring;
    else
        fail_errno(error, "cannot share memory with it");
    if (!sent && ring != MAP_FAILED)
        munmap(ring, sizeof(struct ring));
    close(shared[0]);
    return sent;
}

bool handshake_accept(struct handshake_server *server, int connection, int pid,
                      struct handshake *handshake, struct error *error)
{
    *handshake = (struct handshake){.process = {.pid = pid}};
    if (!read_request(connection, &handshake->process, error) || !open_modules(handshake, error) ||
        !describe_runtime(server, handshake, error))
        return false;
    handshake->process.rules = latest_rules(runs_java(&handshake->process));
    return send_settings(server, connection, handshake, error);
}

bool handshake_store(struct handshake_server *server, struct handshake *handshake, bool pack,
                     struct writer *writer, struct error *error)
{
    struct process *process = &handshake->process;
    const struct module *jvm = find_jvm_module(process);
    for (size_t i = 0; i < process->modules.count; i++) {
        struct module *module = &process->modules.items[i];
        const struct elf_file *file = &handshake->files.items[i];
        if ((jvm ? module != jvm : pack || module->role != MODULE_EXECUTABLE) &&
            !library_store(&server->libraries, file, module, writer, error))
            return false;
    }
    return writer_add_process(writer, process, error);
}

void handshake_free(struct handshake *handshake)
{
    ARRAY_EACH (file, &handshake->files)
        elf_file_close(file);
    free(handshake->files.items);
    process_free(&handshake->process);
}
