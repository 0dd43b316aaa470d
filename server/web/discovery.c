#include "server/web/discovery.h"

#include "server/web/guards.h"
#include "store/memory.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { LONGEST_CHARACTER = 4 };

// The size of the UTF-8 character that `text` starts with, or 0 if jansson would refuse it.
static size_t character_size(const char *text)
{
    for (size_t size = 1; size <= strnlen(text, LONGEST_CHARACTER); size++) {
        json_t *character = json_stringn(text, size);
        if (character) {
            json_decref(character);
            return size;
        }
    }
    return 0;
}

// Command lines and paths are bytes, but JSON is UTF-8.
static char *copy_as_utf8(const char *text)
{
    struct buffer copy = {0};
    buffer_extend(&copy, 0);
    while (text && *text) {
        size_t size = character_size(text);
        if (size)
            buffer_append(&copy, text, size);
        else
            buffer_append(&copy, "\uFFFD", strlen("\uFFFD"));
        text += size ? size : 1;
    }
    return (char *)copy.data;
}

bool target_init(struct target *target, const struct listener_options *options, struct error *error)
{
    uint16_t bits[8];
    if (getentropy(bits, sizeof bits) != 0)
        return fail_errno(error, "cannot get random bytes for the debugger's address");
    snprintf(target->id, sizeof target->id, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", bits[0],
             bits[1], bits[2], bits[3] & 0xfff, (bits[4] & 0x3fff) | 0x8000, bits[5], bits[6],
             bits[7]);
    target->title = copy_as_utf8(options->title);
    target->url = copy_as_utf8(options->url);
    target->browser = copy_as_utf8(options->browser);
    return true;
}

void target_free(struct target *target)
{
    free(target->title);
    free(target->url);
    free(target->browser);
}

static json_t *frontend_url(const char *page, const char *address)
{
    return json_sprintf("devtools://devtools/bundled/%s.html?experiments=true&v8only=true&ws=%s",
                        page, address);
}

static json_t *describe_target(const struct target *target, const char *host)
{
    char *address = *host_port(host) ? format_text("%s/%s", host, target->id)
                                     : format_text("%s:%d/%s", host, target->port, target->id);
    json_t *entry = json_object();
    json_object_set_new(entry, "description", json_string("node.js instance"));
    json_object_set_new(entry, "devtoolsFrontendUrl", frontend_url("js_app", address));
    json_object_set_new(entry, "devtoolsFrontendUrlCompat", frontend_url("inspector", address));
    json_object_set_new(entry, "id", json_string(target->id));
    json_object_set_new(entry, "title", json_string(target->title));
    json_object_set_new(entry, "type", json_string("node"));
    json_object_set_new(entry, "url", json_string(target->url));
    json_object_set_new(entry, "webSocketDebuggerUrl", json_sprintf("ws://%s", address));
    free(address);
    return entry;
}

// Node ignores case and a trailing slash.
static bool is_path(const char *path, const char *wanted)
{
    size_t size = strlen(wanted);
    return strncasecmp(path, wanted, size) == 0 && (!path[size] || strcmp(path + size, "/") == 0);
}

char *discovery_document(const struct target *target, const char *path, const char *host)
{
    json_t *document;
    if (is_path(path, "/json") || is_path(path, "/json/list"))
        document = json_pack("[o]", describe_target(target, host));
    else if (is_path(path, "/json/version"))
        document = json_pack("{ssss}", "Browser", target->browser, "Protocol-Version", "1.1");
    else
        return NULL;
    char *text = json_dumps(document, JSON_INDENT(2));
    json_decref(document);
    return text;
}
