// Steps as they look in the original source. One statement there may have become several, and
// compilers add code of their own.
#include "server/cdp/session.h"

#include <string.h>

// Past this many, the user is better served by seeing the generated code.
enum { MOST_PASSED_OVER = 200 };

struct stand {
    struct sight sight;
    struct position position;
};

static struct stand stand_of(const struct session *session)
{
    return (struct stand){viewer_sight(session), cursor_present(session->scene.cursor)->position};
}

// The same generated spot again is the next round of a loop.
static bool looks_the_same(const struct stand *a, const struct stand *b)
{
    if (a->sight.code != b->sight.code || a->position.depth != b->position.depth ||
        !compare_spots(a->sight.spot, b->sight.spot))
        return false;
    struct source_spot first = code_original(a->sight.code, a->sight.spot),
                       second = code_original(b->sight.code, b->sight.spot);
    return first.source.original == second.source.original &&
           !compare_spots(first.spot, second.spot);
}

static bool is_own_pause(const struct session *session)
{
    const struct cursor_stop *present = cursor_present(session->scene.cursor);
    return present->undoes_step || present->position.kind == POSITION_DEBUGGER ||
           present->position.kind == POSITION_THROW ||
           strstr(session->paused_event, "\"hitBreakpoints\":[\"");
}

static bool passes_over(const struct session *session, const struct stand *from)
{
    struct stand now = stand_of(session);
    return !is_own_pause(session) &&
           (code_is_made_up(now.sight.code, now.sight.spot) || looks_the_same(from, &now) ||
            settings_ignore(&session->settings, now.sight.script, now.sight.spot));
}

bool step_in_source(struct session *session, struct cursor_move move, const char *step,
                    const char *onward)
{
    if (session->scene.jvm)
        return move_advance(session, move, step);
    struct stand from = stand_of(session);
    struct moment last = from.position.moment;
    for (int passed = 0; move_advance(session, move, passed ? onward : step); passed++) {
        struct moment now = cursor_present(session->scene.cursor)->position.moment;
        if (passed == MOST_PASSED_OVER || same_moment(last, now) || !passes_over(session, &from))
            return true;
        last = now;
        move.prolongs_step = move.kind == FORWARD_STEP;
    }
    return false;
}
