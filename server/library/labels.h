// The project and the commit that a recording is filed under.
#pragma once

#include "base/error.h"

// Checks that a label is a short line of UTF-8, or NULL. `what` names it in the error.
bool label_check(const char *what, const char *label, struct error *error);

// These ask GitHub's or GitLab's variables, and then git in the working directory. The result may
// be empty, and the caller frees it.
char *label_guess_project(void);
char *label_guess_commit(void);
