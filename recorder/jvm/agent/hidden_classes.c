// The name of a hidden class, such as a lambda's, ends with its address. HotSpot is given a number
// to print there instead.
#include "recorder/jvm/agent/jvm.h"
#include "recorder/syscalls/imports.h"

#include <stdio.h>
#include <string.h>

enum { SPACING = 0x400, SUFFIX_ROOM = 20 };

static THREAD_LOCAL uint64_t *next_number; // while a hidden class is being defined

static int print(char *text, size_t room, const char *format, va_list arguments)
{
    uint64_t *number = next_number;
    if (!number || room != SUFFIX_ROOM || strcmp(format, "0x%016lx") != 0)
        return vsnprintf(text, room, format, arguments);
    next_number = NULL;
    return snprintf(text, room, "0x%016lx", *number += SPACING);
}

static int print_checked(char *text, size_t room, int level, size_t size, const char *format,
                         va_list arguments)
{
    (void)level, (void)size;
    return print(text, room, format, arguments);
}

// The JDK's own classes for method handles are numbered separately, so that the program's names do
// not depend on them.
jclass hidden_classes_define(JNIEnv *jni, jclass host, const char *name, const jbyte *bytes,
                             jsize size, jobject domain, jboolean initializes, int flags,
                             jobject data)
{
    static const char forms[] = "java/lang/invoke/";
    static uint64_t numbers[] = {0x7f0001000000, 0x7f8001000000};
    next_number =
        is_java_thread_on_tape() ? &numbers[name && !strncmp(name, forms, strlen(forms))] : NULL;
    jclass class = HOTSPOT("JVM_LookupDefineClass", hidden_classes_define)(
        jni, host, name, bytes, size, domain, initializes, flags, data);
    next_number = NULL;
    return class;
}

static void *hook_printing(const char *name)
{
    static const struct import hooks[] = {{"vsnprintf", print}, {"__vsnprintf_chk", print_checked}};
    return imports_find(hooks, COUNT_OF(hooks), name);
}

void hidden_classes_pin_names(void)
{
    imports_redirect(JVM_LIBRARY, hook_printing);
}
