// What serializer.c offers a replay.
#pragma once

#include <stddef.h>
#include <stdint.h>

// If this is set, it gets the bytes of each message to another thread, and may change them.
extern void (*serializer_on_message)(uint8_t *bytes, size_t size);
