// like-docker COMMAND...
//
// Runs a command with no_new_privs, under a seccomp filter that refuses what Docker's default
// profile refuses a container without capabilities. Where versions of Docker differ, as over ptrace
// and io_uring, it follows the stricter.
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <unistd.h>

// The profile lists what it allows, so it also refuses every call that is newer than itself. This
// is the last that Docker 20.10 knew.
enum { NEWEST_CALL = SCMP_SYS(epoll_pwait2) };

enum { QUERY_PERSONALITY = -1U };

#define NAMESPACES                                                                                 \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID |  \
     CLONE_NEWNET)

static const char refused[] =
    // Looking into other processes and the kernel
    " ptrace process_vm_readv process_vm_writev process_madvise kcmp pidfd_getfd perf_event_open"
    " bpf userfaultfd lookup_dcookie syslog fanotify_init"
    // Namespaces and mounts
    " unshare setns chroot pivot_root mount umount2 open_tree move_mount fsopen fsconfig fsmount"
    " fspick name_to_handle_at open_by_handle_at quotactl"
    // What the whole machine shares
    " settimeofday clock_settime sethostname setdomainname reboot kexec_load kexec_file_load acct"
    " swapon swapoff init_module finit_module delete_module iopl ioperm vhangup add_key request_key"
    " keyctl"
    // Memory policy and protection keys
    " mbind get_mempolicy set_mempolicy migrate_pages move_pages pkey_alloc pkey_free pkey_mprotect"
    " io_uring_setup io_uring_enter io_uring_register"
    // Obsolete
    " uselib ustat sysfs _sysctl create_module get_kernel_syms query_module nfsservctl"
    // Allowed below, for some arguments
    " clone clone3 personality socket ";

static bool is_refused(int call)
{
    char word[64], *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, call);
    if (!name)
        return true;
    snprintf(word, sizeof word, " %s ", name);
    free(name);
    return strstr(refused, word);
}

static int allow_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition)
{
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, 1, &condition);
}

static bool add_rules(scmp_filter_ctx filter)
{
    static const unsigned personalities[] = {PER_LINUX, PER_LINUX32, UNAME26, UNAME26 | PER_LINUX32,
                                             QUERY_PERSONALITY};
    int failed = allow_if(filter, SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, NAMESPACES, 0));
    // A filter cannot read its flags. This error makes glibc use clone instead.
    failed |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
    failed |= allow_if(filter, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_NE, AF_VSOCK));
    for (size_t i = 0; i < sizeof personalities / sizeof *personalities; i++)
        failed |= allow_if(filter, SCMP_SYS(personality), SCMP_A0(SCMP_CMP_EQ, personalities[i]));
    for (int call = 0; call <= NEWEST_CALL; call++)
        if (!is_refused(call))
            failed |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
    return !failed;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: like-docker COMMAND...\n", stderr);
        return 2;
    }
    // libseccomp sets no_new_privs as it loads a filter.
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (!filter || !add_rules(filter) || seccomp_load(filter) != 0) {
        fputs("like-docker: cannot install the filter\n", stderr);
        return 2;
    }
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return 2;
}
