subdir('http')
subdir('jobs')
subdir('page')
subdir('library')
subdir('mcp')
subdir('queries')
subdir('why')

framing_source = files('http/framing.c')

server_sources = web_sources + job_sources + page_sources + library_sources + query_sources + why_sources + files(
  'cdp/breakpoints.c',
  'cdp/connection.c',
  'cdp/console.c',
  'cdp/domain_debugger.c',
  'cdp/domain_network.c',
  'cdp/domain_profilers.c',
  'cdp/domain_runtime.c',
  'cdp/domain_time_travel.c',
  'cdp/events.c',
  'cdp/exchanges.c',
  'cdp/messages.c',
  'cdp/questions.c',
  'cdp/rendering.c',
  'cdp/why.c',
  'dap/adapter.c',
  'dap/binding.c',
  'dap/breakpoint_texts.c',
  'dap/breakpoints.c',
  'dap/checkout.c',
  'dap/data_breakpoints.c',
  'dap/evaluation.c',
  'dap/functions.c',
  'dap/lifecycle.c',
  'dap/moves.c',
  'dap/output.c',
  'dap/sources.c',
  'dap/stack.c',
  'dap/stdio.c',
  'dap/variables.c',
  'debugger/breakpoints.c',
  'debugger/cancel.c',
  'debugger/choices.c',
  'debugger/clients.c',
  'debugger/compiled_sites.c',
  'debugger/console.c',
  'debugger/console_commands.c',
  'debugger/debugger.c',
  'debugger/divergence.c',
  'debugger/failed_conditions.c',
  'debugger/failures.c',
  'debugger/hits.c',
  'debugger/inspection.c',
  'debugger/logpoints.c',
  'debugger/moves.c',
  'debugger/output.c',
  'debugger/prefetch.c',
  'debugger/sources.c',
  'debugger/targets.c',
  'debugger/visited.c',
  'jdwp/client.c',
  'jdwp/jdwp.c',
  'jdwp/suspensions.c',
  'run_json.c',
  'server.c',
)
server_sources += mcp_sources
server_dependencies = web_dependencies + library_dependencies
