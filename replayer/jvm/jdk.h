// Finds the JDK that a process was recorded with, and opens the files that HotSpot reads for
// itself.
#pragma once

#include "replayer/process/modules.h"

// Opens its libjvm.so. Gives -1 on failure, and else the JDK's folder, which the caller frees.
int jdk_open(const struct process *process, const struct module *library, char **home,
             struct error *error);

// Adds its other libraries, its classes and their archives.
void jdk_add_files(const char *home, struct image_header *header, descriptor_list *files);
