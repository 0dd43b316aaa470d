// Keeps the files from which HotSpot itself loads classes: those on the boot class path, and the
// patches of the JDK's own modules. It reads them off the tape, where no event can be made. So each
// goes on the tape whole when it is named, and a replay's HotSpot finds it under the same path.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct boot_file {
    const char *path;
    bool is_folder;
    const void *bytes;
    size_t size;
};

// Keeps a jar, or the classes in a folder. A path that names nothing is passed over.
void boot_files_keep(const char *path);

// Keeps whatever an option of the JVM names.
void boot_files_keep_for_option(const char *option);

// HotSpot opens a jar before it adds it to the class path, but only Java code reads it. So a replay
// gets an empty one.
void boot_files_note_jar(const char *path);

// Gives what a replay has under that path, or NULL.
const struct boot_file *boot_files_find(const char *path);

// Gives a stand-in for a function that HotSpot has looked up in order to read jars, or NULL.
void *boot_files_find_hook(const char *name, void *real);
