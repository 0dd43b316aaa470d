#include "base/json_read.h"
#include "replayer/jvm/queries/diff/differences.h"
#include "replayer/run/tapes.h"

#include <ctype.h>

enum { MOST_FILES = 16, MOST_SETTINGS = 4, MOST_PROPERTIES = 10000 };

struct buffer mentions_read_sources(const struct comparison *comparison, size_t step)
{
    const struct diff_side *side = &comparison->sides[FAILING];
    const struct path *path = &comparison->paths[FAILING];
    const struct path_thread *thread = path_thread_at(path, step);
    const char *files[MOST_FILES];
    size_t count = 0;
    struct buffer sources = {0};
    for (size_t i = thread->lines.count; i-- && count < MOST_FILES;) {
        const char *file = path_waypoint_at(path, thread->lines.items[i])->source;
        bool is_new = thread->lines.items[i] <= step;
        for (size_t k = 0; k < count && is_new; k++)
            is_new = !text_is(files[k], file);
        if (!is_new)
            continue;
        files[count++] = file;
        const char *recorded = jvm_sources_find_in(&side->scope->recorded, side->process->id, file);
        struct buffer content = {0};
        if (recorded &&
            recorded_sources_read(&side->scope->recorded, side->process->id, recorded, &content))
            buffer_append(&sources, content.data, content.size);
        free(content.data);
    }
    return sources;
}

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

bool mentions_word(const struct buffer *sources, const char *word)
{
    const char *start = (const char *)sources->data;
    for (const char *at = start; at && *word && (at = strstr(at, word)); at++)
        if ((at == start || !is_in_name(at[-1]) || !is_in_name(*word)) &&
            (!is_in_name(at[strlen(word)]) || !is_in_name(word[strlen(word) - 1])))
            return true;
    return false;
}

bool mentions_clock(const struct buffer *sources, bool is_date)
{
    static const char *const dates[] = {"currentTimeMillis", "now(", "Clock", "Date",
                                        "Calendar",          NULL};
    static const char *const others[] = {"andom", "shuffle", "nanoTime", "TimeUnit", NULL};
    for (const char *const *part = is_date ? dates : others; sources->data && *part; part++)
        if (strstr((const char *)sources->data, *part))
            return true;
    return false;
}

struct property_reading {
    json_t *properties;
    char *name; // whose value comes next
};

static void note_property(void *context, const struct event *event)
{
    struct property_reading *reading = context;
    char *name = reading->name;
    if (event->kind != EVENT_PROPERTY)
        return;
    if (name && json_object_size(reading->properties) < MOST_PROPERTIES)
        json_object_set_new(reading->properties, name, json_text(event_text(event, 0)));
    reading->name = name ? NULL : copy_text(event_text(event, 0));
    free(name);
}

static json_t *environment_of(const struct process *process)
{
    json_t *environment = json_object();
    ARRAY_EACH (setting, &process->environment) {
        const char *sign = strchr(*setting, '=');
        if (sign)
            json_object_setn_new(environment, *setting, (size_t)(sign - *setting),
                                 json_text(sign + 1));
    }
    return environment;
}

static json_t *describe_setting(const json_t *value)
{
    return value ? json_take_text(format_text("\"%.200s\"", json_string_value(value)))
                 : json_string("not set");
}

// This releases the two sets of settings.
static void add_differing(json_t *settings[SIDES], const char *what, const struct buffer *sources,
                          json_t *inputs)
{
    json_t *all = json_copy(settings[PASSING]), *value;
    const char *name;
    json_object_update(all, settings[FAILING]);
    json_object_foreach (all, name, value) {
        json_t *good = json_object_get(settings[PASSING], name);
        json_t *bad = json_object_get(settings[FAILING], name);
        char *quoted = format_text("\"%s\"", name);
        if (*name && !json_equal(good, bad) && json_array_size(inputs) < MOST_SETTINGS &&
            mentions_word(sources, quoted))
            json_array_append_new(inputs,
                                  json_pack("{so so so}", "what", json_sprintf("%s %s", what, name),
                                            "passing", describe_setting(good), "failing",
                                            describe_setting(bad)));
        free(quoted);
    }
    json_decref(all);
    json_decref(settings[PASSING]);
    json_decref(settings[FAILING]);
}

bool mentions_add_settings(const struct comparison *comparison, const struct buffer *sources,
                           json_t *inputs, struct error *error)
{
    json_t *environments[SIDES], *properties[SIDES];
    bool fine = true;
    for (int i = 0; i < SIDES; i++) {
        const struct diff_side *side = &comparison->sides[i];
        struct property_reading reading = {.properties = json_object()};
        fine = fine && tapes_scan_process(side->scope->reader, side->process, note_property,
                                          &reading, error);
        free(reading.name);
        properties[i] = reading.properties;
        environments[i] = environment_of(side->process);
    }
    add_differing(environments, "the environment variable", sources, inputs);
    add_differing(properties, "the system property", sources, inputs);
    return fine;
}
