// What the recording agent does in the processes of Gradle and Maven, which are not recorded.
#pragma once

// A daemon that is already running has no agent to pass on to the tests that it starts. So if this
// process is the client of a daemon, this starts it anew with a registry of daemons that belongs
// to the recording. Otherwise it returns.
void builds_use_own_daemons(char **argv);

// If this JVM is Maven's, the launcher will be told should it run tests itself.
void builds_watch_for_tests(char **argv, const char *hotspot_path);
