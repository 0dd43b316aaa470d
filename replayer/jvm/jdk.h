// Finds the JDK that a process was recorded with, and opens the files that HotSpot reads for
// itself.
#pragma once

#include "replayer/process/modules.h"

// Gives the path of the same libjvm.so on this machine, to be freed.
char *jdk_find_installed(const struct process *process, const struct module *library,
                         struct error *error);

// Adds the other libraries, the classes and the class archives of the JDK that has that libjvm.so.
void jdk_add_files(const char *library, struct image *image, struct image_header *header);
