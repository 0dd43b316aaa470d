#include "replayer/process/sandbox.h"

#include "base/memory.h"
#include "recorder/launcher/embedded.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

struct rule {
    int call;
    unsigned count;
    struct scmp_arg_cmp conditions[2];
};

// clang-format off
#define ALLOW(call) {SCMP_SYS(call)}
#define ALLOW_IF(call, index, value) {SCMP_SYS(call), 1, {{index, SCMP_CMP_EQ, value}}}
#define ALLOW_IF_BOTH(call, first, second) {SCMP_SYS(call), 2, {first, second}}
#define ALLOW_UNLESS_FLAG(call, index, flag) {SCMP_SYS(call), 1, {{index, SCMP_CMP_MASKED_EQ, flag, 0}}}
#define IS(index, value) {index, SCMP_CMP_EQ, value}
// clang-format on

static const struct rule parser_rules[] = {
    ALLOW_UNLESS_FLAG(mmap, 3, MAP_SHARED),
    ALLOW(munmap),
    ALLOW(mremap),
    ALLOW(mprotect),
    ALLOW(brk),
    ALLOW(exit_group),
};

static const struct rule replay_rules[] = {
    ALLOW_UNLESS_FLAG(mmap, 3, MAP_SHARED),
    ALLOW_UNLESS_FLAG(mmap, 3, MAP_ANONYMOUS),
    ALLOW(munmap),
    ALLOW(mremap),
    ALLOW(mprotect),
    ALLOW(brk),
    ALLOW_IF(madvise, 2, MADV_DONTNEED),
    ALLOW_IF(madvise, 2, MADV_FREE),
    ALLOW_IF(madvise, 2, MADV_NOHUGEPAGE),

    ALLOW(read),
    ALLOW(pread64),
    ALLOW(write),
    ALLOW(writev),
    ALLOW(lseek),
    ALLOW(fstat),
    ALLOW(dup),
    ALLOW(dup2),
    ALLOW(close),
    ALLOW_IF(recvmsg, 0, CHANNEL_FD),

    ALLOW(clock_gettime),
    ALLOW(clock_getres),
    ALLOW(gettimeofday),
    ALLOW(getrandom),
    ALLOW(uname),
    ALLOW_IF_BOTH(prlimit64, IS(0, 0), IS(2, 0)),

    ALLOW(setitimer),
    ALLOW(rt_sigaction),
    ALLOW(rt_sigprocmask),
    ALLOW(rt_sigreturn),
    ALLOW(arch_prctl),
    ALLOW(set_tid_address),
    ALLOW_IF(prctl, 0, PR_SET_SYSCALL_USER_DISPATCH),
    ALLOW_IF_BOTH(prctl, IS(0, PR_SET_PDEATHSIG), IS(1, SIGKILL)),

    ALLOW_IF(clone, 0, SIGCHLD),
    ALLOW_IF(clone, 0, SIGCHLD | CLONE_PARENT),
    ALLOW(wait4),
    ALLOW(exit_group),
};

// libseccomp exports a filter only to a file.
static bool export_filter(scmp_filter_ctx context, struct sandbox_filter *filter,
                          struct error *error)
{
    int file = memory_file_create("reprise-filter", error);
    if (file < 0)
        return false;
    ssize_t size = seccomp_export_bpf(context, file) == 0
                       ? pread(file, filter->code, sizeof filter->code, 0)
                       : -1;
    close(file);
    filter->length = (uint16_t)(size / (ssize_t)sizeof *filter->code);
    return (size > 0 && filter->length < MAX_FILTER) ||
           fail(error, "cannot compile the sandbox's filter");
}

static bool compile(const struct rule *rules, size_t count, uint32_t otherwise,
                    struct sandbox_filter *filter, struct error *error)
{
    scmp_filter_ctx context = seccomp_init(otherwise);
    if (!context)
        return fail(error, "this kernel has no seccomp filters, which a replay runs under");
    int failure = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL);
    for (size_t i = 0; i < count && !failure; i++)
        failure = seccomp_rule_add_array(context, SCMP_ACT_ALLOW, rules[i].call, rules[i].count,
                                         rules[i].conditions);
    bool compiled = failure ? fail(error, "cannot build the sandbox: %s", strerror(-failure))
                            : export_filter(context, filter, error);
    seccomp_release(context);
    return compiled;
}

// Any other call traps, so that the stub can serve the loader and refuse the rest.
bool sandbox_compile(struct image_header *header, struct error *error)
{
    struct sandbox_filter filter = {0};
    if (!compile(replay_rules, COUNT_OF(replay_rules), SCMP_ACT_TRAP, &filter, error))
        return false;
    memcpy(header->filter, filter.code, sizeof header->filter);
    header->filter_length = filter.length;
    return true;
}

bool sandbox_compile_for_parser(struct sandbox_filter *filter, struct error *error)
{
    return compile(parser_rules, COUNT_OF(parser_rules), SCMP_ACT_ERRNO(EPERM), filter, error);
}

bool sandbox_enter(const struct sandbox_filter *filter, struct error *error)
{
    struct sock_fprog program = {.len = filter->length,
                                 .filter = (struct sock_filter *)filter->code};
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) ||
           fail(error, "the kernel refused the seccomp sandbox");
}
