// A recording on its way in. It is refused from its headers if it cannot fit, written to pending/
// as it comes, read through by a child in its turn, and only then added. Each of these may answer
// the request, and the upload is then over.
#pragma once

#include "server/library/state.h"

void upload_begin(struct exchange *exchange);
void upload_take(struct exchange *exchange, const void *data, size_t size);
void upload_finish(struct exchange *exchange);

// Leaves nothing of it.
void upload_drop(struct exchange *exchange);
