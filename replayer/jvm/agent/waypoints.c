#include "replayer/jvm/agent/waypoints.h"

#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/first_versions.h"
#include "replayer/jvm/agent/landings.h"

#include <classfile_constants.h>
#include <search.h>
#include <sys/param.h>

static void *users_files; // each tail of each path
static void *waypoints;

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

static int compare_waypoints(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct waypoint_name));
}

void waypoints_take_files(const char *paths, size_t size)
{
    static char *kept; // the tree points into it
    kept = malloc(size + 1);
    if (!kept)
        abort();
    memcpy(kept, paths, size);
    for (const char *path = kept; path < kept + size; path += strlen(path) + 1)
        for (const char *slash = path; (slash = strchr(slash, '/'));)
            tsearch(++slash, &users_files, compare_texts);
}

bool waypoints_is_users(jclass class)
{
    jobject loader = NULL;
    JVMTI(GetClassLoader, class, &loader);
    FREED char *path = loader ? source_path(class) : NULL;
    return path && *path && (!users_files || tfind(path, &users_files, compare_texts));
}

bool waypoints_is_users_method(jmethodID method)
{
    const struct method_info *info = method_info_of(method);
    return !info->is_boot && *info->source &&
           (!users_files || tfind(info->source, &users_files, compare_texts));
}

static struct waypoint *find(struct waypoint_name name)
{
    struct waypoint **found = tfind(&name, &waypoints, compare_waypoints);
    return found ? *found : NULL;
}

static struct waypoint_name name_at(jmethodID method, jlocation index)
{
    return (struct waypoint_name){.method = method, .index = (int32_t)index, .kind = WAYPOINT_LINE};
}

struct waypoint *waypoints_add(struct waypoint_name name)
{
    struct waypoint *waypoint = find(name);
    if (waypoint)
        return waypoint;
    waypoint = calloc(1, sizeof *waypoint);
    if (!waypoint)
        abort();
    waypoint->name = name;
    struct waypoint *start = find(name_at(name.method, 0));
    if (start) {
        waypoint->next = start->next;
        start->next = waypoint;
    }
    tsearch(waypoint, &waypoints, compare_waypoints);
    return waypoint;
}

static void forget_method(jmethodID method)
{
    for (struct waypoint *each = find(name_at(method, 0)), *next; each; each = next) {
        next = each->next;
        tdelete(each, &waypoints, compare_waypoints);
        free(each);
    }
}

static void add_breakpoint(jmethodID method, jlocation index, int branch)
{
    if (find(name_at(method, index)))
        return;
    waypoints_add(name_at(method, index))->branch = branch;
    hooks_set_breakpoint(method, index);
}

static bool is_conditional(uint8_t opcode)
{
    return bytecode_is_branch(opcode) && opcode != JVM_OPC_goto;
}

// An agent such as Mockito's puts branches of its own after the method's last, and may have done so
// in only one of two runs.
static int count_own_branches(jmethodID method)
{
    const struct first_version *first = first_version_of(method);
    int count = 0;
    if (!first)
        return INT32_MAX;
    EACH_INSTRUCTION (at, first->code, 0, (size_t)first->size)
        count += is_conditional(first->code[at]);
    return count;
}

// Both ways of each conditional branch get a breakpoint, since `a ? b : c` stays on its line. They
// are numbered in the order of their landings. A tick's own branch has the same landing for both.
static void add_branches(jmethodID method, jlocation first_line)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    JVMTI(GetBytecodes, method, &size, &code);
    struct landings landings = landings_of(method, code, (size_t)size, (size_t)first_line);
    int left = count_own_branches(method), last_line = 0, branches = 0;
    EACH_INSTRUCTION (at, code, 0, (size_t)size) {
        if ((jlocation)at < first_line || !is_conditional(code[at]) || left-- <= 0)
            continue;
        size_t onward = landings_find(&landings, at + at_size);
        size_t taken = landings_find(&landings, (size_t)bytecode_branch_target(code, at));
        if (onward == taken)
            continue;
        int line = line_at(method, (jlocation)at, NULL);
        branches = line == last_line ? branches + 2 : 0;
        last_line = line;
        size_t ways[] = {MIN(onward, taken), MAX(onward, taken)};
        for (int way = 0; way < 2; way++)
            if (ways[way] > at)
                add_breakpoint(method, (jlocation)ways[way], branches + way + 1);
    }
}

// An agent may have put code of its own before this.
static jvmtiLineNumberEntry first_line_of(const struct method_info *info)
{
    jvmtiLineNumberEntry first = info->line_count ? *info->lines : (jvmtiLineNumberEntry){0};
    for (int i = 0; i < info->line_count; i++)
        if (info->lines[i].start_location < first.start_location)
            first = info->lines[i];
    return first;
}

bool waypoints_arm(jmethodID method)
{
    struct waypoint *start = find(name_at(method, 0));
    if (!start || start->is_armed)
        return start;
    start->is_armed = true;
    const struct method_info *info = method_info_of(method);
    for (int i = 0; i < info->line_count; i++)
        add_breakpoint(method, info->lines[i].start_location, 0);
    add_branches(method, first_line_of(info).start_location);
    return true;
}

struct waypoint *waypoints_note_hit(jvmtiFrameInfo place)
{
    struct waypoint *waypoint = find(name_at(place.method, place.location));
    if (!waypoint || place.location || waypoint->number)
        return waypoint;
    waypoints_arm(place.method);
    return first_line_of(method_info_of(place.method)).start_location ? NULL : waypoint;
}

bool waypoints_is_generated(const char *field)
{
    return *field == '$' || !strncmp(field, "this$", strlen("this$"));
}

static void watch_fields(jclass class)
{
    jint count = 0;
    OWNED jfieldID *fields = NULL;
    JVMTI(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        OWNED char *name = NULL;
        if (JVMTI(GetFieldName, class, fields[i], &name, NULL, NULL) ||
            waypoints_is_generated(name))
            continue;
        JVMTI(SetFieldAccessWatch, class, fields[i]);
        JVMTI(SetFieldModificationWatch, class, fields[i]);
    }
}

void waypoints_watch_class(jclass class, bool has_fields)
{
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    if (JVMTI(GetClassMethods, class, &count, &methods))
        return;
    for (int i = 0; i < count; i++) {
        forget_method(methods[i]);
        if (method_info_of(methods[i])->line_count)
            add_breakpoint(methods[i], 0, 0);
    }
    if (has_fields)
        watch_fields(class);
}

// Lines count from the start of their method, so an edit elsewhere in the file changes no place.
struct jvm_waypoint waypoints_describe(const struct waypoint *waypoint)
{
    const struct method_info *info = method_info_of(waypoint->name.method);
    int line = line_at(info->method, waypoint->name.index, NULL);
    uint64_t offset = (uint32_t)(line - first_line_of(info).line_number);
    uint64_t seed = offset << 32 | (uint32_t)waypoint->branch;
    return (struct jvm_waypoint){.key = key_at(KEY_BYTECODE, info->method, waypoint->name.index),
                                 .method = info->key,
                                 .place = XXH3_64bits_withSeed(&info->key, sizeof info->key, seed),
                                 .line = line,
                                 .kind = (uint8_t)waypoint->name.kind};
}
