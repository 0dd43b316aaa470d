// What reprise asks a replay of a JVM on behalf of a JDWP client, besides the client's own
// commands. All data is in JDWP's encoding.
#pragma once

#include "replayer/target/jdwp_wire.h"

// A client calls these methods to go backwards.
#define TIME_CLASS "Lreprise/Time;"
#define TIME_METHODS "back", "backInto", "backOut", "reverse"

// JDWP leaves the command sets from 128 on to vendors. A client may not send these.
enum jdwp_own_command {
    OWN_PRESENT_THREAD = COMMAND(128, 1), // gives its id, and whether it has a frame
    OWN_FIND_ORIGIN,     // with a thread and a frame's index; is answered like JVM_REQUEST_STEPS
    OWN_HAS_INSTANCE,    // with an object; says whether the present hit is about it
    OWN_LOAD_BOOT_CLASS, // with a name; gives the data of its event, unless it was there already
    OWN_MAKE_EXCEPTION,  // with a message; gives the data of an event that throws it here
};

// These calls run Java code.
enum {
    INVOKE_STATIC = COMMAND(3, 3),
    NEW_OBJECT = COMMAND(3, 4),
    INVOKE_INTERFACE = COMMAND(5, 1),
    INVOKE = COMMAND(9, 6),
};

// These change the heap, or add to it.
enum {
    CREATE_STRING = COMMAND(1, 11),
    SET_STATIC = COMMAND(3, 2),
    NEW_ARRAY = COMMAND(4, 1),
    SET_FIELDS = COMMAND(9, 3),
    SET_ELEMENTS = COMMAND(13, 3),
    SET_LOCALS = COMMAND(16, 2),
};

static inline bool jdwp_runs_code(uint32_t command)
{
    return command == INVOKE_STATIC || command == NEW_OBJECT || command == INVOKE_INTERFACE ||
           command == INVOKE;
}

static inline bool jdwp_changes_heap(uint32_t command)
{
    return jdwp_runs_code(command) || command == CREATE_STRING || command == SET_STATIC ||
           command == NEW_ARRAY || command == SET_FIELDS || command == SET_ELEMENTS ||
           command == SET_LOCALS || command == OWN_MAKE_EXCEPTION;
}

// A method's id tells it from one that overrides it, and its lower half serves for a key.
static inline uint64_t jdwp_method_id(uint64_t class, uint64_t method)
{
    return class >> 32 << 32 | (uint32_t)method;
}

// A thread's id is Java's own. Any other object's id has the generation that first gave it above
// these bits.
enum { GENERATION_SHIFT = 32 };

// The commands of JVM_REQUEST_CARRY, which take objects' ids from one process to another. None of
// them changes what the program does next.
//
// A *path* names an object in any process that is at the same point. It is a block of bytes that
// starts with the id of the object's class. An *address* names it in any fork of the same process,
// until that collects garbage.
enum carry_command {
    // With (id, whether to search the whole heap, old path) for some objects. Gives (id, path) for
    // each object that has an id and was found. An object that is not listed gets the whole search.
    CARRY_LIST_PATHS,
    CARRY_FOLLOW_PATHS, // with (id, path) for each object that is to get that id

    // Notes which addresses hold objects now. With the ids of classes, it also keeps track of their
    // instances through collections. The id 0 stands for every class.
    CARRY_MARK,
    CARRY_CHECK_MARK,       // gives whether there has been a collection since
    CARRY_LIST_ADDRESSES,   // gives whether a collection has hidden any; (id, address at the mark)
    CARRY_FOLLOW_ADDRESSES, // with (id, address at the mark)
};
