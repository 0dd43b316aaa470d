base_sources = files(
  'error.c',
  'hash_map.c',
  'json_read.c',
  'json_text.c',
  'log.c',
  'memory.c',
  'regex.c',
  'terminal.c',
  'threads.c',
  'urls.c',
)
base_dependencies = [
  dependency('jansson'),
  dependency('libcrypto'),
  dependency('libpcre2-8'),
  dependency('threads'),
]
