// Makes a class field mean the same however often its class has been used.
//
// A field replaces any property of its name, such as the `message` that Error's constructor has
// made. V8 does so in Node 20 and 22 until the field has an inline cache, and from then on may only
// assign. When that begins depends on the collector and on the counter of blocks, so a replay would
// differ. Both agents keep such a field from being cached.
#pragma once

// Call this before the program's first JavaScript.
void class_fields_start(void);
