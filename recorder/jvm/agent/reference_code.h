// Writes the two class files of reference_class.c.
#pragma once

#include "recorder/jvm/agent/class_view.h"

#define REFERENCE "java/lang/ref/Reference"
#define MAKER "(Ljava/lang/Object;Ljava/lang/ref/ReferenceQueue;)V" // a constructor

void reference_code_write_looks(FILE *out);

// `view` is of the JDK's own Reference, whose bytes are `old`. Gives false unless its constructor,
// get() and refersTo() have the expected shape.
bool reference_code_write_changed(FILE *out, const struct class_view *view, struct byte_span old);
