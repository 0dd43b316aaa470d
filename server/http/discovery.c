#include "server/http/discovery.h"

#include "base/json_text.h"
#include "base/memory.h"
#include "server/http/guards.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

bool discovery_init(struct discovery *discovery, const struct listener_options *options,
                    struct error *error)
{
    discovery->browser = copy_text(options->browser);
    ARRAY_EACH (title, options->titles) {
        uint16_t bits[8];
        if (getentropy(bits, sizeof bits) != 0)
            return fail_errno(error, "cannot get random bytes for the debugger's address");
        struct listed_target target = {.title = copy_text(*title)};
        snprintf(target.id, sizeof target.id, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", bits[0],
                 bits[1], bits[2], bits[3] & 0xfff, (bits[4] & 0x3fff) | 0x8000, bits[5], bits[6],
                 bits[7]);
        ARRAY_PUSH(&discovery->targets, target);
    }
    return true;
}

void discovery_free(struct discovery *discovery)
{
    ARRAY_EACH (target, &discovery->targets)
        free(target->title);
    free(discovery->targets.items);
    free(discovery->browser);
}

static json_t *frontend_url(const char *page, const char *address)
{
    return json_sprintf("devtools://devtools/bundled/%s.html?experiments=true&v8only=true&ws=%s",
                        page, address);
}

static json_t *describe_target(const struct listed_target *target, const char *host, int port)
{
    char *address = *host_port(host) ? format_text("%s/%s", host, target->id)
                                     : format_text("%s:%d/%s", host, port, target->id);
    json_t *entry = json_object();
    json_object_set_new(entry, "description", json_string("node.js instance"));
    json_object_set_new(entry, "devtoolsFrontendUrl", frontend_url("js_app", address));
    json_object_set_new(entry, "devtoolsFrontendUrlCompat", frontend_url("inspector", address));
    json_object_set_new(entry, "id", json_string(target->id));
    json_object_set_new(entry, "title", json_text(target->title));
    json_object_set_new(entry, "type", json_string("node"));
    json_object_set_new(entry, "url", json_string("file://"));
    json_object_set_new(entry, "webSocketDebuggerUrl", json_sprintf("ws://%s", address));
    free(address);
    return entry;
}

static json_t *describe_targets(const struct discovery *discovery, const char *host)
{
    json_t *list = json_array();
    ARRAY_EACH (target, &discovery->targets)
        json_array_append_new(list, describe_target(target, host, discovery->port));
    return list;
}

// Node ignores case and a trailing slash.
static bool is_path(const char *path, const char *wanted)
{
    size_t size = strlen(wanted);
    return strncasecmp(path, wanted, size) == 0 && (!path[size] || strcmp(path + size, "/") == 0);
}

char *discovery_document(const struct discovery *discovery, const char *path, const char *host)
{
    json_t *document;
    if (is_path(path, "/json") || is_path(path, "/json/list"))
        document = describe_targets(discovery, host);
    else if (is_path(path, "/json/version"))
        document = json_pack("{soss}", "Browser", json_text(discovery->browser), "Protocol-Version",
                             "1.1");
    else
        return NULL;
    char *text = json_dumps(document, JSON_INDENT(2));
    json_decref(document);
    return text;
}
