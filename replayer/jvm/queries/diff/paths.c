#include "replayer/jvm/queries/diff/paths.h"

#include "replayer/jvm/search/moves.h"

enum { MOST_WAYPOINTS = 1 << 22, MOST_PATH_THREADS = 1 << 20 };

static void take_waypoint(struct path *path, struct message response, const void *data)
{
    const size_t head = sizeof(struct jvm_waypoint);
    struct path_waypoint waypoint = {
        .function = copy_text(jvm_response_text(response, data, head, 0)),
        .source = copy_text(jvm_response_text(response, data, head, 1)),
        .field = copy_text(jvm_response_text(response, data, head, 2))};
    memcpy(&waypoint.head, data, head);
    ARRAY_PUSH(&path->waypoints, waypoint);
}

// A virtual thread has no name unless it is given one.
static void take_thread(struct path *path, struct message response, const char *name)
{
    struct path_thread thread = {.tid = (int64_t)response.thread,
                                 .name = *name ? copy_text(name)
                                               : format_text("#%lld", (long long)response.thread)};
    ARRAY_PUSH(&path->threads, thread);
}

static void take_step(struct path *path, struct jvm_step step)
{
    if (path->steps.count == MOST_PATH_STEPS || step.waypoint >= path->waypoints.count ||
        step.thread >= path->threads.count)
        return;
    struct path_thread *thread = &path->threads.items[step.thread];
    ARRAY_PUSH(&thread->steps, (uint32_t)path->steps.count);
    if (path->waypoints.items[step.waypoint].head.kind == WAYPOINT_LINE)
        ARRAY_PUSH(&thread->lines, (uint32_t)path->steps.count);
    ARRAY_PUSH(&path->steps, step);
}

static void take_response(void *context, struct message response, const void *data)
{
    struct path *path = context;
    if (response.type == JVM_RESPONSE_WAYPOINT && path->waypoints.count < MOST_WAYPOINTS)
        take_waypoint(path, response, data);
    if (response.type == JVM_RESPONSE_PATH_THREAD && path->threads.count < MOST_PATH_THREADS)
        take_thread(path, response, data);
    struct jvm_step step;
    for (size_t at = 0; response.type == JVM_RESPONSE_PATH && at + sizeof step <= response.size;
         at += sizeof step) {
        memcpy(&step, (const char *)data + at, sizeof step);
        take_step(path, step);
    }
}

// All that reads a path takes it that another step follows a switch. One that was cut may lack it.
static void drop_last_switches(struct path *path)
{
    while (path->steps.count && path_is_leaving(path, path->steps.count - 1))
        path->threads.items[path->steps.items[--path->steps.count].thread].steps.count--;
}

// A point at an event may name its thread.
static bool find_last_thread(struct replica *copy, struct jvm_point until, struct path *path,
                             struct error *error)
{
    struct jvm_hit here = {0};
    if (!jvm_find_frame(copy, until.key ? 0 : (int)until.ordinal, 0, &here, error))
        return false;
    path->last_thread = path->steps.count ? path_thread_at(path, path->steps.count - 1) : NULL;
    ARRAY_EACH (thread, &path->threads)
        if (thread->tid == here.tid && thread->lines.count)
            path->last_thread = thread;
    return true;
}

bool path_read(struct history *history, struct path_range range, struct path *path,
               struct error *error)
{
    *path = (struct path){0};
    struct replica *copy = history_visit(history, (struct jvm_point){.event = range.from}, error);
    if (!copy)
        return false;
    struct jvm_following wishes = {.until = range.until, .has_fields = range.has_fields};
    struct buffer data = {0};
    buffer_append(&data, &wishes, sizeof wishes);
    if (range.files->size)
        buffer_append(&data, range.files->data, range.files->size);
    struct message request = {.type = JVM_REQUEST_PATH,
                              .size = (uint32_t)data.size,
                              .run.until = range.until.event + (range.until.key != 0)};
    bool is_empty = is_at_end(copy) || replica_status(copy).event >= request.run.until;
    bool fine =
        is_empty || jvm_request(copy, request, data.data,
                                (struct observer){.handle = take_response, .context = path}, error);
    path->is_cut = path->steps.count >= MOST_PATH_STEPS;
    drop_last_switches(path);
    fine = fine && find_last_thread(copy, range.until, path, error);
    free(data.data);
    replica_free(copy);
    return fine;
}

void path_free(struct path *path)
{
    ARRAY_EACH (waypoint, &path->waypoints) {
        free(waypoint->function);
        free(waypoint->source);
        free(waypoint->field);
    }
    ARRAY_EACH (thread, &path->threads) {
        free(thread->name);
        free(thread->steps.items);
        free(thread->lines.items);
    }
    free(path->waypoints.items);
    free(path->threads.items);
    free(path->steps.items);
    *path = (struct path){0};
}

typedef ARRAY(struct path_thread *) thread_pointers;

static int compare_tids(const void *left, const void *right)
{
    int64_t a = (*(struct path_thread *const *)left)->tid;
    int64_t b = (*(struct path_thread *const *)right)->tid;
    return (a > b) - (a < b);
}

// A name of that form is only the thread's id.
static const char *given_name(const struct path_thread *thread)
{
    return *thread->name == '#' ? "" : thread->name;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(given_name(*(struct path_thread *const *)left),
                  given_name(*(struct path_thread *const *)right))
               ?: compare_tids(left, right);
}

static thread_pointers sort_unpaired(struct path *path, int (*compare)(const void *, const void *))
{
    thread_pointers list = {0};
    ARRAY_EACH (thread, &path->threads)
        if (!thread->counterpart)
            ARRAY_PUSH(&list, thread);
    if (list.count)
        qsort(list.items, list.count, sizeof(struct path_thread *), compare);
    return list;
}

static void pair_sorted(struct path paths[SIDES], bool needs_name)
{
    thread_pointers good =
        sort_unpaired(&paths[PASSING], needs_name ? compare_names : compare_tids);
    thread_pointers bad = sort_unpaired(&paths[FAILING], needs_name ? compare_names : compare_tids);
    for (size_t i = 0, j = 0; i < good.count && j < bad.count;) {
        int order = needs_name ? strcmp(given_name(good.items[i]), given_name(bad.items[j])) : 0;
        if (!order) {
            good.items[i]->counterpart = bad.items[j];
            bad.items[j]->counterpart = good.items[i];
        }
        i += order <= 0;
        j += order >= 0;
    }
    free(good.items);
    free(bad.items);
}

// A name such as "Thread-3" depends on how many threads earlier tests made. So if any name is in
// one run only, the threads are paired in the order in which they were made.
void paths_pair_threads(struct path paths[SIDES])
{
    pair_sorted(paths, true);
    bool has_stranger = false;
    ARRAY_EACH (thread, &paths[FAILING].threads)
        has_stranger |= !thread->counterpart;
    if (has_stranger && paths[PASSING].threads.count == paths[FAILING].threads.count)
        for (int side = 0; side < SIDES; side++)
            ARRAY_EACH (thread, &paths[side].threads)
                thread->counterpart = NULL;
    pair_sorted(paths, false);
}
