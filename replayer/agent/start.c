// Runs after the loader, inside the sandbox, and before the program's own constructors.
#include "recorder/syscalls/modules.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/network.h"
#include "replayer/agent/streams.h"

#include <sys/mman.h>
#include <sys/stat.h>

const struct image_header *image;

// All fibers share one kernel thread, and none of their calls may reach the kernel unseen.
const volatile char always_trap = SYSCALL_DISPATCH_FILTER_BLOCK;

static bool map_image(void)
{
    struct stat file;
    if (kernel_call(SYS_fstat, IMAGE_FD, &file) < 0)
        return false;
    long address = kernel_call(SYS_mmap, NULL, file.st_size, PROT_READ, MAP_PRIVATE, IMAGE_FD, 0);
    image = (const struct image_header *)address;
    return !kernel_failed(address);
}

__attribute__((constructor)) static void start_replaying(void)
{
    if (!map_image() || !streams_open())
        diverge("there is no room for the tape");
    modules_hide_preload(agent_path());
    network_start();
    fibers_start();
    runtime_begin();
}
