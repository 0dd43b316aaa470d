// A DOMException, such as an AbortError, has getters for its name and its message.
#pragma once

#include "recorder/node/agent/heap.h"

// The object that those getters read, or NULL for any other value. It runs no JavaScript.
v8_handle dom_exception_fields(v8_handle error);
