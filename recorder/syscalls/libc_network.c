// Records lookups of hosts and network interfaces.
#include "recorder/syscalls/libc.h"

#include <ifaddrs.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENTRIES = 1 << 16 };

// These are laid out like libc's own, so that freeaddrinfo() and freeifaddrs() can free them.
struct host_entry {
    struct addrinfo info;
    struct sockaddr_storage address;
};

struct interface_entry {
    struct ifaddrs info;
    struct sockaddr_storage addresses[3];
    char name[IF_NAMESIZE];
};

static void *blank(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        tape_abandon("there is no memory left");
    return memory;
}

static void transfer_host(struct addrinfo *info)
{
    info->ai_flags = (int)tape_integer(info->ai_flags);
    info->ai_family = (int)tape_integer(info->ai_family);
    info->ai_socktype = (int)tape_integer(info->ai_socktype);
    info->ai_protocol = (int)tape_integer(info->ai_protocol);
    info->ai_addrlen = tape_size(info->ai_addrlen, sizeof(struct sockaddr_storage));
    tape_bytes(info->ai_addr, info->ai_addrlen);
    const char *name = tape_text(info->ai_canonname);
    if (replaying && name)
        info->ai_canonname = strdup(name);
}

EXPORTED int getaddrinfo(const char *restrict host, const char *restrict service,
                         const struct addrinfo *restrict hints, struct addrinfo **restrict list)
{
    UNLESS_ON_TAPE(getaddrinfo, host, service, hints, list);
    int failure = (int)LIBC_CALL(getaddrinfo, host, service, hints, list);
    tape_expect_text("the host", host);
    for (struct addrinfo **link = list; !failure; link = &(*link)->ai_next) {
        if (!tape_integer(!replaying && *link)) {
            *link = NULL;
            break;
        }
        if (replaying) {
            struct host_entry *entry = blank(1, sizeof *entry);
            entry->info.ai_addr = (struct sockaddr *)&entry->address;
            *link = &entry->info;
        }
        transfer_host(*link);
    }
    tape_end();
    return failure;
}

static void transfer_name(char *name, socklen_t room)
{
    if (name && room)
        tape_bytes(name, tape_size(replaying ? 0 : strlen(name) + 1, room));
}

EXPORTED int getnameinfo(const struct sockaddr *restrict address, socklen_t size,
                         char *restrict host, socklen_t host_room, char *restrict service,
                         socklen_t service_room, int flags)
{
    UNLESS_ON_TAPE(getnameinfo, address, size, host, host_room, service, service_room, flags);
    int failure =
        (int)LIBC_CALL(getnameinfo, address, size, host, host_room, service, service_room, flags);
    if (!failure) {
        transfer_name(host, host_room);
        transfer_name(service, service_room);
    }
    tape_end();
    return failure;
}

static size_t address_size(const struct sockaddr *address)
{
    if (!address)
        return 0;
    if (address->sa_family == AF_PACKET)
        return sizeof(struct sockaddr_ll);
    return address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof *address;
}

// `entry` is where a replay keeps what `info` points to.
static void transfer_interface(struct ifaddrs *info, struct interface_entry *entry)
{
    struct sockaddr **addresses[] = {&info->ifa_addr, &info->ifa_netmask, &info->ifa_broadaddr};
    if (entry)
        info->ifa_name = entry->name;
    transfer_name(info->ifa_name, IF_NAMESIZE);
    info->ifa_flags = (unsigned)tape_integer(info->ifa_flags);
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        size_t size = tape_size(address_size(*addresses[i]), sizeof(struct sockaddr_storage));
        if (entry && size)
            *addresses[i] = (struct sockaddr *)&entry->addresses[i];
        tape_bytes(*addresses[i], size);
    }
}

EXPORTED int getifaddrs(struct ifaddrs **list)
{
    UNLESS_ON_TAPE(getifaddrs, list);
    int result = (int)LIBC_CALL(getifaddrs, list);
    size_t count = 0;
    for (struct ifaddrs *info = replaying || result ? NULL : *list; info; info = info->ifa_next)
        count++;
    count = tape_size(count, MAX_ENTRIES);

    struct interface_entry *entries = replaying && count ? blank(count, sizeof *entries) : NULL;
    if (replaying)
        *list = NULL;
    struct ifaddrs **link = list;
    for (size_t i = 0; i < count && (entries || *link); i++, link = &(*link)->ifa_next) {
        if (entries)
            *link = &entries[i].info;
        transfer_interface(*link, entries ? &entries[i] : NULL);
    }
    tape_end();
    return result;
}
