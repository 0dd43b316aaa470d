// Setting a breakpoint stops the whole JVM, and most methods never run. So each has one at its
// start only, until that is hit.
#include "replayer/jvm/agent/coverage.h"

#include "recorder/syscalls/map.h"
#include "replayer/agent/hit_counts.h"
#include "replayer/jvm/agent/line_starts.h"
#include "replayer/jvm/agent/waypoints.h"

#include <classfile_constants.h>
#include <sys/param.h>

struct line_site {
    jmethodID method;
    jlocation index;
    uint32_t number;
    uint64_t hits;                  // since its breakpoint was set
    struct line_site *next;         // in its method
    struct line_site *next_cleared; // among those whose breakpoints have been cleared
};

struct counted_method {
    struct line_site *sites;
    struct map by_index; // which counts from 1 here
    bool is_armed;
};

bool coverage_is_on;

static uint64_t enough_hits;
static struct map methods;
static struct line_site *cleared;
static uint32_t site_count;

static struct jvm_site describe_site(const struct method_info *info, int line)
{
    bool is_constructor = !strcmp(info->name, "<init>");
    struct jvm_site site = {.method = is_constructor ? info->class_id : info->key,
                            .line = line,
                            .first_line = line,
                            .last_line = line,
                            .kind = *info->name == '<'        ? SITE_IN_INITIALIZER
                                    : strchr(info->name, '$') ? SITE_IN_LAMBDA
                                                              : SITE_IN_METHOD};
    for (int i = 0; i < info->line_count; i++) {
        site.first_line = MIN(site.first_line, info->lines[i].line_number);
        site.last_line = MAX(site.last_line, info->lines[i].line_number);
    }
    return site;
}

static void add_site(const struct method_info *info, jvmtiLineNumberEntry row)
{
    struct counted_method *method = map_get(&methods, (uintptr_t)info->method);
    uintptr_t key = (uintptr_t)row.start_location + 1;
    if (map_get(&method->by_index, key))
        return;
    struct line_site *site = malloc(sizeof *site);
    if (!site)
        abort();
    *site = (struct line_site){.method = info->method,
                               .index = row.start_location,
                               .number = site_count++,
                               .next = method->sites};
    method->sites = site;
    map_put(&method->by_index, key, site);
    hit_counts_reserve(site->number);
    struct jvm_site head = describe_site(info, row.line_number);
    report_texts((struct message){.type = JVM_RESPONSE_SITE}, &head, sizeof head,
                 (char *[]){strdup(info->source), NULL});
}

static void arm(struct counted_method *method)
{
    method->is_armed = true;
    for (const struct line_site *site = method->sites; site; site = site->next)
        hooks_set_breakpoint(site->method, site->index);
}

// A redefined method has new code, in which its old sites mean nothing.
static void forget_method(jmethodID id)
{
    struct counted_method *method = map_take(&methods, (uintptr_t)id);
    if (!method)
        return;
    for (struct line_site **link = &cleared; *link;) {
        if ((*link)->method == id)
            *link = (*link)->next_cleared;
        else
            link = &(*link)->next_cleared;
    }
    map_clear(&method->by_index, free);
    free(method);
}

// A bridge has the line of its class, and runs none of it.
static struct counted_method *add_method(jmethodID id)
{
    jint modifiers = 0;
    forget_method(id);
    JVMTI(GetMethodModifiers, id, &modifiers);
    const struct method_info *info = method_info_of(id);
    if (!info->line_count || modifiers & JVM_ACC_BRIDGE)
        return NULL;
    struct counted_method *method = calloc(1, sizeof *method);
    if (!method)
        abort();
    map_put(&methods, (uintptr_t)id, method);
    line_starts_visit(info, add_site);
    return method;
}

void coverage_watch_class(jclass class)
{
    jint count = 0;
    OWNED jmethodID *ids = NULL;
    if (!coverage_is_on || !waypoints_is_users(class) ||
        JVMTI(GetClassMethods, class, &count, &ids))
        return;
    for (int i = 0; i < count; i++)
        if (add_method(ids[i]))
            hooks_set_breakpoint(ids[i], 0);
}

// Such a method is under way, so it will not come to its start again.
void coverage_watch_obsolete(jmethodID id)
{
    jclass class = NULL;
    if (!coverage_is_on || JVMTI(GetMethodDeclaringClass, id, &class) || !waypoints_is_users(class))
        return;
    struct counted_method *method = add_method(id);
    if (method)
        arm(method);
}

// HotSpot compiles no method that has a breakpoint, so a hot one loses all that have been hit.
static void let_run(const struct counted_method *method)
{
    for (struct line_site *site = method->sites; site; site = site->next) {
        if (!site->hits)
            continue;
        hooks_clear_breakpoint(site->method, site->index);
        site->hits = 0;
        site->next_cleared = cleared;
        cleared = site;
    }
}

void coverage_note_breakpoint(jmethodID id, jlocation index)
{
    struct counted_method *method = map_get(&methods, (uintptr_t)id);
    if (!method)
        return;
    if (!method->is_armed)
        arm(method);
    struct line_site *site = map_get(&method->by_index, (uintptr_t)index + 1);
    if (!site) {
        hooks_clear_breakpoint(id, index);
        return;
    }
    hit_counts_add(site->number);
    if (++site->hits == enough_hits)
        let_run(method);
}

// Tests that run side by side are told apart by their threads.
void coverage_note_event(uint64_t sequence)
{
    if (coverage_is_on && self.id != present_thread)
        hit_counts_report();
    hit_counts_note_event(sequence);
}

static void start(JNIEnv *jni, const struct jvm_counting *counting, size_t size)
{
    const char *query = (const char *)(counting + 1);
    enough_hits = counting->enough_hits;
    hit_counts_start((const struct count_query *)query, JVM_RESPONSE_HITS);
    waypoints_take_files(query + counting->query_size,
                         size - sizeof *counting - counting->query_size);
    coverage_is_on = true;
    enable_event(JVMTI_EVENT_BREAKPOINT);
    enable_event(JVMTI_EVENT_CLASS_PREPARE);
    hits_watch_keys(jni, &(uint64_t){0}, 0, (struct jvm_point){0}, true);
}

void coverage_run(JNIEnv *jni, const struct jvm_counting *counting, size_t size)
{
    if (size)
        start(jni, counting, size);
    for (; cleared; cleared = cleared->next_cleared)
        hooks_set_breakpoint(cleared->method, cleared->index);
}
