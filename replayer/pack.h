// Makes a recording replay where its Node is not installed.
#pragma once

#include "store/reader.h"

bool pack_holds_runtimes(const struct run *run);

// Replaces the reader's file, in one step, with one that holds each executable too.
bool pack_recording(struct reader *reader, struct error *error);

// Writes that copy to a nameless file instead, and gives its descriptor or -1.
int pack_namelessly(struct reader *reader, struct error *error);
