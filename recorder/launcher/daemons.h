// Ends the daemons that belong to a recording, such as Gradle's. Their registry and logs are in the
// relay's folder (relay.h), so nobody else could find or stop them.
#pragma once

// Stops the daemons, waits for them, and removes the folder. If the job has left a client running,
// they are not signalled, and stop by themselves once they are idle and miss their registry.
void daemons_end(const char *relay_path);
