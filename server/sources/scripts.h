// The scripts of one thread, with their source maps, which need nothing but the recording.
#pragma once

#include "recorder/sources/mappings.h"
#include "replayer/node/protocol.h"
#include "replayer/run/recorded_sources.h"

struct original {
    const char *url;
    const json_t *content; // a string, or NULL if it was not to be had
};

// What scripts with the same URL and text share. A test runner compiles a module once per test
// file.
struct code {
    char *url, *hash;
    int script; // the id of the first
    json_t *map;
    char *map_url; // which holds all of it; or NULL
    ARRAY(struct original) originals;
    segment_list segments;
    bool has_segments;
};

struct script {
    int id;
    struct code *code;
    bool failed;
    char *description; // the parameters of its event, but for the map
};

struct scripts {
    const struct recorded_sources *recorded;
    int process;
    ARRAY(struct script) list;
    ARRAY(struct code *) codes;
    json_t *by_id, *by_text; // indexes into those
    size_t map_bytes;
};

enum { OWN_TEXT = NO_SOURCE };

// Something that a person can read: one of a script's originals, or its own text.
struct source {
    struct code *code; // or NULL for none
    int original;
};

struct source_spot {
    struct source source;
    struct spot spot;
};

struct scripts scripts_open(const struct recorded_sources *recorded, int process);
void scripts_close(struct scripts *scripts);

// Takes any report of a replay, and passes over those that tell of no script.
void scripts_hear(struct scripts *scripts, struct message response, const char *data);

// DevTools takes a context that is marked as not the default for a browser extension's, and ignores
// its scripts. Node marks each `vm` context so, and jest runs tests in those. This removes the
// mark, which is the member `key` of the description of a script or a context.
void scripts_hide_context_kind(json_t *description, const char *key);

char *script_event(const struct script *script);

// `id` is as the protocol spells it, or NULL. Gives NULL if there is no such script.
struct code *scripts_find(const struct scripts *scripts, const char *id);

// If `text` is what Node made of a TypeScript file by blanking out its types, the file; else NULL.
json_t *scripts_unstrip(const struct scripts *scripts, const struct code *code, const json_t *text);

const segment_list *code_segments(struct code *code);

// Where that came from, or else the same spot in the script's own text.
struct source_spot code_original(struct code *code, struct spot generated);

// Whether a compiler has put it there, with nothing in the original to show for it.
bool code_is_made_up(struct code *code, struct spot generated);

const char *source_url(struct source source);

// Goes through a script's own text, and then its originals.
#define EACH_SOURCE(source, of)                                                                    \
    for (struct source(source) = {(of), OWN_TEXT};                                                 \
         (source).original < (int)(source).code->originals.count; (source).original++)
