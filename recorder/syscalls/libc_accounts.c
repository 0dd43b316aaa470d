// Records lookups of users, groups and services, and changes of the process's identity.
#include "recorder/syscalls/libc.h"

#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The caller's buffer, which a replay fills with the strings of an entry.
struct arena {
    char *at, *end;
};

static void *take(struct arena *arena, size_t size)
{
    if (size > (size_t)(arena->end - arena->at))
        tape_abandon("a recorded entry does not fit its buffer");
    arena->at += size;
    return arena->at - size;
}

static void transfer_string(char **string, struct arena *arena)
{
    const char *text = tape_text(replaying ? NULL : *string);
    if (replaying)
        *string = text ? memcpy(take(arena, strlen(text) + 1), text, strlen(text) + 1) : NULL;
}

static void transfer_strings(char ***list, struct arena *arena)
{
    size_t count = 0;
    while (!replaying && (*list)[count])
        count++;
    count = tape_size(count, (size_t)(arena->end - arena->at));
    if (replaying) {
        take(arena, -(uintptr_t)arena->at % sizeof(char *));
        *list = take(arena, (count + 1) * sizeof(char *));
        (*list)[count] = NULL;
    }
    for (size_t i = 0; i < count; i++)
        transfer_string(&(*list)[i], arena);
}

static void transfer_passwd(struct passwd *user, struct arena *arena)
{
    user->pw_uid = (uid_t)tape_integer(user->pw_uid);
    user->pw_gid = (gid_t)tape_integer(user->pw_gid);
    char **strings[] = {&user->pw_name, &user->pw_passwd, &user->pw_gecos, &user->pw_dir,
                        &user->pw_shell};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        transfer_string(strings[i], arena);
}

static void transfer_group(struct group *group, struct arena *arena)
{
    group->gr_gid = (gid_t)tape_integer(group->gr_gid);
    transfer_strings(&group->gr_mem, arena);
    transfer_string(&group->gr_name, arena);
    transfer_string(&group->gr_passwd, arena);
}

static void transfer_servent(struct servent *service, struct arena *arena)
{
    service->s_port = (int)tape_integer(service->s_port);
    transfer_strings(&service->s_aliases, arena);
    transfer_string(&service->s_name, arena);
    transfer_string(&service->s_proto, arena);
}

enum { FIRST_ROOM = 4096 };

struct room {
    char *bytes;
    size_t size;
};

static bool make_room(struct room *room, size_t size)
{
    char *bytes = size > room->size ? realloc(room->bytes, size) : NULL;
    if (bytes)
        *room = (struct room){.bytes = bytes, .size = size};
    return room->size >= size;
}

#define UNPACK(...) __VA_ARGS__
#define LOOKS_UP(function, type, keys, ...)                                                        \
    EXPORTED int function(UNPACK keys, struct type *restrict entry, char *restrict buffer,         \
                          size_t room, struct type **restrict found)                               \
    {                                                                                              \
        UNLESS_ON_TAPE(function, __VA_ARGS__, entry, buffer, room, found);                         \
        int failure = (int)LIBC_CALL(function, __VA_ARGS__, entry, buffer, room, found);           \
        *found = tape_integer(!replaying && *found) ? entry : NULL;                                \
        if (*found)                                                                                \
            transfer_##type(entry, &(struct arena){buffer, buffer + room});                        \
        tape_end();                                                                                \
        return failure;                                                                            \
    }

// Defines the form of a lookup without `_r`, whose entry lasts until the next call.
#define LOOKS_UP_IN_PLACE(function, type, key_type)                                                \
    EXPORTED struct type *function(key_type key)                                                   \
    {                                                                                              \
        static struct type entry;                                                                  \
        static struct room room;                                                                   \
        UNLESS_ON_NEW_TAPE(function, key);                                                         \
        struct type *found = NULL;                                                                 \
        int failure = ERANGE;                                                                      \
        for (size_t size = FIRST_ROOM; failure == ERANGE; size *= 2)                               \
            failure = make_room(&room, size) ? function##_r(key, &entry, room.bytes, size, &found) \
                                             : ENOMEM;                                             \
        if (failure)                                                                               \
            errno = failure;                                                                       \
        return found;                                                                              \
    }

// These are recorded whole, since libc repeats them on every thread by a signal.
#define CHANGES_IDENTITY(unless, function, parameters, ...)                                        \
    EXPORTED int function parameters                                                               \
    {                                                                                              \
        unless(function, __VA_ARGS__);                                                             \
        int result = (int)LIBC_CALL(function, __VA_ARGS__);                                        \
        tape_end();                                                                                \
        return result;                                                                             \
    }

// clang-format off
LOOKS_UP(getpwuid_r, passwd, (uid_t id), id)
LOOKS_UP(getpwnam_r, passwd, (const char *restrict name), name)
LOOKS_UP(getgrgid_r, group, (gid_t id), id)
LOOKS_UP(getgrnam_r, group, (const char *restrict name), name)
LOOKS_UP(getservbyport_r, servent, (int port, const char *restrict protocol), port, protocol)
LOOKS_UP(getservbyname_r, servent, (const char *restrict name, const char *restrict protocol), name, protocol)

LOOKS_UP_IN_PLACE(getpwuid, passwd, uid_t)
LOOKS_UP_IN_PLACE(getpwnam, passwd, const char *)
LOOKS_UP_IN_PLACE(getgrgid, group, gid_t)
LOOKS_UP_IN_PLACE(getgrnam, group, const char *)

CHANGES_IDENTITY(UNLESS_ON_TAPE, setuid, (uid_t id), id)
CHANGES_IDENTITY(UNLESS_ON_TAPE, seteuid, (uid_t id), id)
CHANGES_IDENTITY(UNLESS_ON_TAPE, setgid, (gid_t id), id)
CHANGES_IDENTITY(UNLESS_ON_TAPE, setegid, (gid_t id), id)
CHANGES_IDENTITY(UNLESS_ON_TAPE, setgroups, (size_t count, const gid_t *ids), count, ids)
CHANGES_IDENTITY(UNLESS_ON_TAPE, initgroups, (const char *user, gid_t id), user, id)
CHANGES_IDENTITY(UNLESS_ON_NEW_TAPE, setreuid, (uid_t real, uid_t effective), real, effective)
CHANGES_IDENTITY(UNLESS_ON_NEW_TAPE, setregid, (gid_t real, gid_t effective), real, effective)
CHANGES_IDENTITY(UNLESS_ON_NEW_TAPE, setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
CHANGES_IDENTITY(UNLESS_ON_NEW_TAPE, setresgid, (gid_t real, gid_t effective, gid_t saved), real, effective, saved)
// clang-format on
