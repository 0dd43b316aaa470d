// Tells the JDK's core libraries from foreign ones (see native.h), and puts on the tape whatever
// the core ones ask of libc. Each import gets a thunk, and the system calls behind it go to the
// same table as Node's.
#include "recorder/jvm/agent/native.h"
#include "recorder/jvm/agent/thunks.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/wrappers.h"

#include <link.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

// These are the core libraries. They need nothing but libc and each other.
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
    return thunks_into_libc(wrappers_find(name) ?: function);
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

// A program may have a library of its own with the name of a core one, such as libzip.so.
static bool is_in_jdk(const char *path)
{
    const char *known = ((const struct link_map *)java_library)->l_name;
    size_t folder = (size_t)(basename(known) - known);
    return (size_t)(basename(path) - path) == folder && strncmp(path, known, folder) == 0;
}

static bool is_core(const char *path)
{
    bool is_known = !strcmp(basename(path), image_library);
    for (size_t i = 0; i < COUNT_OF(followed); i++)
        is_known |= !strcmp(basename(path), followed[i]);
    return is_known && (!tape_has_rules(RULES_WITH_FOREIGN_LIBRARIES) || is_in_jdk(path));
}

bool native_libraries_are_foreign(const void *code)
{
    uintptr_t bias;
    const char *path = module_path(code, &bias);
    return !path || !(is_in_hotspot(code) || path == agent_path() || is_core(path));
}

void *native_libraries_load(const char *path, jboolean throws)
{
    if (tape_abandoned && !is_core(path))
        native_memory_admit_late_library();
    if (is_core(path) || !is_java_thread_on_tape()) {
        void *library = HOTSPOT("JVM_LoadLibrary", native_libraries_load)(path, throws);
        native_libraries_follow();
        return library;
    }
    if (tape_has_rules(RULES_WITH_FOREIGN_LIBRARIES))
        return foreign_libraries_load(path, throws);
    tape_abandon("it loaded %s, whose native code was not recorded", path);
    return NULL;
}

// The first four parameters fit in registers, after the JNIEnv and the receiver.
static uint32_t stack_words_of(const char *signature)
{
    enum { IN_REGISTERS = 4 };
    uint32_t count = 0;
    for (const char *at = signature + 1; *at != ')'; at++) {
        count += *at != '[';
        if (*at == 'L')
            at = strchr(at, ';');
    }
    return count > IN_REGISTERS ? count - IN_REGISTERS : 0;
}

static void *choose_for_method(const struct binding *binding)
{
    void *replacement = native_memory_bind(binding);
    if (replacement || !tape_has_rules(RULES_WITH_FOREIGN_LIBRARIES))
        return replacement;
    if (foreign_libraries_are_followed() && native_libraries_are_foreign(binding->function))
        return thunks_into_native(binding->function, stack_words_of(binding->signature));
    return downcalls_bind(binding);
}

void *native_libraries_bind(jmethodID method, void *function)
{
    char *name = NULL, *signature = NULL;
    if (JVMTI(GetMethodName, method, &name, &signature, NULL))
        return NULL;
    void *replacement = choose_for_method(
        &(struct binding){.name = name, .signature = signature, .function = function});
    JVMTI(Deallocate, (void *)name);
    JVMTI(Deallocate, (void *)signature);
    return replacement;
}
