#include "replayer/failures/jvm.h"

static bool replay_marks(struct process_search search, mark_list *marks, struct error *error)
{
    (void)search, (void)marks, (void)error;
    return true;
}

static bool place_errors(struct process_search search, placed_error_list *errors,
                         struct error *error)
{
    (void)search, (void)errors, (void)error;
    return true;
}

static bool place_exit(struct process_search search, bool may_guess, ending_list *endings,
                       struct error *error)
{
    (void)may_guess;
    return jvm_place_death(search, endings, error);
}

const struct runtime_search jvm_search = {
    .replay_marks = replay_marks,
    .place_errors = place_errors,
    .place_exit = place_exit,
    .place_death = jvm_place_death,
};
