// Describes a redefined method in the terms of its *first version*.
//
// An agent such as Mockito's wraps a method's code in its own, and so moves its lines to other
// bytecodes and its variables to other slots. But a key, and a JDWP client's tables, must hold for
// the whole run. So the start of a line keeps the index that it had in the first version.
#pragma once

#include "replayer/jvm/agent/debugger.h"

struct variable_table {
    jvmtiLocalVariableEntry *entries;
    jint count;
};

struct variable_table variable_table_of(jmethodID method);
void variable_table_free(struct variable_table table);

struct first_version {
    uint64_t key; // as in `struct method_info`
    unsigned char *code;
    jint size;
    jint line_count, variable_count;
    jvmtiLineNumberEntry *lines;
    jvmtiLocalVariableEntry *variables;
};

// Call this before the method is redefined.
void first_version_keep(jmethodID method);

// Gives NULL if no method with that key has been redefined.
const struct first_version *first_version_find(uint64_t key);

// first_lines.c. Call this whenever a method's lines have been read.
void first_line_correct(struct method_info *info);

// Gives NULL if the method has the same lines at the same bytecodes, or has lines that are new. The
// functions below then give back what they get.
const struct first_version *first_version_of(jmethodID method);

// These turn a bytecode's index into that of its key, and back. The second gives -1 if this version
// has no such bytecode.
jlocation first_version_to_key(jmethodID method, jlocation index);
jlocation first_version_from_key(jmethodID method, jlocation key_index);

// Gives where the line of that bytecode started in the first version.
jlocation first_version_location(jmethodID method, jlocation index);

// Gives the slot that a frame has for the variable which the first version had in `slot`.
int first_version_find_slot(jthread thread, int depth, int slot);
