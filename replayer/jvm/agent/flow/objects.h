// Gives Java's values the form that they have in a flow, and its objects their ids.
//
// An object is known by its address, since newer JDKs give an identity hash to one with a tag.
#pragma once

#include "replayer/agent/flow_log.h"
#include "replayer/jvm/agent/debugger.h"
#include "replayer/jvm/agent/previews/shapes.h"

struct known_object {
    jweak reference;               // or NULL if it stands for a class's static fields
    const struct shape *shape;     // likewise
    const struct shape *instances; // of a class, once one has been seen
    bool is_users;                 // it is such a class, or of one

    bool is_mock;       // Mockito has answered for one of its own methods
    uint32_t viewed;    // the collection that it is an iterator, a view or an entry of; or 0
    uint32_t additions; // to it, as a collection without indexes
    uint32_t writers;   // how many calls that write a member of it may be under way
    uint32_t worker;    // of a future: the object that was to work out its value

    // These are its latest operations of each kind, or 0.
    uint32_t handing;  // a FLOW_CALL that was given it
    uint32_t returned; // to untraced code, by it or by a method of it
    uint32_t thrown;

    uint32_t closure; // of a lambda, its own; of a lambda's class, the latest (calls.c)
};

// The pointer is valid until another object gets an id. That of 0 leads to a zeroed one.
struct known_object *objects_at(uint32_t id);
uint32_t objects_id(JNIEnv *jni, jobject object);

const struct shape *objects_shape_of(JNIEnv *jni, jobject object);
bool objects_is_value(const struct shape *shape); // it is that of a string or a box

// Sets an operation's `type` and `value`. The type is the first character of a signature.
void objects_describe(JNIEnv *jni, char type, jvalue value, struct flow_operation *operation);

// Reads the label again, as after a constructor.
void objects_relabel(JNIEnv *jni, uint32_t id);

// The first is for each class of the user's. The second gives the object that stands for the class
// which declares a static field, where the code says `owner.name`. The owner is a signature.
void objects_note_class(JNIEnv *jni, jclass class);
uint32_t objects_statics_of(JNIEnv *jni, const char *owner, const char *name);

static inline uint32_t object_of(const struct flow_operation *operation)
{
    return operation->type == FLOW_OBJECT ? (uint32_t)operation->value.object : 0;
}

static inline bool is_same_value(const struct flow_operation *a, const struct flow_operation *b)
{
    return a->type == b->type && a->value.bits == b->value.bits;
}

static inline uint32_t flow_text(const char *text)
{
    return flow_log_text(text, strlen(text));
}

// Takes a signature, and gives the name without its package or its outer class. It is interned.
const char *objects_short_name(const char *signature);
