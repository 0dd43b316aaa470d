// Follows the JUnit Platform, which runs JUnit 5 and 6 and other engines. One listener passes each
// TestIdentifier on to all the others. The identifiers form a tree, from an engine down to its
// tests.
#include "recorder/jvm/agent/tests/attempts.h"
#include "recorder/jvm/agent/tests/hooks.h"

#include <inttypes.h>
#include <stdio.h>

#define CORE "Lorg/junit/platform/launcher/core/"
#define IDENTIFIER "Lorg/junit/platform/launcher/TestIdentifier;"
#define TAKES_RESULT "(" IDENTIFIER "Lorg/junit/platform/engine/TestExecutionResult;)"

enum { DEEPEST = 64 };

struct node {
    char *id;
    char *class, *method; // its own or an ancestor's; either may be NULL
    int parameters;
    char *titles; // of the parameters and dynamic tests down to it, each after " > "
    char *name;
    char variant[sizeof "0123456789abcdef"];
    struct node *next;
};

static struct node *open_nodes; // the latest first

static void node_free(struct node *node)
{
    free(node->id);
    free(node->class);
    free(node->method);
    free(node->titles);
    free(node->name);
    free(node);
}

// A unique id, as `[engine:junit-jupiter]/[class:Till]`. An identifier has it as a text before 1.8.
// Gives NULL if it cannot be read.
static char *id_of(JNIEnv *jni, jobject object)
{
    jobject unique = OBJECT_FIELD(object, "uniqueId");
    char *id = text_or_null(jni, unique);
    FREED jobject *segments = elements_of(jni, OBJECT_FIELD(unique, "segments"));
    for (const jobject *segment = segments; *segment; segment++) {
        FREED char *type = TEXT_FIELD(*segment, "type");
        FREED char *value = TEXT_FIELD(*segment, "value");
        FREED char *before = id;
        id = format("%s%s[%s:%s]", before ?: "", before ? "/" : "", type ?: "", value ?: "");
    }
    return id;
}

// These engines run JUnit 4 and TestNG, which have hooks of their own.
static bool is_followed(const char *id)
{
    return id && !strstr(id, "[engine:junit-vintage]") && !strstr(id, "[engine:testng]");
}

static bool is_engine(const char *id)
{
    const char *last = id;
    for (const char *at = id; (at = strstr(at, "]/[")); at++)
        last = at + strlen("]/");
    return !strncmp(last, "[engine:", strlen("[engine:"));
}

static const struct node *parent_of(const char *id)
{
    const struct node *parent = NULL;
    for (const struct node *each = open_nodes; each; each = each->next) {
        size_t length = strlen(each->id);
        if (!strncmp(id, each->id, length) && id[length] == '/' &&
            (!parent || length > strlen(parent->id)))
            parent = each;
    }
    return parent;
}

static int count_parameters(const char *types)
{
    if (!types)
        return ANY_PARAMETERS;
    int count = *types != 0;
    for (const char *at = types; (at = strchr(at, ',')); at++)
        count++;
    return count;
}

static char *copy_or_null(const char *text)
{
    return text ? format("%s", text) : NULL;
}

// A node that has a class or a method of its own is named after that. Any other adds its title.
static void name_node(JNIEnv *jni, struct node *node, const struct node *parent, jobject object)
{
    jobject source = parent->method ? NULL : OBJECT_FIELD(object, "source");
    FREED char *class = TEXT_FIELD(source, "className");
    FREED char *method = TEXT_FIELD(source, "methodName");
    FREED char *types = TEXT_FIELD(source, "methodParameterTypes");
    FREED char *title = TEXT_FIELD(object, "displayName");
    const char *inherited = parent->titles ?: "";
    if (class && (method || !parent->class || strcmp(class, parent->class) != 0)) {
        node->class = copy_or_null(class);
        node->method = copy_or_null(method);
        node->parameters = count_parameters(types);
        node->titles = format("%s", parent->class ? inherited : "");
    } else if (!is_engine(node->id)) {
        node->class = copy_or_null(parent->class);
        node->method = copy_or_null(parent->method);
        node->parameters = parent->parameters;
        node->titles = format("%s > %s", inherited, title ?: "");
    }
    if (node->class)
        node->name = format("%s%s%s%s", node->class, node->method ? "." : "", node->method ?: "",
                            node->titles);
    else
        node->name = format("%s", node->titles ? node->titles + strlen(" > ") : title ?: node->id);
}

// FNV-1a.
static uint64_t hash_of(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
    return hash;
}

// Takes a TestIdentifier or a TestDescriptor, whose fields have the same names. Gives NULL for one
// that is not followed. `parent` may be NULL if that is open.
static struct node *node_make(JNIEnv *jni, jobject object, const struct node *parent)
{
    char *id = id_of(jni, object);
    if (!is_followed(id)) {
        free(id);
        return NULL;
    }
    struct node *node = malloc(sizeof *node);
    if (!node)
        abort();
    *node = (struct node){.id = id};
    snprintf(node->variant, sizeof node->variant, "%016" PRIx64, hash_of(id));
    name_node(jni, node, parent ?: parent_of(id) ?: &(struct node){0}, object);
    return node;
}

static struct reported_test as_reported(const struct node *node, jobject listener)
{
    return (struct reported_test){.run = listener,
                                  .key = node->id,
                                  .name = node->name,
                                  .variant = node->variant,
                                  .class = node->class,
                                  .method = node->method,
                                  .parameters = node->parameters};
}

static bool is_constant(JNIEnv *jni, jobject constant, const char *wanted)
{
    FREED char *name = TEXT_FIELD(constant, "name");
    return name && !strcmp(name, wanted);
}

static bool is_test(JNIEnv *jni, jobject identifier)
{
    jobject type = OBJECT_FIELD(identifier, "type");
    return is_constant(jni, type, "TEST") || is_constant(jni, type, "CONTAINER_AND_TEST");
}

static void on_start(JNIEnv *jni, const struct hook_call *call)
{
    struct node *node = node_make(jni, call->arguments[0], NULL);
    if (!node)
        return;
    node->next = open_nodes;
    open_nodes = node;
    struct reported_test test = as_reported(node, call->receiver);
    if (is_test(jni, call->arguments[0]))
        attempts_start(jni, &test);
}

// Gives NULL if it is not open.
static struct node *take_open_node(const char *id)
{
    struct node **link = &open_nodes;
    while (*link && strcmp((*link)->id, id) != 0)
        link = &(*link)->next;
    struct node *node = *link;
    if (node)
        *link = node->next;
    return node;
}

static void on_finish(JNIEnv *jni, const struct hook_call *call)
{
    FREED char *id = id_of(jni, call->arguments[0]);
    struct node *node = id ? take_open_node(id) : NULL;
    if (!node)
        return;
    struct reported_test test = as_reported(node, call->receiver);
    struct attempt *attempt = attempts_find(jni, &test);
    jobject status = OBJECT_FIELD(call->arguments[1], "status");
    jthrowable error = OBJECT_FIELD(call->arguments[1], "throwable");
    bool failed = is_constant(jni, status, "FAILED"), aborted = is_constant(jni, status, "ABORTED");
    if (attempt) {
        if (failed)
            attempts_add_error(jni, attempt, error);
        if (aborted)
            attempt->result = MARK_SKIP;
        attempts_end(jni, attempt, true);
    } else if (failed) {
        attempts_fail_hook(jni, &test, error);
    } else if (aborted) {
        attempts_skip(jni, &test);
    }
    node_free(node);
}

static void skip_leaves(JNIEnv *jni, jobject listener, jobject descriptor,
                        const struct node *parent, int depth)
{
    struct node *node = depth < DEEPEST ? node_make(jni, descriptor, parent) : NULL;
    if (!node)
        return;
    FREED jobject *children = elements_of(jni, OBJECT_FIELD(descriptor, "children"));
    for (const jobject *child = children; *child; child++)
        skip_leaves(jni, listener, *child, node, depth + 1);
    struct reported_test test = as_reported(node, listener);
    if (!*children)
        attempts_skip(jni, &test);
    node_free(node);
}

// Listeners hear nothing of the tests in a class that is disabled. The engine's descriptor has
// them.
static void on_skip(JNIEnv *jni, const struct hook_call *call)
{
    skip_leaves(jni, OBJECT_FIELD(call->receiver, "testExecutionListener"), call->arguments[0],
                NULL, 0);
}

#define HOOK(owner, name, takes, handler)                                                          \
    {                                                                                              \
        .class = CORE owner ";", .method = (name), .parameters = (takes), .handle = (handler)      \
    }

// The listener was an inner class before 1.8.
#define LISTENER "CompositeTestExecutionListener"
#define OLD_LISTENER "TestExecutionListenerRegistry$" LISTENER

const struct hook junit_platform_hooks[] = {
    HOOK(LISTENER, "executionStarted", "(" IDENTIFIER ")", on_start),
    HOOK(LISTENER, "executionFinished", TAKES_RESULT, on_finish),
    HOOK(OLD_LISTENER, "executionStarted", "(" IDENTIFIER ")", on_start),
    HOOK(OLD_LISTENER, "executionFinished", TAKES_RESULT, on_finish),
    HOOK("ExecutionListenerAdapter", "executionSkipped",
         "(Lorg/junit/platform/engine/TestDescriptor;", on_skip),
    {0},
};
