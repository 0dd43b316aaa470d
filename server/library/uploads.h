// Receives a recording. Call upload_begin() on its headers, upload_take() on each piece of its
// body, and upload_finish() at the end. The file is written to pending/, checked by a child, and
// only then added. Any of these calls may respond to the request, which ends the upload.
#pragma once

#include "server/library/state.h"

void upload_begin(struct exchange *exchange);
void upload_take(struct exchange *exchange, const void *data, size_t size);
void upload_finish(struct exchange *exchange);

// Ends an upload, if there is one, and deletes what it has written.
void upload_drop(struct exchange *exchange);
