#include "server/cdp/settings.h"

#include "server/cdp/message.h"

#include <stdlib.h>
#include <string.h>

static void remove_at(struct settings *settings, size_t index)
{
    struct setting *setting = &settings->list.items[index];
    free(setting->key);
    free(setting->request);
    free(setting->scout_request);
    memmove(setting, setting + 1, (--settings->list.count - index) * sizeof *setting);
}

void settings_remove(struct settings *settings, const char *key)
{
    for (size_t i = settings->list.count; i--;)
        if (strcmp(settings->list.items[i].key, key) == 0)
            remove_at(settings, i);
}

void settings_put(struct settings *settings, struct setting setting)
{
    settings_remove(settings, setting.key);
    ARRAY_PUSH(&settings->list, setting);
}

static void remove_breakpoint(struct replica *librarian, const char *id)
{
    json_t *request = json_pack("{si ss s{ss}}", "id", 0, "method", "Debugger.removeBreakpoint",
                                "params", "breakpointId", id);
    char *text = json_dumps(request, JSON_COMPACT);
    struct error ignored; // the next question to the librarian meets it again
    if (text)
        instruct(librarian, text, &ignored);
    free(text);
    json_decref(request);
}

void settings_remove_client(struct settings *settings, uint64_t client, struct replica *librarian)
{
    for (size_t i = settings->list.count; i--;) {
        const struct setting *setting = &settings->list.items[i];
        if (setting->client != client)
            continue;
        if (setting->kind == SETTING_BREAKPOINT)
            remove_breakpoint(librarian, setting->key);
        remove_at(settings, i);
    }
}

bool settings_apply(const struct settings *settings, struct replica *replica, unsigned kinds,
                    bool is_scout, struct error *error)
{
    ARRAY_EACH (setting, &settings->list) {
        const char *request = is_scout && setting->scout_request ? setting->scout_request : setting->request;
        if ((setting->kind & kinds) && !instruct(replica, request, error))
            return false;
    }
    return true;
}
