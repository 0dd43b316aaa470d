// Finds the lines that the session's breakpoints stand on.
#include "base/json_text.h"
#include "server/jvm/jvm.h"

#include <regex.h>
#include <stdlib.h>

enum { FURTHEST_LINES = 200 };

// From 1; or 0 if there is none. Until the first pass is over, a class of this file may still come.
static int line_with_code(const struct jvm_scene *jvm, const struct jvm_source *source, int wanted)
{
    ARRAY_EACH (line, &source->lines)
        if (*line >= wanted)
            return !jvm->is_passed || *line - wanted > FURTHEST_LINES ? wanted : *line;
    return jvm->is_passed && source->lines.count ? 0 : wanted;
}

static int line_of(const json_t *location)
{
    int line = int_member(location, "lineNumber");
    return line < INT32_MAX ? line + 1 : line;
}

json_t *jvm_possible_breakpoints(struct session *session, const struct request *request,
                                 struct error *error)
{
    const struct jvm_scene *jvm = session->scene.jvm;
    const json_t *start = json_object_get(request->params, "start"),
                 *end = json_object_get(request->params, "end");
    const struct jvm_source *source = jvm_source_of(jvm, start);
    if (!source) {
        fail(error, "there is no such script");
        return NULL;
    }
    json_t *locations = json_array();
    int first = line_of(start),
        last = end ? line_of(end) - !int_member(end, "columnNumber") : INT32_MAX;
    ARRAY_EACH (line, &source->lines)
        if (*line >= first && *line <= last)
            json_array_append_new(locations, jvm_location(jvm, source, *line));
    if (!json_array_size(locations) && !jvm->is_passed)
        json_array_append_new(locations, jvm_location(jvm, source, first));
    return json_pack("{so}", "locations", locations);
}

struct placement {
    const struct jvm_source *source;
    int line;
};

typedef ARRAY(struct placement) placement_list;

// `only` may be NULL.
static placement_list place(const struct session *session, const json_t *params,
                            const struct jvm_source *only)
{
    const struct jvm_scene *jvm = session->scene.jvm;
    const json_t *location = json_object_get(params, "location");
    const char *url = string_member(params, "url"), *hash = string_member(params, "scriptHash"),
               *pattern = string_member(params, "urlRegex");
    placement_list found = {0};
    regex_t compiled;
    if (pattern && regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return found;
    for (size_t i = 0; i < jvm->sources.count && i < session->scripts.list.count; i++) {
        const struct jvm_source *source = &jvm->sources.items[i];
        if ((only && source != only) ||
            !(source == jvm_source_of(jvm, location) || (url && !strcmp(url, source->url)) ||
              (hash && !strcmp(hash, session->scripts.list.items[i]->code->hash)) ||
              (pattern && !regexec(&compiled, source->url, 0, NULL, 0))))
            continue;
        int line = line_with_code(jvm, source, line_of(location ? location : params));
        if (line)
            ARRAY_PUSH(&found, (struct placement){source, line});
    }
    if (pattern)
        regfree(&compiled);
    return found;
}

json_t *jvm_set_breakpoint(struct session *session, const struct request *request,
                           struct error *error)
{
    placement_list found = place(session, request->params, NULL);
    json_t *locations = json_array(), *key = json_deep_copy(request->params);
    ARRAY_EACH (each, &found)
        json_array_append_new(locations,
                              jvm_location(session->scene.jvm, each->source, each->line));
    free(found.items);
    json_object_del(key, "condition");
    json_t *result = json_pack(
        "{so sO* so}", "breakpointId", json_take_text(json_finish(key ? key : json_object())),
        "actualLocation", json_array_get(locations, 0), "locations", locations);
    if (json_array_size(locations) || !json_object_get(request->params, "location"))
        return result;
    json_decref(result);
    fail(error, "no code runs at or after that line");
    return NULL;
}

void jvm_announce_breakpoints(struct session *session, const struct jvm_source *source)
{
    ARRAY_EACH (setting, &session->settings.list) {
        if (!setting->place || client_of(session, setting->client)->adapter)
            continue;
        placement_list found = place(session, setting->place, source);
        if (found.count)
            send_json(session, setting->client,
                      json_pack("{ss s{ss so}}", "method", "Debugger.breakpointResolved", "params",
                                "breakpointId", setting->key, "location",
                                jvm_location(session->scene.jvm, source, found.items->line)));
        free(found.items);
    }
}

// DevTools and an editor's adapter both write it as JavaScript: `if (CONDITION\n)`, which may be
// left out, and `console.log(EXPRESSIONS)`.
void jvm_split_condition(const char *text, char **condition, char **expressions)
{
    static const char test[] = " if (", call[] = "console.log(";
    char *own = copy_text(text ? text : ""), *comment = strstr(own, "\n//#");
    if (comment)
        *comment = 0;
    char *list = starts_with(own, ONLY_LOGS) ? strstr(own, call) : NULL;
    char *end = list ? strrchr(list, ')') : NULL;
    if (!end) {
        *condition = own;
        *expressions = copy_text("");
        return;
    }
    const char *head = own + strlen(ONLY_LOGS);
    head = starts_with(head, test) ? head + strlen(test) : "";
    list += strlen(call);
    *condition = format_text("%.*s", (int)strcspn(head, "\n"), head);
    *expressions = end > list ? format_text("%.*s", (int)(end - list), list) : copy_text("\"\"");
    free(own);
}

static bool is_switched_off(const struct settings *settings, uint64_t client)
{
    return settings_find(settings, client, "Debugger.setBreakpointsActive ") ||
           settings_find(settings, client, "Debugger.setSkipAllPauses ");
}

probe_list jvm_probes(const struct session *session, bool printing, text_list *texts)
{
    probe_list probes = {0};
    ARRAY_EACH (setting, &session->settings.list) {
        if (!setting->place || is_switched_off(&session->settings, setting->client))
            continue;
        char *condition, *expressions;
        jvm_split_condition(string_member(setting->params, "condition"), &condition, &expressions);
        ARRAY_PUSH(texts, condition);
        ARRAY_PUSH(texts, expressions);
        placement_list found = place(session, setting->place, NULL);
        ARRAY_EACH (each, &found)
            if ((*expressions != 0) == printing)
                ARRAY_PUSH(&probes,
                           (struct probe){each->source->path, each->line, condition, expressions});
        free(found.items);
    }
    return probes;
}

static void hear_hit(void *context, struct message report, const void *data)
{
    point_list *hits = context;
    struct jvm_point point;
    if (report.type != JVM_RESPONSE_PRINTED || hits->count > MOST_HITS)
        return;
    memcpy(&point, data, sizeof point);
    ARRAY_PUSH(hits, point);
}

bool jvm_count_hits(struct session *session, const json_t *params, const char *condition,
                    point_list *hits, struct error *error)
{
    struct history *history = session->scene.jvm->history;
    placement_list found = place(session, params, NULL);
    probe_list probes = {0};
    ARRAY_EACH (each, &found)
        ARRAY_PUSH(&probes, (struct probe){each->source->path, each->line, condition, "0"});
    struct labour labour;
    labour_begin(&labour, session, session->scene);
    bool fine =
        run_with_probes(history, &probes, history_start(history), (struct jvm_point){END_OF_TIME},
                        (struct observer){hear_hit, hits}, error);
    labour_end(&labour);
    free(probes.items);
    free(found.items);
    return fine && (hits->count <= MOST_HITS ||
                    fail(error, "it is hit over %d times; use a condition instead", MOST_HITS));
}

// An editor's id has a serial number and a space before ours.
json_t *jvm_breakpoints_at(const struct session *session, const char *path, int line)
{
    json_t *ids = json_array();
    ARRAY_EACH (setting, &session->settings.list) {
        placement_list found =
            setting->place ? place(session, setting->place, NULL) : (placement_list){0};
        ARRAY_EACH (each, &found)
            if (each->line == line && !strcmp(each->source->path, path))
                json_array_append_new(ids, json_text(strchr(setting->key, '{') ?: setting->key));
        free(found.items);
    }
    return ids;
}
