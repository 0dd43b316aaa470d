// Sets breakpoints and watches on the user's code, for follower.c, and knows each as a waypoint.
#pragma once

#include "replayer/jvm/agent/debugger.h"

struct waypoint_name {
    jmethodID method;
    int32_t index, kind;
};

struct waypoint {
    struct waypoint_name name;
    uint32_t number; // from 1, once it has been reported
    int branch;      // which of its line's it is, from 1; or 0 at the start of a line

    // The one at a method's first bytecode leads to all the others of that method.
    struct waypoint *next;
    bool is_armed; // the others have their breakpoints
};

// Each path is followed by a NUL. Without any, every class outside the JDK is the user's.
void waypoints_take_files(const char *paths, size_t size);
bool waypoints_is_users(jclass class);
bool waypoints_is_users_method(jmethodID method);
bool waypoints_is_generated(const char *field); // by a compiler or a tool

// Call this again when the class has been redefined.
void waypoints_watch_class(jclass class, bool has_fields);

// A breakpoint is dear, so a method gets more than its first only once it runs. This sets the rest,
// and gives false if the method is not the user's.
bool waypoints_arm(jmethodID method);

// Gives NULL if a hit of that breakpoint is no step.
struct waypoint *waypoints_note_hit(jvmtiFrameInfo place);

// Gives the one of that name, which is made if need be.
struct waypoint *waypoints_add(struct waypoint_name name);

struct jvm_waypoint waypoints_describe(const struct waypoint *waypoint);
