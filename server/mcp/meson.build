mcp_sources = files(
  'asking.c',
  'calls.c',
  'mcp.c',
  'messages.c',
  'recordings.c',
  'results.c',
  'tools.c',
)
