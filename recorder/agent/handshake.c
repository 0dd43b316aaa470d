// The agent's half of recorder/handshake.h.
#include "recorder/agent/recording.h"
#include "recorder/descriptors.h"
#include "recorder/syscalls/modules.h"
#include "store/event.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

struct agent_settings agent_settings;
struct ring *ring;
struct tree *tree;

static void put_text(FILE *request, const char *text)
{
    uint8_t head[1 + VARINT_MAX_SIZE];
    struct field field = {.type = FIELD_BYTES, .size = strlen(text)};
    fwrite(head, 1, (size_t)(encode_field_head(head, field) - head), request);
    fputs(text, request);
}

static void put_link(FILE *request, const char *link)
{
    char target[PATH_MAX + 1] = "";
    kernel_call(SYS_readlink, link, target, PATH_MAX);
    put_text(request, target);
}

static void put_list(FILE *request, char **texts)
{
    for (; *texts; texts++)
        put_text(request, *texts);
    fputc(FIELD_END, request);
}

static int put_loader(struct dl_phdr_info *module, size_t size, void *request)
{
    (void)size;
    if (module->dlpi_addr != getauxval(AT_BASE))
        return 0;
    put_text(request, module->dlpi_name);
    return 1;
}

// The executable and the vDSO have no path.
static int put_library(struct dl_phdr_info *module, size_t size, void *request)
{
    (void)size;
    if (strchr(module->dlpi_name, '/') && module->dlpi_addr != getauxval(AT_BASE) &&
        module->dlpi_name != agent_path() && module->dlpi_name != exec_preloaded_path())
        put_text(request, module->dlpi_name);
    return 0;
}

static bool send_request(int launcher, const char *runtime, char **argv)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *request = open_memstream(&bytes, &size);
    if (!request)
        return false;
    put_link(request, "/proc/self/exe");
    put_link(request, "/proc/self/cwd");
    put_text(request, runtime);
    if (!dl_iterate_phdr(put_loader, request))
        put_text(request, "");
    put_list(request, argv);
    put_list(request, environ);
    dl_iterate_phdr(put_library, request);
    fputc(FIELD_END, request);

    bool sent = fclose(request) == 0 && send_all(launcher, bytes, size);
    free(bytes);
    return sent && shutdown(launcher, SHUT_WR) == 0;
}

static void *map_shared(int descriptor, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool receive_settings(int launcher)
{
    int shared[2];
    if (!receive_with_descriptors(launcher, &agent_settings, sizeof agent_settings, shared, 2))
        return false;
    ring = map_shared(shared[0], sizeof *ring);
    tree = map_shared(shared[1], sizeof *tree);
    return ring && tree;
}

// Gives -1 if the launcher has gone.
static int connect_to_launcher(void)
{
    struct sockaddr_un address;
    socklen_t size = handshake_address(agent_path(), &address);
    int launcher = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (launcher < 0 || (connect(launcher, (struct sockaddr *)&address, size) == 0 &&
                         peer_is_own_user(launcher, NULL)))
        return launcher;
    close(launcher);
    return -1;
}

bool handshake_begin(const char *runtime, char **argv)
{
    int launcher = connect_to_launcher();
    if (launcher < 0)
        return false;
    bool is_accepted = send_request(launcher, runtime, argv) && receive_settings(launcher);
    close(launcher);
    return is_accepted;
}

void handshake_report_unrecorded(const char *path, const char *why)
{
    int launcher = connect_to_launcher();
    if (launcher < 0)
        return;
    uint8_t head[1 + VARINT_MAX_SIZE];
    struct field field = {.type = FIELD_BYTES, .size = strlen(path) + strlen(why)};
    if (send_all(launcher, head, (size_t)(encode_field_head(head, field) - head)) &&
        send_all(launcher, path, strlen(path)))
        send_all(launcher, why, strlen(why));
    close(launcher);
}
