cli_sources = files(
  'command.c',
  'debug.c',
  'doctor.c',
  'info.c',
  'main.c',
  'progress.c',
  'record.c',
  'replay.c',
  'verify.c',
)
