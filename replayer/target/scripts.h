// The scripts of one target, with their source maps. They need nothing but the recording.
//
// A *script* is a unit of code that the runtime has loaded. A *source* is a text that a person can
// read: a script's own, or one of the originals that its source map names.
#pragma once

#include "recorder/sources/mappings.h"
#include "replayer/run/recorded_sources.h"

#include <uthash.h>

typedef ARRAY(struct spot) spot_list;

// A place in a script's own text. The script is 0 for none.
struct location {
    int script;
    struct spot spot;
};

typedef ARRAY(struct location) location_list;

struct original {
    const char *url;
    const json_t *content; // a string, or NULL if the recording lacks it
};

enum code_kind {
    CODE_PROGRAM,
    CODE_RUNTIME, // it is built into the runtime
    CODE_MISSING, // the recording lacks its text, and its URL is a scheme and the end of its path
};

// What scripts with the same URL and text share. A test runner compiles a module once for each test
// file.
struct code {
    char *url, *hash;
    char *own_url; // what to call its own text, if `url` is that of an original; or NULL
    enum code_kind kind;
    int script; // the id of the first
    json_t *map;
    char *map_url; // a data: URL that holds the map with all its originals; or NULL
    ARRAY(struct original) originals;

    segment_list segments; // see code_segments()
    bool has_segments;
    char *key;
    UT_hash_handle hh;
};

struct script {
    int id;
    size_t index; // in the list
    struct code *code;
    bool has_failed;   // to parse
    char *description; // as the runtime's own inspector gave it, or NULL
    UT_hash_handle hh;
};

// Both lists only grow, so a reader can keep its place in them by a count.
struct scripts {
    const struct recorded_sources *recorded;
    int process;
    ARRAY(struct script *) list;
    ARRAY(struct code *) codes;

    struct script *by_id;
    struct code *by_key;
    size_t map_bytes;
};

struct new_script {
    int id;
    const char *url, *hash;
    const char *map_url; // as the script names it, or NULL
    enum code_kind kind;
    bool has_failed;
    int length; // of its text in UTF-16 units, if that may be the file at `url` unchanged; or 0
    const char *description;
};

enum { OWN_TEXT = NO_SOURCE };

struct source {
    struct code *code; // or NULL for none
    int original;      // or OWN_TEXT
};

struct source_spot {
    struct source source;
    struct spot spot;
};

struct scripts scripts_open(const struct recorded_sources *recorded, int process);
void scripts_close(struct scripts *scripts);

// Loads its source map too. A script whose id is known already is passed over.
void scripts_add(struct scripts *scripts, struct new_script script);

// Each gives NULL if there is no such script.
const struct script *scripts_find(const struct scripts *scripts, int id);
struct code *scripts_code(const struct scripts *scripts, int id);

// Where a location came from, or else the same spot in the script's own text.
struct source_spot scripts_original(const struct scripts *scripts, struct location location);

// The map's segments, which are parsed at the first call.
const segment_list *code_segments(struct code *code);

// The same as scripts_original(). `code` may be NULL.
struct source_spot code_original(struct code *code, struct spot generated);

// Whether a compiler has put it there, with nothing in the original to show for it.
bool code_is_made_up(struct code *code, struct spot generated);

// Some runners give compiled code the URL of its original. Such a text is called "NAME (compiled)"
// here, so that none of its lines is taken for a line of that file.
const char *source_url(struct source source);

// Whether a package manager has installed it.
bool source_is_library(struct source source);

// Goes through a script's own text, and then its originals.
#define EACH_SOURCE(source, of)                                                                    \
    for (struct source(source) = {.code = (of), .original = OWN_TEXT};                             \
         (source).original < (int)(source).code->originals.count; (source).original++)
