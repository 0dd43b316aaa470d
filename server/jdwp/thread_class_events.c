#include "server/jdwp/session.h"

#include <search.h>
#include <stdlib.h>

enum { ALL_CLASSES = COMMAND(1, 3), ALL_THREADS };

// `data` is a class's, or NULL. A request that wants to stop at a class hears of it on the way.
static void announce(struct jdwp_session *session, enum jdwp_event kind, uint64_t thread,
                     const uint8_t *data, size_t size)
{
    ARRAY_EACH (request, &session->requests) {
        if (request->kind != kind ||
            (data && (request->suspend || request->only.count || request->sources.count)))
            continue;
        struct draft event;
        draft_open(&event);
        fputc(request->kind, event.file);
        put_int(event.file, request->id);
        put_id(event.file, thread);
        if (data)
            fwrite(data, 1, size, event.file);
        send_events(session, SUSPEND_NONE, 1, &event);
        draft_close(&event);
    }
}

static struct wire ask_for_list(struct jdwp_session *session, int command, struct draft *list)
{
    draft_open(list);
    ask_jvm(session,
            (struct message){.type = JVM_REQUEST_JDWP, .inspect.command = (uint32_t)command}, NULL,
            list);
    return (struct wire){(uint8_t *)list->data, (uint8_t *)list->data + list->size};
}

static void announce_missing(struct jdwp_session *session, enum jdwp_event kind,
                             const key_list *threads, const key_list *others)
{
    ARRAY_EACH (thread, threads) {
        bool is_in_both = false;
        ARRAY_EACH (other, others)
            is_in_both |= *other == *thread;
        if (!is_in_both)
            announce(session, kind, *thread, NULL, 0);
    }
}

static void update_threads(struct jdwp_session *session, bool silently)
{
    struct draft list;
    key_list threads = {0};
    struct wire in = ask_for_list(session, ALL_THREADS, &list);
    for (int32_t left = wire_int(&in); left > 0 && !in.failed; left--)
        ARRAY_PUSH(&threads, wire_id(&in));
    draft_close(&list);
    if (!silently) {
        announce_missing(session, JDWP_THREAD_DEATH, &session->threads, &threads);
        announce_missing(session, JDWP_THREAD_START, &threads, &session->threads);
    }
    free(session->threads.items);
    session->threads = threads;
}

static int compare_ids(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static bool is_newcomer(struct jdwp_session *session, uint64_t id)
{
    return !tfind((void *)id, &session->announced, compare_ids) &&
           tsearch((void *)id, &session->announced, compare_ids);
}

void update_rosters(struct jdwp_session *session, bool silently)
{
    struct draft list;
    update_threads(session, silently);
    struct wire in = ask_for_list(session, ALL_CLASSES, &list);
    for (int32_t left = wire_int(&in); left > 0 && !in.failed && session->threads.count; left--) {
        const uint8_t *class = wire_take(&in, 1);
        uint64_t id = wire_id(&in);
        wire_take(&in, wire_number(&in, 4) + 4); // its signature and status
        if (!in.failed && is_newcomer(session, id) && !silently)
            announce(session, JDWP_CLASS_PREPARE, *session->threads.items, class,
                     (size_t)(in.at - class));
    }
    draft_close(&list);
}
