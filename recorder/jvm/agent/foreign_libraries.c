// Loads foreign libraries on the tape, so that syscalls/loader.c keeps each with all that it needs.
#include "recorder/jvm/agent/native.h"
#include "recorder/jvm/agent/thunks.h"
#include "recorder/syscalls/exports.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/native_code.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

__asm__(".symver dlopen, dlopen@GLIBC_2.2.5");
__asm__(".symver dlclose, dlclose@GLIBC_2.2.5");
__asm__(".symver dlerror, dlerror@GLIBC_2.2.5");
__asm__(".symver ftrylockfile, ftrylockfile@GLIBC_2.2.5");
__asm__(".symver funlockfile, funlockfile@GLIBC_2.2.5");

static bool is_prepared;

static JNIEnv *own_environment(void)
{
    JNIEnv *jni = NULL;
    (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9);
    return jni;
}

// A lookup in one library passes over the agent, which stands in front of some of libc's functions.
static void *prefer_agent(const char *name, void *symbol)
{
    void *own = symbol ? exports_find(basename(agent_path()), name) : NULL;
    return own && symbol == dlsym(RTLD_NEXT, name) ? own : symbol;
}

static __attribute__((used)) void *find_in_library(void *library, const char *name)
{
    return prefer_agent(name, dlsym(library, name));
}

// What RTLD_DEFAULT (0) and RTLD_NEXT (-1) find depends on the caller, so they must leave no frame.
__attribute__((naked)) static void find_for_foreign_code(void)
{
    __asm__("lea 1(%rdi), %rax\n"
            "cmp $1, %rax\n"
            "ja find_in_library\n"
            "jmp dlsym@PLT");
}

// The agent's own import is bound by now, so it keeps the real one.
static void follow_lookups(void)
{
    uintptr_t bias;
    const char *module = module_path(dlsym(RTLD_DEFAULT, "dlsym"), &bias);
    if (module)
        exports_redirect(basename(module), "dlsym", find_for_foreign_code);
}

// HotSpot has had libc read the time zone off the tape, where a replay finds no file. So libc is
// made to forget it, and reads it again.
static void read_time_zone(void)
{
    static char *other_zone[] = {"TZ=<forgotten>0", NULL};
    char **own = environ;
    environ = other_zone;
    tzset();
    environ = own;
    int depth = inside_enter();
    tzset();
    inside_leave(depth);
}

// libc sets up a stream's buffer at its first use, which for stdout may have been HotSpot's log.
static void settle_standard_output(void)
{
    static char buffer[BUFSIZ];
    int depth = inside_enter();
    bool is_terminal = isatty(STDOUT_FILENO);
    inside_leave(depth);
    setvbuf(stdout, buffer, is_terminal ? _IOLBF : _IOFBF, PAGE_BYTES);
}

void foreign_libraries_prepare(void)
{
    if (is_prepared || !is_java_thread_on_tape())
        return;
    is_prepared = true;
    native_code_orders_libc_locks = true;
    native_code_prepare();
    jni_tables_follow(own_environment());
    native_memory_follow_libraries();
    follow_lookups();
    struct urgency before = self.urgency;
    self.urgency.depth++;
    read_time_zone();
    settle_standard_output();
    self.urgency = before;
}

bool foreign_libraries_are_followed(void)
{
    return is_prepared;
}

static void throw_failure(const char *path, const char *why)
{
    JNIEnv *jni = own_environment();
    char *message;
    if (asprintf(&message, "%s: %s", path, why) < 0)
        abort();
    JNI(ThrowNew, JNI(FindClass, "java/lang/UnsatisfiedLinkError"), message);
    free(message);
}

// HotSpot would do the same as dlopen() here, but perhaps on its own thread. The reason for a
// failure is recorded, since a replay's search finds nothing where the recorded one was refused.
void *foreign_libraries_load(const char *path, jboolean throws)
{
    foreign_libraries_prepare();
    struct urgency before = self.urgency;
    int depth = inside_enter();
    void *library = dlopen(path, RTLD_LAZY);
    inside_leave(depth);
    self.urgency = before;
    const char *why = library ? NULL : dlerror();
    if (!tape_abandoned) {
        tape_begin(EVENT_ADDON);
        tape_expect_integer("the success of loading a library", library != NULL);
        why = tape_text(why);
        tape_end();
    }
    if (!library && throws)
        throw_failure(path, why ?: "it could not be loaded");
    // HotSpot has to see the library too, and restore its stacks' guards if that made them
    // executable.
    if (library && !replaying && HOTSPOT("JVM_LoadLibrary", foreign_libraries_load)(path, false))
        dlclose(library);
    return library;
}

void foreign_libraries_unload(void *library)
{
    if (!is_prepared || !is_java_thread_on_tape()) {
        HOTSPOT("JVM_UnloadLibrary", foreign_libraries_unload)(library);
        return;
    }
    struct urgency before = self.urgency;
    self.urgency.depth++;
    int depth = inside_enter();
    dlclose(library);
    inside_leave(depth);
    self.urgency = before;
}

// The JDK itself calls a library's functions for loading and unloading.
void *foreign_libraries_translate(const char *name, void *symbol)
{
    if (!is_prepared || !symbol)
        return symbol;
    bool is_handler = !strcmp(name, "JNI_OnLoad") || !strcmp(name, "JNI_OnUnload");
    if (is_handler && native_libraries_are_foreign(symbol))
        return thunks_into_native(symbol, 0);
    return prefer_agent(name, symbol);
}

// exit() would write what native code has printed only once the tape has ended.
void foreign_libraries_flush(void)
{
    if (!is_prepared || ftrylockfile(stdout) != 0)
        return;
    int depth = inside_enter();
    fflush_unlocked(stdout);
    inside_leave(depth);
    funlockfile(stdout);
}
