// Node reads its root certificates ahead of time on a thread, which races the first TLS context for
// the guards of some static variables. That race makes no event. So they are read at first use, as
// Node does whenever that comes first.
#include "recorder/node/agent/v8.h"

NODE_HOOK(void, preload_certificates, const struct callback_info *info)
{
    (void)info;
}
