// A *tour* parks at each of several points of one event. Hits are counted from the event on, so all
// their keys are watched from the start. When the tour ends, the process runs at full speed again.
#include "replayer/jvm/agent/debugger.h"
#include "replayer/jvm/agent/watched_keys.h"

struct visit {
    struct jvm_point point;
    jvmtiFrameInfo breakpoint; // once it has been hit, if the point has one
};

static struct visit *visits;
static size_t visit_count;

void tours_start(JNIEnv *jni, const struct jvm_point *points, size_t count)
{
    uint64_t *keys = calloc(count, sizeof *keys);
    visits = calloc(count, sizeof *visits);
    if (!keys || !visits)
        abort();
    for (visit_count = 0; visit_count < count; visit_count++) {
        visits[visit_count].point = points[visit_count];
        keys[visit_count] = points[visit_count].key;
    }
    hits_watch_keys(jni, keys, count, (struct jvm_point){0}, true);
    free(keys);
}

bool tours_arrive_at(struct jvm_point point)
{
    for (struct visit *visit = visits; visit < visits + visit_count; visit++) {
        if (!is_same_point(visit->point, point))
            continue;
        if (kind_of_key(point.key) == KEY_BYTECODE)
            JVMTI(GetFrameLocation, NULL, 0, &visit->breakpoint.method,
                  &visit->breakpoint.location);
        respond(JVM_RESPONSE_REPLY, &point, sizeof point);
        return true;
    }
    return false;
}

void tours_end(void)
{
    if (!visits)
        return;
    for (const struct visit *visit = visits; visit < visits + visit_count; visit++)
        if (visit->breakpoint.method)
            hooks_clear_breakpoint(visit->breakpoint.method, visit->breakpoint.location);
    watched_keys_forget();
    free(visits);
    visits = NULL;
    visit_count = 0;
}
