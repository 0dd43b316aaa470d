// Puts on the tape whatever the JDK's native libraries ask of libc. Each import gets a thunk, and
// the system calls behind it go to the same table as Node's.
#include "recorder/jvm/agent/jvm.h"
#include "recorder/jvm/agent/thunks.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/wrappers.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>

_Static_assert(offsetof(struct thread, selector) == SELF_SELECTOR &&
                   offsetof(struct thread, in_program) == SELF_IN_PROGRAM &&
                   offsetof(struct thread, outside) == SELF_OUTSIDE,
               "thunks.S knows where these are");

extern const char thunks[];
void *thunk_targets[THUNK_COUNT];

// These libraries are recorded. They need nothing but libc and each other.
static const char *const followed[] = {
    "libjli.so",    "libjava.so", "libnio.so",        "libnet.so",
    "libextnet.so", "libzip.so",  "libmanagement.so", "libmanagement_ext.so",
    "libprefs.so",  "librmi.so",  "libjaas.so",       "libinstrument.so",
    "libattach.so",
};

// HotSpot reads its own classes through it.
static const char image_library[] = "libjimage.so";

// Functions with these prefixes get no thunk. They only compute, or do not return as a call does,
// or must know their caller.
static const char *const left_alone[] = {
    "mem", "str",  "__mem", "__str", "__ctype", "__errno", "__cxa", "malloc",   "calloc",
    "dl",  "exit", "_exit", "abort", "vfork",   "fork",    "exec",  "pthread_", "realloc",
};

static bool is_left_alone(const char *name)
{
    if (!strcmp(name, "pthread_kill") || !strcmp(name, "strftime"))
        return false;
    for (size_t i = 0; i < COUNT_OF(left_alone); i++)
        if (strncmp(name, left_alone[i], strlen(left_alone[i])) == 0)
            return true;
    return !strcmp(name, "free") || !strcmp(name, "tzset"); // HotSpot has read the zone already
}

static void *thunk_for(const char *name, void *function)
{
    if (!function || is_left_alone(name) ||
        !(modules_in_libc(function) || modules_in_agent(function)))
        return NULL;
    function = wrappers_find(name) ?: function;
    for (size_t i = 0; i < THUNK_COUNT; i++)
        if (!thunk_targets[i] || thunk_targets[i] == function) {
            thunk_targets[i] = function;
            return (void *)(thunks + i * THUNK_SIZE);
        }
    tape_abandon("its native libraries use more than %d functions of libc", THUNK_COUNT);
    return NULL;
}

// The newer calls are looked up at run time.
static void *find_for_library(void *library, const char *name)
{
    void *function = dlsym(library, name);
    return thunk_for(name, function) ?: function;
}

// What libc has cached by now depends on HotSpot's own calls, so only the result is recorded.
static struct passwd *find_account(uid_t user)
{
    static struct passwd account;
    static char room[1 << 14];
    struct passwd *found;
    return getpwuid_r(user, &account, room, sizeof room, &found) == 0 ? found : NULL;
}

// An old build may import what libc now keeps only under its first version.
static void *choose(const char *name)
{
    if (!strcmp(name, "dlsym"))
        return find_for_library;
    if (!strcmp(name, "getpwuid"))
        return thunk_for(name, find_account);
    if (!strncmp(name, "JVM_", strlen("JVM_")))
        return natives_find_hook(name);
    return thunk_for(name, dlsym(RTLD_DEFAULT, name) ?: dlvsym(RTLD_DEFAULT, name, "GLIBC_2.2.5"));
}

void native_libraries_follow(void)
{
    static bool done[COUNT_OF(followed)];
    uintptr_t bias;
    for (size_t i = 0; i < COUNT_OF(followed); i++) {
        if (done[i] || !module_bias(followed[i], &bias))
            continue;
        done[i] = true;
        imports_redirect(followed[i], choose);
    }
}

void *native_libraries_load(const char *path, jboolean throws)
{
    void *library = HOTSPOT("JVM_LoadLibrary", native_libraries_load)(path, throws);
    bool is_known = !strcmp(basename(path), image_library);
    for (size_t i = 0; i < COUNT_OF(followed); i++)
        is_known |= !strcmp(basename(path), followed[i]);
    if (is_known)
        native_libraries_follow();
    else if (is_java_thread_on_tape())
        tape_abandon("it loaded %s, whose native code reprise cannot follow", path);
    return library;
}
