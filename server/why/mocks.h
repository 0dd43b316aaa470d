// A failed `verify(mock).send(text)` is about calls of the mock: those that were made with other
// arguments, and those that a branch skipped. A JVM's libraries are not traced, so no link leads
// to them.
#pragma once

#include "server/why/inquiry.h"

// Adds seeds for those calls, if the subject verifies a mock.
void mocks_add_calls(struct inquiry *inquiry);
