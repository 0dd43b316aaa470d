// A process that the time limit ended may have hung after its last event. Its debugged thread is
// run on some way from there, so that the replay ends inside the hang.
#pragma once

void run_into_hang(void); // at the thread's last event
