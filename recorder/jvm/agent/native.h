// What the files that follow native code share.
//
// The JDK's *core* libraries, for files, networks and the like, run outside, and only their calls
// of libc are on the tape (native_libraries.c). Any other library is *foreign*, whether it is the
// JDK's or the program's. It is kept in the recording and runs on the tape throughout, as an addon
// of Node does. Its calls back into HotSpot run outside.
#pragma once

#include "recorder/jvm/agent/jvm.h"

// A native method that HotSpot is binding to a function.
struct binding {
    const char *name, *signature;
    void *function;
};

// Gives what to call in place of that function, or NULL.
void *native_libraries_bind(jmethodID method, void *function);

bool native_libraries_are_foreign(const void *code);

// foreign_libraries.c
void foreign_libraries_prepare(void); // before any foreign code runs; does nothing the second time
bool foreign_libraries_are_followed(void);
void *foreign_libraries_load(const char *path, jboolean throws);
void foreign_libraries_unload(void *library);
void *foreign_libraries_translate(const char *name, void *symbol); // what dlsym() has found
void foreign_libraries_flush(void);                                // as the JVM ends

// jni_tables.c
void jni_tables_follow(JNIEnv *jni);
bool jni_tables_have_set_seed(void); // of the identity hashes of this thread, which is attaching

// threads.c
uint32_t *threads_find_hash_seed(void *after); // in the 2 KB before that address, or NULL

// downcalls.c
void *downcalls_bind(const struct binding *binding);

// native_memory.c
void native_memory_prepare(void);
void *native_memory_bind(const struct binding *binding);
void native_memory_follow_libraries(void);
void native_memory_admit_late_library(void); // before one is loaded after the recording has stopped
