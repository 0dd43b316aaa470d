// Opens the code that a recorded process ran. Its libraries come from the recording. The runtime
// itself comes from this machine, unless the recording is packed.
#pragma once

#include "replayer/process/image.h"

// This names a runtime, or its folder, to try before the usual places.
#define RUNTIME_VARIABLE "REPRISE_RUNTIME"

// Adds the process's modules to the image, in the stub's order, and has the runtime prepare the
// rest.
bool modules_gather(struct image *image, struct image_header *header, struct reader *reader,
                    struct error *error);

// Adds one more file, which the image takes. The process can open it by the last part of `path`.
void modules_add(struct image *image, struct image_header *header, const char *path, int file);
