// The handlers of the routes under /api. `id` is the recording's id from the path, if it has one.
#pragma once

#include "server/library/state.h"

void api_describe_library(struct exchange *exchange, const char *id);
void api_list(struct exchange *exchange, const char *id);
void api_describe(struct exchange *exchange, const char *id);
void api_download(struct exchange *exchange, const char *id);
void api_delete(struct exchange *exchange, const char *id);
void api_replay(struct exchange *exchange, const char *id);
