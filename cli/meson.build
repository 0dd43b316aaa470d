cli_sources = files(
  'command.c',
  'debug.c',
  'doctor.c',
  'failures.c',
  'info.c',
  'main.c',
  'progress.c',
  'record.c',
  'replay.c',
  'sizes.c',
  'verify.c',
)
