#include "recorder/launcher/handshake.h"

#include "recorder/descriptors.h"
#include "recorder/launcher/embedded.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// The limit is far above what the kernel allows for arguments and environment.
enum { MAX_REQUEST_SIZE = 64 << 20, READ_SIZE = 64 << 10 };

static const struct timeval request_timeout = {.tv_sec = 10};

static struct file_identity identity_of(int descriptor)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return (struct file_identity){0};
    return (struct file_identity){.device = file.st_dev,
                                  .inode = file.st_ino,
                                  .shared = S_ISCHR(file.st_mode) && !isatty(descriptor)};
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
        .options = options,
        .stdout_file = identity_of(STDOUT_FILENO),
        .stderr_file = identity_of(STDERR_FILENO),
    };
    server->tree_file = shared_file("reprise-tree", sizeof(struct tree), error);
    return server->tree_file >= 0;
}

void handshake_server_close(struct handshake_server *server)
{
    close(server->tree_file);
    ARRAY_EACH (engine, &server->engines) {
        free((*engine)->key);
        free((*engine)->version);
        free(*engine);
    }
    free(server->engines.items);
    shared_objects_free(&server->libraries);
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
    ARRAY_PUSH(&process->modules,
               (struct module){.role = role, .path = path ? path : copy_text("")});
}

static bool read_request(int connection, struct handshake *handshake, struct error *error)
{
    struct process *process = &handshake->process;
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &request_timeout, sizeof request_timeout);
    struct buffer bytes = {0};
    uint8_t piece[READ_SIZE];
    while (bytes.size < MAX_REQUEST_SIZE) {
        ssize_t size = read(connection, piece, sizeof piece);
        if (size <= 0)
            break;
        buffer_append(&bytes, piece, (size_t)size);
    }

    struct decoder decoder = {.at = bytes.data, .end = bytes.data + bytes.size};
    add_module(process, MODULE_EXECUTABLE, next_text(&decoder));
    process->directory = next_text(&decoder);
    char *runtime = next_text(&decoder);
    handshake->runtime = runtime ? recorder_runtime_named(runtime) : NULL;
    free(runtime);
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
    return (!decoder.failed && process->directory && handshake->runtime) ||
           fail(error, "it ended as it started");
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

// Resolves the engine's symbols, unless an earlier process had the same engine.
static struct known_engine *know_engine(struct handshake_server *server,
                                        const struct handshake *handshake,
                                        const struct module *module)
{
    char *key = format_text("%s %s", module->build_id, module->path);
    ARRAY_EACH (known, &server->engines) {
        if (*module->build_id && !strcmp((*known)->key, key)) {
            free(key);
            return *known;
        }
    }
    const struct record_options *options = server->options;
    struct known_engine *engine = allocate(sizeof *engine);
    engine->key = key;
    engine->settings = (struct agent_settings){.launcher = getpid(),
                                               .stdout_file = server->stdout_file,
                                               .stderr_file = server->stderr_file,
                                               .counted = options->counted,
                                               .chaotic = options->chaotic,
                                               .chaos_seed = options->chaos_seed};
    struct recorder_build build = {
        .process = &handshake->process, .files = handshake->files.items, .probe = options->probe};
    engine->version =
        handshake->runtime->resolve(&build, engine->settings.symbols, &engine->failure);
    ARRAY_PUSH(&server->engines, engine);
    return engine;
}

static bool send_settings(const struct handshake_server *server, int connection,
                          const struct agent_settings *settings, struct handshake *handshake,
                          struct error *error)
{
    int shared[] = {shared_file("reprise-ring", sizeof(struct ring), error), server->tree_file};
    if (shared[0] < 0)
        return false;
    void *ring = mmap(NULL, sizeof(struct ring), PROT_READ | PROT_WRITE, MAP_SHARED, shared[0], 0);
    bool sent = ring != MAP_FAILED &&
                send_with_descriptors(connection, settings, sizeof *settings, shared, 2);
    if (sent)
        handshake->ring = ring;
    else
        fail_errno(error, "cannot share memory with it");
    if (!sent && ring != MAP_FAILED)
        munmap(ring, sizeof(struct ring));
    close(shared[0]);
    return sent;
}

bool handshake_accept(struct handshake_server *server, int connection, struct handshake *handshake,
                      struct error *error)
{
    struct process *process = &handshake->process;
    if (!read_request(connection, handshake, error))
        return false;
    handshake->is_build_tool = !server->options->records_build_tools &&
                               handshake->runtime->is_build_tool &&
                               handshake->runtime->is_build_tool(process, handshake->in_build);
    if (handshake->is_build_tool || !open_modules(handshake, error))
        return false;
    const struct module *module = handshake->runtime->find_engine(process);
    if (!module)
        return fail_as(error, ERROR_UNSUPPORTED, "%s is not installed in a way that reprise knows",
                       process->modules.items->path);
    struct known_engine *engine = know_engine(server, handshake, module);
    if (!engine->version) {
        *error = engine->failure;
        return false;
    }
    process->runtime = copy_text(engine->version);
    process->rules = handshake->runtime->rules;
    engine->settings.process = process->id;
    return send_settings(server, connection, &engine->settings, handshake, error);
}

bool handshake_store(struct handshake_server *server, struct handshake *handshake,
                     struct writer *writer, struct error *error)
{
    struct process *process = &handshake->process;
    const struct recorder_runtime *runtime = handshake->runtime;
    if (server->options->pack && runtime->cannot_pack)
        server->options->warn(runtime->cannot_pack);
    bool packs = server->options->pack && !runtime->cannot_pack;
    const struct module *left_out = packs ? NULL : runtime->find_engine(process);
    for (size_t i = 0; i < process->modules.count; i++) {
        struct module *module = &process->modules.items[i];
        if (module != left_out &&
            !shared_objects_store(&server->libraries, &handshake->files.items[i], module, writer,
                                  error))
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
