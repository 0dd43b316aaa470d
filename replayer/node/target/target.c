// Node's table of target operations, and a target's life.
#include "replayer/node/target/target.h"

#include "replayer/node/runtime.h"

static void open_target(struct target *target)
{
    struct node_target *node = node_target(target);
    struct cursor_client client = {
        .configure = node_configure, .context = node, .interrupt = target->interrupt};
    pthread_mutex_init(&node->v8.lock, NULL);
    node->cursor = cursor_open_on(target->timeline, client);
}

static void close_target(struct target *target)
{
    struct node_target *node = node_target(target);
    node_free_console_processes(node);
    node_end_script_process(node);
    node_forget_async_traces(node);
    node_forget_conditions(node);
    node_forget_names(node);
    text_list_free(&node->contexts);
    ARRAY_FREE(&node->context_ids);
    cursor_close(node->cursor);
}

static void hear_event(void *context, struct message response, const void *data)
{
    struct target *target = context;
    if (response.type == RESPONSE_CONSOLE_ENTRY)
        console_add(&target->console, node_console_entry(response, data));
    else
        node_scripts_hear(&target->scripts, response, data);
}

static void catch_up(struct target *target)
{
    struct node_target *node = node_target(target);
    size_t known = target->scripts.list.count;
    cursor_take_events(node->cursor, (struct observer){.handle = hear_event, .context = target});
    if (target->scripts.list.count > known)
        node_end_script_process(node); // it may not have come as far as the new ones
}

static void conditions_changed(struct target *target, enum conditions_change change)
{
    struct node_target *node = node_target(target);
    struct node_stop *present = node_present(node);
    if (change != CHANGED_ASYNC_DEPTH) {
        node_forget_conditions(node);
        cursor_settings_changed(node->cursor,
                                change == CHANGED_IGNORING ? FOR_WALKING : FOR_PAUSING);
    } else if (present && present->base.is_described) {
        json_decref(present->async_trace);
        present->async_trace = node_async_trace(node, cursor_present(node->cursor)->replica);
    }
}

static uint64_t progress(struct target *target)
{
    return cursor_progress(node_target(target)->cursor);
}

static const struct inspector_ops inspector = {
    .paused_event = node_paused_event,
    .contexts = node_contexts,
    .ask_scripts = node_ask_scripts,
    .ask_present = node_ask_present,
    .entry_arguments = node_entry_objects,
};

const struct target_ops node_target_ops = {
    .size = sizeof(struct node_target),
    .can_plan_ahead = true,
    .open = open_target,
    .close = close_target,
    .catch_up = catch_up,
    .conditions_changed = conditions_changed,

    .plan = node_plan,
    .describe = node_describe,
    .arrive = node_arrive,
    .free_stop = node_free_stop,
    .stop_is_lost = node_stop_is_lost,
    .progress = progress,

    .script_text = node_script_text,
    .breakable_spots = node_breakable_spots,
    .resolve_site = node_resolve_site,
    .check_ignore_list = node_check_ignore_list,
    .check_syntax = node_check_syntax,
    .compile_expression = node_compile_expression,
    .condition_logs = node_condition_logs,

    .collect_hits = node_collect_hits,
    .count_passed = node_count_passed,
    .entry_arguments = node_entry_arguments,
    .open_entry = node_open_entry,

    .open_watch = node_open_watch,
    .close_watch = node_close_watch,
    .check_last_change = node_check_last_change,

    .stacks = node_stacks,
    .scopes = node_scopes,
    .variables = node_variables,
    .evaluate = node_evaluate,
    .trail = node_trail,
    .thrown = node_thrown,
    .member_names = node_member_names,
    .member_expression = node_member_expression,

    .inspector = &inspector,
};
