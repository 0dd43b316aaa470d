#include "recorder/launcher/marks.h"

#include "recorder/syscalls/marks.h"
#include "store/schema.h"

#include <string.h>

static bool is_within_limits(const struct sent_mark *sent)
{
    return sent->event <= INT64_MAX && sent->attempt <= INT64_MAX && sent->time_ns >= 0 &&
           sent->thread >= 0 && sent->thread < MAX_THREADS && sent->kind >= MARK_START &&
           sent->kind <= LAST_MARK_KIND && sent->line >= 0 && sent->column >= 0;
}

bool mark_decode(const void *data, size_t size, int process, struct locator *locator,
                 struct mark *mark)
{
    struct sent_mark sent;
    if (size < sizeof sent)
        return false;
    memcpy(&sent, data, sizeof sent);
    const char *texts[SENT_TEXTS], *at = (const char *)data + sizeof sent;
    for (int i = 0; i < SENT_TEXTS; i++) {
        const char *end = memchr(at, 0, (size_t)((const char *)data + size - at));
        if (!end)
            return false;
        texts[i] = at;
        at = end + 1;
    }
    if (!is_within_limits(&sent))
        return false;
    if (*texts[SENT_MAP_URL])
        locator_add_map(locator, texts[SENT_FILE], texts[SENT_MAP_URL]);
    *mark = (struct mark){
        .process = process,
        .thread = sent.thread,
        .event = sent.event,
        .time_ns = sent.time_ns,
        .kind = (enum mark_kind)sent.kind,
        .attempt = (int64_t)sent.attempt,
        .name = copy_text(texts[SENT_NAME]),
        .line = sent.line,
        .variant = copy_text(texts[SENT_VARIANT]),
        .message = copy_text(texts[SENT_MESSAGE]),
    };
    mark->file = locator_find(locator, texts[SENT_FILE], &mark->line, sent.column);
    return true;
}
