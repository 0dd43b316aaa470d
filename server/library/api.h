// The answers under /api about what the library holds. `id` is that of the recording in the path.
#pragma once

#include "server/library/state.h"

void api_describe_library(struct exchange *exchange, const char *id);
void api_list(struct exchange *exchange, const char *id);
void api_describe(struct exchange *exchange, const char *id);
void api_download(struct exchange *exchange, const char *id);
void api_delete(struct exchange *exchange, const char *id);
void api_replay(struct exchange *exchange, const char *id);
