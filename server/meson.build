subdir('web')
subdir('page')
subdir('library')
subdir('questions')

framing_source = files('web/framing.c')
mappings_source = files('sources/mappings.c')

server_sources = web_sources + page_sources + library_sources + question_sources + mappings_source + files(
  'cdp/async_traces.c',
  'cdp/breakpoints.c',
  'cdp/commands.c',
  'cdp/domain_debugger.c',
  'cdp/domain_profilers.c',
  'cdp/domain_runtime.c',
  'cdp/domain_time_travel.c',
  'cdp/followers.c',
  'cdp/forecast.c',
  'cdp/interrupt.c',
  'cdp/journal.c',
  'cdp/library.c',
  'cdp/logpoints.c',
  'cdp/message.c',
  'cdp/moves.c',
  'cdp/plans.c',
  'cdp/replies.c',
  'cdp/session.c',
  'cdp/settings.c',
  'cdp/source_steps.c',
  'cdp/viewer.c',
  'cdp/witnesses.c',
  'dap/adapter.c',
  'dap/binding.c',
  'dap/breakpoints.c',
  'dap/checkout.c',
  'dap/data_breakpoints.c',
  'dap/evaluation.c',
  'dap/functions.c',
  'dap/hits.c',
  'dap/lifecycle.c',
  'dap/moves.c',
  'dap/output.c',
  'dap/sources.c',
  'dap/stack.c',
  'dap/stdio.c',
  'dap/values.c',
  'dap/variables.c',
  'jdwp/packets.c',
  'jdwp/requests.c',
  'jdwp/resuming.c',
  'json_text.c',
  'run_json.c',
  'server.c',
  'sources/asking.c',
  'sources/scripts.c',
  'sources/shelf.c',
)
server_dependencies = web_dependencies + library_dependencies
