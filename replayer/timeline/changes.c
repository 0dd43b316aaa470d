// Finds the last change of a value.
//
// A variable in a frame is followed with its call. Anything else lies in an object, which must be
// known in a process that has yet to come to the present. So each window takes *twins*, copies that
// behave alike to the bit: the first runs to the present and names the object, and the second
// watches it from where it is born.
#include "replayer/timeline/scouts.h"
#include "store/clock.h"

#include <stdlib.h>
#include <string.h>

// Near the present every position is looked at, and further back the start of every block.
enum { NEAR_BLOCKS = 2048, GROWTH = 8, MARGINS_EARLY = 2, LATEST_MARGINS = 1 << 20 };

struct quest {
    struct timeline *timeline;
    const struct move *move;
    struct subject subject;
};

struct twin {
    uint64_t from, until; // the window
    bool each_position;
    uint64_t margin, clock;
    struct answer change;
};

static struct message with_expression(enum order order, const struct move *move)
{
    return (struct message){order, (uint32_t)strlen(move->expression), move->frame};
}

static bool aim(struct quest *quest, struct replica *scout, struct error *error)
{
    struct answer answer = {REPORT_SUBJECT, &quest->subject, sizeof quest->subject};
    return ask(scout, with_expression(ORDER_AIM, quest->move), quest->move->expression, &answer,
               error) &&
           (answer.given || fail(error, "there is no such frame"));
}

// Both twins get these orders. The second stops on the way, and the first may come too late.
static enum outcome run_to_present(const struct quest *quest, struct twin *twin,
                                   struct replica *scout, struct error *error)
{
    struct moment now = quest->timeline->present.position.moment;
    struct observer observer = {take_answer, &twin->change};
    uint64_t walked = !twin->each_position      ? twin->from
                      : twin->until < now.block ? twin->until
                                                : now.block;
    struct message orders[] = {
        {ORDER_RUN_EXACT, .a = walked, .b = true},
        {ORDER_RUN_NEAR,
         .a = now.block - walked > MARGINS_EARLY * twin->margin ? now.block - twin->margin : 0},
        {ORDER_RUN_EXACT, .a = now.block},
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i].a <= replica_place(scout).block)
            continue;
        enum outcome outcome = replica_order(scout, orders[i], NULL, observer, error);
        if (outcome != OUTCOME_PARKED)
            return outcome;
        if (orders[i].type == ORDER_RUN_NEAR && replica_place(scout).block >= now.block)
            return OUTCOME_ENDED;
    }
    return replica_order(scout, (struct message){ORDER_SEEK, .a = now.index}, NULL, observer,
                         error);
}

static enum outcome run_twin(struct quest *quest, struct twin *twin, struct replica *base,
                             bool watches, struct error *error)
{
    struct subject subject = quest->subject;
    if (!watches)
        memset(subject.objects, 0, sizeof subject.objects);
    struct message track = {ORDER_TRACK, sizeof subject, watches ? twin->until : 0, twin->clock};
    struct replica *scout = replica_fork(base, error);
    enum outcome outcome = scout && run_errand(scout, track, &subject, (struct observer){0}, error)
                               ? run_to_present(quest, twin, scout, error)
                               : OUTCOME_FAILED;
    if (!watches && outcome == OUTCOME_PARKED && !aim(quest, scout, error))
        outcome = OUTCOME_FAILED;
    replica_free(scout);
    return outcome;
}

// `*change` is in block 0 if there was none.
static bool watch_window(struct quest *quest, uint64_t from, uint64_t until, bool each_position,
                         struct moment *change, struct error *error)
{
    struct course *course = quest->timeline->course;
    struct twin twin = {from,
                        until,
                        each_position,
                        course->image.interrupt_margin,
                        (uint64_t)(steady_ms() + 1) * 1000000,
                        {REPORT_CHANGE}};
    struct replica *base = checkpoints_reach(course, from, error);
    enum outcome outcome = OUTCOME_FAILED;
    while (base && (outcome = run_twin(quest, &twin, base, false, error)) == OUTCOME_ENDED &&
           twin.margin / course->image.interrupt_margin < LATEST_MARGINS)
        twin.margin *= GROWTH;
    bool fine = (outcome == OUTCOME_PARKED &&
                 (outcome = run_twin(quest, &twin, base, true, error)) == OUTCOME_STOPPED) ||
                fail_unexpected(outcome, error);
    replica_free(base);
    bool plausible = twin.change.given && twin.change.a >= from && twin.change.a <= until;
    *change = plausible ? (struct moment){twin.change.a, twin.change.b} : (struct moment){0};
    return fine;
}

// Gives a moment whose next position is the first after the change.
static bool search_heap(struct quest *quest, struct moment *change, struct error *error)
{
    struct timeline *timeline = quest->timeline;
    uint64_t first = timeline->start.moment.block, now = timeline->present.position.moment.block;
    *change = (struct moment){0};
    for (uint64_t width = NEAR_BLOCKS, until = now + 1, from; !change->block && until > first;
         until = from, width *= GROWTH) {
        from = until - first > width ? until - width : first;
        if (!watch_window(quest, from, until, until > now, change, error))
            return false;
        if (change->index == END_OF_TIME) {
            from = change->block;
            if (!watch_window(quest, from, from + 1, true, change, error))
                return false;
        }
    }
    return true;
}

// A parameter that never changed got its value from the call.
static bool search_frame(struct timeline *timeline, struct pursuit *pursuit,
                         struct position *target, struct error *error)
{
    frame_list frames = {0};
    struct biography biography = {0};
    bool fine = frames_at(timeline, &pursuit->anchor, &frames, NULL, error), adjacent;
    if (fine) {
        pursuit->function = frames.items->function;
        pursuit->elusive = frames.items->elusive;
    }
    free(frames.items);
    if (!fine || !follow_call(timeline, *pursuit, &biography, &biography.change, error))
        return false;
    if (!biography.change.moment.block)
        return step_back_out(timeline, pursuit->anchor, target, error);
    return locate(timeline, biography.change, (struct moment){0}, target, error) &&
           step_back_over(timeline, *target, true, target, &adjacent, error);
}

// Fills in the pursuit if it is a variable in a frame, and else the subject.
static bool classify(struct quest *quest, struct pursuit *pursuit, struct error *error)
{
    struct timeline *timeline = quest->timeline;
    const struct move *move = quest->move;
    struct answer local = {REPORT_LOCAL, &pursuit->local, sizeof pursuit->local};
    if (!go_down_stack(timeline, move->frame, &pursuit->anchor, error))
        return false;
    struct replica *scout = visit(timeline, pursuit->anchor.moment, error);
    bool fine = scout && ask(scout, with_expression(ORDER_FIND_LOCAL, move), move->expression,
                             &local, error);
    replica_free(scout);
    if (!fine || pursuit->local.offset)
        return fine;
    fine = (scout = visit(timeline, timeline->present.position.moment, error)) &&
           aim(quest, scout, error);
    replica_free(scout);
    return fine;
}

bool timeline_can_follow(struct timeline *timeline, const struct move *move, struct error *error)
{
    return classify(&(struct quest){timeline, move}, &(struct pursuit){0}, error);
}

bool find_change(struct timeline *timeline, const struct move *move, struct position *target,
                 struct error *error)
{
    struct quest quest = {timeline, move};
    struct pursuit pursuit = {0};
    struct moment change;
    bool adjacent;
    if (!classify(&quest, &pursuit, error))
        return false;
    if (pursuit.local.offset)
        return search_frame(timeline, &pursuit, target, error);
    return search_heap(&quest, &change, error) &&
           (change.block ||
            fail(error, "%.200s has not changed since the program started", move->expression)) &&
           position_from(timeline, change, target, error) &&
           step_back_over(timeline, *target, true, target, &adjacent, error);
}
