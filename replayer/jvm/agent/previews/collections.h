// Reads the members of an array, or of one of the JDK's collections and maps, from its fields. They
// come in the order in which an iterator would give them.
//
// Another thread may be halfway through a change, or a race may have broken the collection for
// good. So a size is what size() would give, and no walk relies on it.
#pragma once

#include "replayer/jvm/agent/previews/shapes.h"

enum collection_form { FORM_LIST, FORM_SET, FORM_MAP };

enum { UNKNOWN_SIZE = -1 };

struct member {
    jobject key; // in a map
    jvalue value;
};

// A run of members. The caller sets the first three fields, and frees `members`.
struct excerpt {
    int64_t first, wanted;
    int64_t steps; // how many slots and nodes the walk may still look at

    enum collection_form form;
    const char *title; // the name of its class, or a plainer one
    char type;         // of the values
    int64_t size;      // of the whole; it is unknown if counting took too many steps
    struct member *members;
    int64_t count;

    // These are for the readers.
    int64_t passed; // members so far, with those before the first
    bool counts;    // the collection keeps no size, so the walk goes on to its end
};

// Gives false if the object is no collection that is known, or is not yet constructed. The members
// are local references.
bool collection_read(JNIEnv *jni, jobject object, struct excerpt *excerpt);

// Says whether the collection may have members after the excerpt.
bool excerpt_is_partial(const struct excerpt *excerpt);

const struct collection_reader *collection_reader_for(const char *class_name); // or NULL

// The rest is shared by collections.c and maps.c.
struct collection_reader {
    const char *class;
    bool (*read)(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                 struct excerpt *excerpt);
    enum collection_form form;
    const char *field, *size_field; // what they are is up to `read`
    const char *title;              // for a class whose name would mean nothing to a user
};

const struct collection_reader *map_reader_for(const char *class_name); // or NULL

// Takes one step, and says whether the walk may go on.
bool excerpt_step(struct excerpt *excerpt);

// Takes over the references, and deletes those that the excerpt has no use for.
void excerpt_add(JNIEnv *jni, struct excerpt *excerpt, jobject key, jobject value);

// Gives the node that a field of this one leads to, and deletes the reference to this one.
jobject node_follow(JNIEnv *jni, jobject node, const char *link);

// These are readers of a view, whose `field` has another collection.
bool view_read(JNIEnv *jni, jobject object, const struct collection_reader *reader,
               struct excerpt *excerpt);
bool view_read_backwards(JNIEnv *jni, jobject object, const struct collection_reader *reader,
                         struct excerpt *excerpt);

// Set.of() and Map.of() start at a slot, and go in a direction, that each JVM draws anew. This
// gives the slot that they visit after `visited` others.
struct salt {
    int64_t start, slots;
    bool ascends;
};

struct salt salt_for(JNIEnv *jni, int64_t slots);
jsize salt_slot(struct salt salt, int64_t visited);
