#include "recorder/syscalls/marks.h"

#include "recorder/syscalls/agent.h"

#include <stdlib.h>
#include <string.h>

uint64_t mark_next_attempt(void)
{
    static _Atomic uint64_t attempts;
    return ++attempts;
}

void mark_make(const struct new_mark *mark)
{
    const char *texts[SENT_TEXTS] = {
        [SENT_NAME] = mark->name, [SENT_VARIANT] = mark->variant, [SENT_MESSAGE] = mark->message,
        [SENT_FILE] = mark->file, [SENT_MAP_URL] = mark->map_url,
    };
    size_t size = sizeof(struct sent_mark);
    for (int i = 0; i < SENT_TEXTS; i++)
        size += (texts[i] ? strlen(texts[i]) : 0) + 1;
    struct sent_mark *sent = OUTSIDE(malloc(size));
    if (!sent)
        return;
    *sent = (struct sent_mark){.attempt = mark->attempt,
                               .thread = self.id,
                               .kind = mark->kind,
                               .line = mark->line,
                               .column = mark->column};
    char *end = (char *)(sent + 1);
    for (int i = 0; i < SENT_TEXTS; i++)
        end = stpcpy(end, texts[i] ? texts[i] : "") + 1;
    tape_send_mark(sent, size);
    outside_enter();
    free(sent);
    outside_leave();
}
