// The parts of the search for secrets. sources.c decides what kind of thing some bytes are. A
// reader for each format then splits them into named values, which settings.c judges, and shapes.c
// finds the secrets that need no name. All of them report to found.c.
#pragma once

#include "base/hash_map.h"
#include "replayer/redact/finding/values.h"
#include "replayer/redact/secrets.h"

enum { MOST_SECRET_BYTES = 1 << 20 };

enum certainty { NO_SECRET, SUSPECT, SURE };

// Where bytes come from decides how much a name or a shape in them proves.
enum origin {
    FROM_JOB,       // the environment and the arguments
    FROM_SETTINGS,  // a file that may hold settings
    FROM_DATA,      // a message, a fixture, or bytes without a path
    FROM_MANIFEST,  // a manifest, a lock file or a translation
    FROM_CODE,      // the project's own
    FROM_SOME_CODE, // code without a path, which may be a library's
    FROM_LIBRARY,   // any file of a library or of the system
};

struct finder {
    const struct secret_options *options;
    secret_list found;
    struct hash_map seen; // the hashes of the settings that have been added
    size_t bytes;
    bool overflowed;
    struct shape_matcher *shapes; // or NULL until it is needed

    // These describe the bytes that are being searched.
    enum origin origin;
    const char *place;
    struct span holder;         // the name of the setting whose value they are; or empty
    int depth;                  // how deep values are nested within values
    size_t sure_count;          // goes up whenever a sure secret is seen, even a known one
    secret_list guesses;        // nameless suspects, which count only if a file has few
    ARRAY(const char *) breaks; // where the chunks of an HTTP body were joined, in order
};

struct setting {
    struct span name, value;
    struct span before, after; // what stands around the value, usually from the name on
    struct span group;         // the name of the object or section that it is in; or empty
};

// found.c

void finder_add(struct finder *finder, struct setting setting, enum certainty certainty);

// Does the same for the argument after an option. The option is its name.
void finder_add_argument(struct finder *finder, struct setting setting, enum certainty certainty);

// Adds a line of a private key. See `struct secret` for `form`.
void finder_add_formed(struct finder *finder, struct setting setting, enum certainty certainty,
                       struct span form);

// finder_guess() notes a value that only looks random. finder_settle_guesses() adds those of one
// file as suspects, unless there are too many.
void finder_guess(struct finder *finder, struct setting setting);
void finder_settle_guesses(struct finder *finder);

// Returns whether the value has been added as a sure secret, under any name.
bool finder_knows(const struct finder *finder, struct setting setting);

void finder_free(struct finder *finder);

// names.c

enum naming {
    NAMES_NO_SECRET, // such as a checksum, a commit or an id, which look random
    NAMES_ANYTHING,
    NAMES_KEY,   // a secret if the value looks like one
    NAMES_TOKEN, // a secret, but parsers have tokens too
    NAMES_PASSWORD,
};

enum naming naming_of(struct span name);

// settings.c

bool is_asked_for(const struct finder *finder, struct span name);
enum certainty certainty_of(const struct finder *finder, struct setting setting);
void find_in_setting(struct finder *finder, struct setting setting);

// Does the same for formats in which one member may give the name and the next the value.
// `*last_name` starts empty, and carries the name from one call to the next.
void find_in_member(struct finder *finder, struct setting setting, struct span *last_name);

// Searches the text that `digits` encode, if they are base64.
void find_in_base64(struct finder *finder, struct span digits);

// sources.c

// `path` is NULL unless the bytes are a file's.
void find_in_content(struct finder *finder, const char *path, struct span content);

// Picks the readers for a text whose origin has been set.
void find_in_text(struct finder *finder, struct span text);

// There is one reader for each format.

void find_in_arguments(struct finder *finder, const text_list *words);
void find_in_variable(struct finder *finder, struct span assignment);

// Reads options as a JVM's @files have them. Returns false unless the text begins with one.
bool find_in_option_file(struct finder *finder, struct span text);

// Reads the command lines in a JVM's hsperfdata, or in a request to its attach listener. Returns
// false if the bytes are neither.
bool find_in_hotspot_data(struct finder *finder, struct span content);

// Reads a line of options, a connection string, a query or a form.
void find_in_pairs(struct finder *finder, struct span text);

// Reads the quoted texts that code assigns to names.
void find_in_literals(struct finder *finder, struct span code);

// Reads every JSON object in the bytes. `group` names the outermost.
void find_in_json(struct finder *finder, struct span content, struct span group);

void find_in_xml(struct finder *finder, struct span content);

// Reads dotenv, INI, properties, YAML, TOML and the like. Unless `is_certain`, the text may be
// anything.
void find_in_lines(struct finder *finder, struct span content, bool is_certain);

// Returns false unless the bytes have a message of HTTP/1.
bool find_in_http(struct finder *finder, struct span content);

// shapes.c and keys.c

void find_by_shape(struct finder *finder, struct span content);
void shape_matcher_free(struct shape_matcher *matcher);

// Reads a private key. `text` starts after its opening line. Returns where the key ends.
const char *find_key_lines(struct finder *finder, struct span name, struct span text,
                           enum certainty certainty);

// Does the same for a key in a key store. `bytes` start before the parameters of its encryption.
const char *find_stored_key(struct finder *finder, struct span name, struct span bytes);
