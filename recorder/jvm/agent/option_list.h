// Gathers a JVM's options from all the places where HotSpot would look for them.
#pragma once

#include <jni.h>
#include <stdbool.h>
#include <stddef.h>

// It starts zeroed. Its texts are never freed, since HotSpot may keep them.
struct option_list {
    JavaVMOption *items;
    size_t count, capacity;
    size_t flag_count; // so many, at its start, are from a file of flags
};

void option_list_add(struct option_list *list, const char *text);

// Adds the options of the file of flags, JAVA_TOOL_OPTIONS, the launcher and _JAVA_OPTIONS, in the
// order in which HotSpot applies them. Files are read on the tape. Gives false if HotSpot would
// refuse them, as for a missing file or an unmatched quote.
bool option_list_gather(struct option_list *list, const JavaVMInitArgs *given);

// Hides those two variables from HotSpot, but not from the program, and prints what HotSpot would
// have printed of them.
void option_list_take_over_variables(void);
