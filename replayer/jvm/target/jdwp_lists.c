// Tells a JDWP client which threads and classes a move has brought or taken away. These events come
// after the fact, and so suspend nothing.
#include "replayer/jvm/target/jdwp.h"

enum { ALL_CLASSES = COMMAND(1, 3), ALL_THREADS = COMMAND(1, 4) };
enum {
    THREAD_NAME = COMMAND(11, 1),
    THREAD_STATUS = COMMAND(11, 4),
    FRAMES = COMMAND(11, 6),
    FRAME_COUNT
};

// `class` is empty for an event that is about a thread.
static void announce(const struct jdwp_session *session, const struct event_request *request,
                     uint64_t thread, struct wire class)
{
    struct wire_writer event;
    wire_writer_open(&event);
    fputc(request->kind, event.file);
    put_int(event.file, request->id);
    put_id(event.file, thread);
    put_wire(event.file, class);
    session->peer.send_events(session->peer.context,
                              (struct jdwp_events){.count = 1, .data = wire_written(&event)});
    wire_writer_close(&event);
}

static void announce_thread(const struct jdwp_session *session, enum jdwp_event kind,
                            uint64_t thread)
{
    struct candidate_stop candidate = {.hit.tid = (int64_t)thread, .class = "", .source = ""};
    ARRAY_EACH (request, &session->requests)
        if (request->kind == kind && jdwp_filters_admit(request, &candidate))
            announce(session, request, thread, (struct wire){0});
}

// The list is empty if the command fails.
static struct wire ask_for_list(struct jvm_target *jvm, int command, struct jdwp_reply *reply)
{
    return jdwp_ask(jvm, command, (struct wire){0}, reply) ? (struct wire){0}
                                                           : wire_of(reply->data);
}

static struct known_thread *find_thread(const struct jdwp_session *session, uint64_t id)
{
    ARRAY_EACH (thread, &session->threads)
        if (thread->id == id)
            return thread;
    return NULL;
}

// A client asks for the name of a thread that has ended, when its object may be gone.
static struct known_thread *learn_thread(struct jvm_target *jvm, uint64_t id)
{
    struct jdwp_reply name = {0};
    if (jdwp_ask_about(jvm, THREAD_NAME, id, &name))
        jdwp_reply_free(&name);
    ARRAY_PUSH(&jvm->jdwp->threads, (struct known_thread){.id = id, .name = name.data});
    return &jvm->jdwp->threads.items[jvm->jdwp->threads.count - 1];
}

// VS Code hides a thread for good once it has ended. A client that goes back may meet it again, and
// so is told of no more ends.
static void update_threads(struct jvm_target *jvm, bool silently)
{
    struct jdwp_session *session = jvm->jdwp;
    struct jdwp_reply reply = {0};
    struct hash_map present = {0};
    struct wire in = ask_for_list(jvm, ALL_THREADS, &reply);
    for (int32_t left = wire_int(&in); left > 0 && wire_left(in) >= sizeof(uint64_t); left--) {
        uint64_t id = wire_id(&in);
        hash_map_set(&present, &id, sizeof id, 0);
        if (!find_thread(session, id))
            learn_thread(jvm, id);
    }
    ARRAY_EACH (thread, &session->threads) {
        bool was_listed = thread->is_listed;
        thread->is_listed = hash_map_find(&present, &thread->id, sizeof thread->id);
        if (thread->is_listed && !was_listed && !silently)
            announce_thread(session, JDWP_THREAD_START, thread->id);
        if (was_listed && !thread->is_listed && !session->has_gone_back)
            announce_thread(session, JDWP_THREAD_DEATH, thread->id);
    }
    hash_map_free(&present);
    jdwp_reply_free(&reply);
}

bool jdwp_lists_answer(const struct jdwp_session *session, int command, struct wire in, FILE *out)
{
    enum { ZOMBIE = 0, NOT_SUSPENDED = 0 };
    if (command != THREAD_NAME && command != THREAD_STATUS && command != FRAMES &&
        command != FRAME_COUNT)
        return false;
    const struct known_thread *thread = find_thread(session, wire_id(&in));
    if (!thread || thread->is_listed || !thread->name.size)
        return false;
    if (command == THREAD_NAME) {
        put_wire(out, wire_of(thread->name));
    } else if (command == THREAD_STATUS) {
        put_int(out, ZOMBIE);
        put_int(out, NOT_SUSPENDED);
    } else {
        put_int(out, 0); // frames
    }
    return true;
}

// Gives "" for an array, which is never prepared. The caller frees it.
static char *name_of_class(struct wire *in)
{
    char *name = wire_text(in);
    size_t length = *name == 'L' ? strcspn(name + 1, ";") : 0;
    memmove(name, name + (length > 0), length);
    name[length] = '\0';
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

// A search stops at the classes of a request that has filters or suspends. But it cannot stop at
// the JDK's own, and a move to a point makes no search.
static void announce_class(const struct jdwp_session *session, const struct candidate_stop *class,
                           struct wire data, bool is_told)
{
    bool was_sought = session->arrival != ARRIVAL_AT_POINT && !jvm_is_jdk_class(class->class);
    ARRAY_EACH (request, &session->requests) {
        bool hears_all = request->suspend == JDWP_SUSPEND_NONE && !request->filters.count;
        if (request->kind == JDWP_CLASS_PREPARE && (hears_all || (!is_told && !was_sought)) &&
            jdwp_filters_admit(request, class))
            announce(session, request, (uint64_t) class->hit.tid, data);
    }
}

// `thread` is the one that the events name, or 0 to send none.
static void update_classes(struct jvm_target *jvm, uint64_t thread, uint64_t told_class)
{
    struct jdwp_session *session = jvm->jdwp;
    struct jdwp_reply reply = {0};
    struct wire in = ask_for_list(jvm, ALL_CLASSES, &reply);
    for (int32_t left = wire_int(&in); left > 0 && !in.failed; left--) {
        struct wire data = {.at = wire_take(&in, 1)};
        uint64_t id = wire_id(&in);
        struct wire signature = in;
        wire_block(&in);
        wire_int(&in); // its status
        data.end = in.at;
        if (in.failed || hash_map_find(&session->classes, &id, sizeof id))
            continue;
        hash_map_set(&session->classes, &id, sizeof id, 0);
        if (!thread)
            continue;
        struct candidate_stop class = {.hit = {.class = id, .tid = (int64_t)thread},
                                       .class = name_of_class(&signature),
                                       .source = ""};
        announce_class(session, &class, data, id == told_class || !*class.class);
        free(class.class);
    }
    jdwp_reply_free(&reply);
}

void jdwp_lists_start(struct jvm_target *jvm)
{
    update_threads(jvm, true);
    update_classes(jvm, 0, 0);
}

void jdwp_lists_update(struct jvm_target *jvm, uint64_t told_class)
{
    update_threads(jvm, false);
    uint64_t thread = jdwp_present_thread(jvm, NULL);
    if (thread)
        update_classes(jvm, thread, told_class);
}

void jdwp_lists_free(struct jdwp_session *session)
{
    hash_map_free(&session->classes);
    ARRAY_EACH (thread, &session->threads)
        free(thread->name.data);
    free(session->threads.items);
}
