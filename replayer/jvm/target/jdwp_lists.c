// Tells a JDWP client which threads and classes a move has brought or taken away.
#include "replayer/jvm/target/jdwp.h"

enum { ALL_CLASSES = COMMAND(1, 3), ALL_THREADS = COMMAND(1, 4) };

// A request that stops at a class, or that has a filter, hears of the class during a search
// instead.
static bool hears_of_all_classes(const struct event_request *request)
{
    return request->suspend == JDWP_SUSPEND_NONE && !request->only.count && !request->sources.count;
}

// `class` is NULL for an event that is about a thread.
static void announce(const struct jdwp_session *session, enum jdwp_event kind, uint64_t thread,
                     const struct wire *class)
{
    ARRAY_EACH (request, &session->requests) {
        if (request->kind != kind || (class && !hears_of_all_classes(request)))
            continue;
        struct wire_writer event;
        wire_writer_open(&event);
        fputc(kind, event.file);
        put_int(event.file, request->id);
        put_id(event.file, thread);
        if (class)
            put_wire(event.file, *class);
        session->peer.send_events(session->peer.context, JDWP_SUSPEND_NONE, 1,
                                  wire_written(&event));
        wire_writer_close(&event);
    }
}

// The list is empty if the command fails. The caller closes `reply`.
static struct wire ask_for_list(struct jvm_target *jvm, int command, struct wire_writer *reply)
{
    wire_writer_open(reply);
    jdwp_ask(jvm, command, (struct wire){0}, reply->file);
    return wire_written(reply);
}

// Announces each of `threads` that is not among `others`.
static void announce_threads(const struct jdwp_session *session, enum jdwp_event kind,
                             const key_list *threads, const key_list *others)
{
    ARRAY_EACH (thread, threads) {
        bool is_in_both = false;
        ARRAY_EACH (other, others)
            is_in_both |= *other == *thread;
        if (!is_in_both)
            announce(session, kind, *thread, NULL);
    }
}

static void update_threads(struct jvm_target *jvm, bool silently)
{
    struct jdwp_session *session = jvm->jdwp;
    struct wire_writer reply;
    key_list threads = {0};
    struct wire in = ask_for_list(jvm, ALL_THREADS, &reply);
    for (int32_t left = wire_int(&in); left > 0 && !in.failed; left--)
        ARRAY_PUSH(&threads, wire_id(&in));
    wire_writer_close(&reply);
    if (!silently) {
        announce_threads(session, JDWP_THREAD_DEATH, &session->threads, &threads);
        announce_threads(session, JDWP_THREAD_START, &threads, &session->threads);
    }
    free(session->threads.items);
    session->threads = threads;
}

static void update_classes(struct jvm_target *jvm, bool silently)
{
    struct jdwp_session *session = jvm->jdwp;
    struct wire_writer reply;
    struct wire in = ask_for_list(jvm, ALL_CLASSES, &reply);
    for (int32_t left = wire_int(&in); left > 0 && !in.failed; left--) {
        struct wire class = {.at = wire_take(&in, 1)};
        uint64_t id = wire_id(&in);
        wire_take(&in, wire_number(&in, 4) + 4); // its signature and its status
        class.end = in.at;
        if (in.failed || hash_map_find(&session->classes, &id, sizeof id))
            continue;
        hash_map_set(&session->classes, &id, sizeof id, 0);
        if (!silently)
            announce(session, JDWP_CLASS_PREPARE, *session->threads.items, &class);
    }
    wire_writer_close(&reply);
}

void jdwp_lists_update(struct jvm_target *jvm, bool silently)
{
    update_threads(jvm, silently);
    if (jvm->jdwp->threads.count) // a class's event must name a thread
        update_classes(jvm, silently);
}
