// What the parts of the evaluator that look at classes share.
#pragma once

#include "replayer/jvm/agent/evaluator/evaluator.h"

#include <classfile_constants.h>

enum { MOST_SUPERTYPES = 256, MOST_OUTER_CLASSES = 32 };

// loading.c finds classes. Only the JDK's can be loaded, since a replay has no other files.
const char *loading_signature(jclass class);
jclass loading_frame_class(const struct evaluation *evaluation); // or NULL

// Each gives NULL if there is no such class. The first two do not fail for that.
jclass loading_find(struct evaluation *evaluation, const char *type);
jclass loading_find_or_load(struct evaluation *evaluation, const char *type);
jclass loading_require(struct evaluation *evaluation, const char *type); // linked, and may be `I`

bool loading_initialize(struct evaluation *evaluation, jclass class);

// Fails the evaluation if an exception is pending, and says whether none is.
bool loading_check(struct evaluation *evaluation, const char *culprit);

// classes.c. A *lineage* lists a class, its superclasses and then all their interfaces.
struct lineage {
    struct supertype {
        jclass class;
        const char *erased;
        const char *type; // with the arguments that follow from those of the first
    } items[MOST_SUPERTYPES];
    int count;
};

// `object` is of that type, or NULL. It tells which of several classes of one name is meant.
struct supertype classes_first(struct evaluation *evaluation, const char *type, jobject object);
void classes_lineage(struct evaluation *evaluation, const char *type, jobject object,
                     struct lineage *lineage);

// Gives the type with the arguments that it has as a subtype of `erased`, or NULL if it is none.
const char *classes_as_supertype(struct evaluation *evaluation, const char *type,
                                 const char *erased);

// Adds what the type variables of the class stand for.
void classes_bind(const struct supertype *class, struct type_variables *variables);

const char *classes_erase(struct evaluation *evaluation, const char *type); // a union too
const char *classes_outer(const char *erased);                              // or NULL

// Says whether the code in the frame may use a member of `class` that has these flags.
bool classes_can_access(struct evaluation *evaluation, const char *class, jint flags);

// constant_pools.c reads what a class refers to. Its imports are not in the class file, so this
// stands in for them. Each gives the signatures of distinct classes, and how many it found.
enum { MOST_MENTIONS = 8 };
int constant_pools_classes_named(jclass class, const char *name, const char *found[MOST_MENTIONS]);
int constant_pools_owners_of(jclass class, const char *member, const char *found[MOST_MENTIONS]);

// Says whether a static final field has a constant for its value.
bool constant_pools_is_constant(jclass class, jfieldID field, const char *name);

// members.c. This looks at one static type, and `owner` may lack the object.
struct typed members_find_field(struct evaluation *evaluation, struct typed owner, const char *name,
                                bool only_inherited);

// scopes.c lists `this` and the objects around it, from the inside out. Where there is no object,
// it lists the class. It gives their number.
int scopes_list(struct evaluation *evaluation, struct typed owners[MOST_OUTER_CLASSES]);

// overloads.c chooses a method, by section 15.12.2.
struct overload {
    jmethodID method; // or NULL if none fits
    jclass class;
    jint flags;
    int count; // of its parameters
    const char *parameters[MOST_ARGUMENTS], *result;
    bool is_inferred; // the result's type is a variable of the method's own
    bool gathers;     // the last arguments are to be put in an array
};

// `owner` is the type to look in, and a constructor is called "<init>".
void overloads_choose(struct evaluation *evaluation, struct typed owner, struct call_site site,
                      struct overload *chosen);

// Gives the first class of the owner's lineage that declares a method of that name, or NULL.
const char *overloads_declarer(struct evaluation *evaluation, struct typed owner, const char *name);

// accessors.c gives the place that holds the result of a call, if it knows one.
struct place accessors_place_of(struct evaluation *evaluation, struct call_site site,
                                struct typed result);
