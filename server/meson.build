subdir('web')

server_sources = web_sources + files(
  'cdp/async_traces.c',
  'cdp/console.c',
  'cdp/domain_debugger.c',
  'cdp/domain_runtime.c',
  'cdp/domain_time_travel.c',
  'cdp/forecast.c',
  'cdp/interrupt.c',
  'cdp/library.c',
  'cdp/message.c',
  'cdp/moves.c',
  'cdp/replies.c',
  'cdp/server.c',
  'cdp/settings.c',
  'cdp/viewer.c',
  'json_text.c',
)
server_dependencies = web_dependencies
