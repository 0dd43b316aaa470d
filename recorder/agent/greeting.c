// Introduces this process to the launcher. See handshake.h.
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

struct welcome welcome;
struct ring *ring;
struct tree *tree;

static void put_text(FILE *greeting, const char *text)
{
    uint8_t head[1 + VARINT_MAX_SIZE];
    struct field field = {FIELD_BYTES, .size = strlen(text)};
    fwrite(head, 1, (size_t)(encode_field_head(head, field) - head), greeting);
    fputs(text, greeting);
}

static void put_link(FILE *greeting, const char *link)
{
    char target[PATH_MAX + 1] = "";
    kernel_call(SYS_readlink, link, target, PATH_MAX);
    put_text(greeting, target);
}

static void put_list(FILE *greeting, char **texts)
{
    for (; *texts; texts++)
        put_text(greeting, *texts);
    fputc(FIELD_END, greeting);
}

static int put_loader(struct dl_phdr_info *module, size_t size, void *greeting)
{
    (void)size;
    if (module->dlpi_addr != getauxval(AT_BASE))
        return 0;
    put_text(greeting, module->dlpi_name);
    return 1;
}

// The executable and the vDSO have no path.
static int put_library(struct dl_phdr_info *module, size_t size, void *greeting)
{
    (void)size;
    if (strchr(module->dlpi_name, '/') && module->dlpi_addr != getauxval(AT_BASE) &&
        module->dlpi_name != agent_path() && module->dlpi_name != preloaded_path())
        put_text(greeting, module->dlpi_name);
    return 0;
}

static bool send_greeting(int launcher, char **argv)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *greeting = open_memstream(&bytes, &size);
    if (!greeting)
        return false;
    put_link(greeting, "/proc/self/exe");
    put_link(greeting, "/proc/self/cwd");
    if (!dl_iterate_phdr(put_loader, greeting))
        put_text(greeting, "");
    put_list(greeting, argv);
    put_list(greeting, environ);
    dl_iterate_phdr(put_library, greeting);
    fputc(FIELD_END, greeting);

    bool sent = fclose(greeting) == 0 && send_all(launcher, bytes, size);
    free(bytes);
    return sent && shutdown(launcher, SHUT_WR) == 0;
}

static void *map_shared(int descriptor, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool take_welcome(int launcher)
{
    int shared[2];
    if (!receive_with_descriptors(launcher, &welcome, sizeof welcome, shared, 2))
        return false;
    ring = map_shared(shared[0], sizeof *ring);
    tree = map_shared(shared[1], sizeof *tree);
    return ring && tree;
}

// Gives -1 if it has gone.
static int call_launcher(void)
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

bool greet_launcher(char **argv)
{
    int launcher = call_launcher();
    if (launcher < 0)
        return false;
    bool welcomed = send_greeting(launcher, argv) && take_welcome(launcher);
    close(launcher);
    return welcomed;
}

void report_unrecorded(const char *path, const char *why)
{
    int launcher = call_launcher();
    if (launcher < 0)
        return;
    uint8_t head[1 + VARINT_MAX_SIZE];
    struct field field = {FIELD_BYTES, .size = strlen(path) + strlen(why)};
    if (send_all(launcher, head, (size_t)(encode_field_head(head, field) - head)) &&
        send_all(launcher, path, strlen(path)))
        send_all(launcher, why, strlen(why));
    close(launcher);
}
