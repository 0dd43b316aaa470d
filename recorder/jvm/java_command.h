// Tells from its command line whether a JVM is a part of a build tool. The launcher and the
// recording agent both use this.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum java_role {
    JAVA_PROGRAM,
    JAVA_GRADLE,       // the client, which hands the build to a daemon or else runs it
    JAVA_MAVEN,        // which may run tests itself
    JAVA_MVND,         // the client of Maven's daemon
    JAVA_MVND_DAEMON,  // which may run tests itself, for any client
    JAVA_BUILD_WORKER, // any other daemon, compiler or probe of a build tool
    JAVA_MONITOR,      // a tool that looks at another JVM, such as jstack
    JAVA_JDK_TOOL,     // any other tool of the JDK, or a `java` that only prints its version
};

enum java_role java_command_role(char *const *argv, size_t count);
