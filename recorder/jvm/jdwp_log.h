// The log of a live JDWP session. It is among a recording's files, with a line for each packet.
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define JDWP_LOG_NAME "jdwp:%d" // with the process

// A line has these fields: microseconds since the Unix epoch; the run's last event; whether the
// client sent the packet; the peer; the packet's id; its command, as 256 times the set plus the
// number, or 0 for a reply; the size of its data; and a detail, which is an error, an exit code or
// the kind of an event.
#define JDWP_LOG_LINE "%" PRId64 " %" PRIu64 " %d %s %d %d %d %d\n"

enum { JDWP_EXIT_COMMAND = 1 << 8 | 10, JDWP_EVENT_COMMAND = 64 << 8 | 100, JDWP_NAME_SIZE = 64 };

static inline void name_jdwp_command(char name[JDWP_NAME_SIZE], int command)
{
    static const char *const sets[] = {
        [1] =
            "VirtualMachine Version ClassesBySignature AllClasses AllThreads TopLevelThreadGroups "
            "Dispose IDSizes Suspend Resume Exit CreateString Capabilities ClassPaths "
            "DisposeObjects "
            "HoldEvents ReleaseEvents CapabilitiesNew RedefineClasses SetDefaultStratum "
            "AllClassesWithGeneric InstanceCounts AllModules",
        [2] = "ReferenceType Signature ClassLoader Modifiers Fields Methods GetValues SourceFile "
              "NestedTypes Status Interfaces ClassObject SourceDebugExtension SignatureWithGeneric "
              "FieldsWithGeneric MethodsWithGeneric Instances ClassFileVersion ConstantPool Module",
        [3] = "ClassType Superclass SetValues InvokeMethod NewInstance",
        [4] = "ArrayType NewInstance",
        [5] = "InterfaceType InvokeMethod",
        [6] = "Method LineTable VariableTable Bytecodes IsObsolete VariableTableWithGeneric",
        [9] = "ObjectReference ReferenceType GetValues SetValues 4 MonitorInfo InvokeMethod "
              "DisableCollection EnableCollection IsCollected ReferringObjects",
        [10] = "StringReference Value",
        [11] = "ThreadReference Name Suspend Resume Status ThreadGroup Frames FrameCount "
               "OwnedMonitors "
               "CurrentContendedMonitor Stop Interrupt SuspendCount OwnedMonitorsStackDepthInfo "
               "ForceEarlyReturn IsVirtual",
        [12] = "ThreadGroupReference Name Parent Children",
        [13] = "ArrayReference Length GetValues SetValues",
        [14] = "ClassLoaderReference VisibleClasses",
        [15] = "EventRequest Set Clear ClearAllBreakpoints",
        [16] = "StackFrame GetValues SetValues ThisObject PopFrames",
        [17] = "ClassObjectReference ReflectedType",
        [18] = "ModuleReference Name ClassLoader",
    };
    unsigned set = (unsigned)command >> 8, number = command & 0xff;
    const char *words = set < sizeof sets / sizeof *sets && number ? sets[set] : NULL,
               *word = words;
    for (unsigned left = number; word && left--;)
        word = strchr(word + 1, ' ');
    if (word)
        snprintf(name, JDWP_NAME_SIZE, "%.*s.%.*s", (int)strcspn(words, " "), words,
                 (int)strcspn(word + 1, " "), word + 1);
    else if (command == JDWP_EVENT_COMMAND)
        snprintf(name, JDWP_NAME_SIZE, "Event.Composite");
    else
        snprintf(name, JDWP_NAME_SIZE, "%u.%u", set, number);
}
