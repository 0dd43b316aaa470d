// Chooses among the explanations of a wait, and turns the best into steps. Only then are its points
// looked for.
#include "server/why/waits/trail.h"

void finding_note(struct finding *finding, uint32_t operation, const char *text)
{
    if (finding->note_count == FINDING_MOST_NOTES)
        finding->note_count--;
    finding->notes[finding->note_count++] =
        (struct finding_note){.operation = operation, .text = text};
}

void finding_note_first(struct finding *finding, uint32_t operation, const char *text)
{
    if (finding->note_count == FINDING_MOST_NOTES)
        return;
    memmove(finding->notes + 1, finding->notes, finding->note_count++ * sizeof *finding->notes);
    finding->notes[0] = (struct finding_note){.operation = operation, .text = text};
}

static uint32_t last_operation(const struct finding *finding)
{
    return finding->note_count ? finding->notes[finding->note_count - 1].operation : 0;
}

// Of two that are as good, the later was the last chance to end the wait.
void finding_prefer(struct finding *best, struct finding other)
{
    int rank = 2 * (int)other.merit + other.knows_subject;
    int best_rank = 2 * (int)best->merit + best->knows_subject;
    bool differs = rank == best_rank && last_operation(&other) != last_operation(best);
    if (rank > best_rank || (differs && last_operation(&other) > last_operation(best)))
        *best = other;
    best->is_guess |= differs;
}

struct chain_step *finding_add_step(struct trail *trail, uint32_t operation, const char *text)
{
    struct place place = trail_place_of(trail, operation);
    struct point point = {0};
    if (!trail->has_failed && place.text)
        trail->has_failed =
            !trail->ops->flow_point(trail->target, &trail->flow, operation, &point, trail->error);
    struct chain_step *step = trail_add_step(trail, point, place, text);
    if (step)
        step->attempt = flow_stretch_of(&trail->flow, operation)->attempt;
    return step;
}

static bool is_last_step(const struct trail *trail, struct place place)
{
    const struct chain *chain = trail->chain;
    if (!chain->steps.count || !place.text)
        return false;
    const struct chain_step *last = &chain->steps.items[chain->steps.count - 1];
    return last->line == text_line_of(place.text, place.offset) + 1 &&
           text_is(last->url, source_url(place.text->source));
}

static void add_note(struct trail *trail, const struct finding *finding, struct finding_note note)
{
    struct place place = trail_place_of(trail, note.operation);
    bool is_lead = note.operation == finding->lead;
    if (is_last_step(trail, place) && !is_lead) {
        trail_extend_last(trail, note.text);
        return;
    }
    struct chain_step *step = finding_add_step(trail, note.operation, note.text);
    if (!step)
        return;
    step->is_guess = finding->is_guess && step->explains;
    if (is_lead)
        trail->lead->point = step->point;
}

// A call that the flow lacks may have been made in code that ran untraced.
static bool has_gap(const struct trail *trail)
{
    for (uint32_t i = 1; i < trail->flow.stretch_count; i++) {
        const struct flow_stretch *stretch = &trail->flow.stretches[i];
        if (stretch->follows_gap && stretch->first > trail->since && stretch->first < trail->end)
            return true;
    }
    return false;
}

void finding_tell(struct trail *trail, struct finding finding, const char *deed)
{
    if (!finding.merit) {
        if (!finding.awaits_peer || !peers_explain(trail))
            trail_lose(
                trail,
                trail_format(trail, "no code of the user's was found that would have %s", deed));
        return;
    }
    for (size_t i = 0; i < finding.note_count; i++)
        add_note(trail, &finding, finding.notes[i]);
    if (finding.awaits_peer && peers_explain(trail))
        return;
    finding.is_guess |= finding.merit <= FOUND_DELAY && has_gap(trail);
    const char *reason = finding.reason;
    if (finding.ender.text)
        trail_add_sentence(
            trail, trail_format(trail, "%s %s have %s, but %s.", trail_where(trail, finding.ender),
                                finding.merit == FOUND_UNUSED ? "might" : "would", deed, reason));
    else
        trail_add_sentence(trail,
                           trail_format(trail, "%s because %s.",
                                        finding.is_guess ? "That may be" : "That is", reason));
    trail_blame_last(trail, finding.pattern);
    trail->chain->is_guess |= finding.is_guess;
}
