replay_agent = shared_library(
  'replay-agent',
  'agent/channel.c',
  'agent/fibers.c',
  'agent/outside.c',
  'agent/start.c',
  'agent/streams.c',
  'agent/switch.S',
  'agent/tape.c',
  'node/conditions.c',
  'node/endless.c',
  'node/frames.c',
  'node/inspector.c',
  'node/orders.c',
  'node/positions.c',
  'node/running.c',
  link_whole: boundary,
  kwargs: agent_options,
)

stub = executable(
  'stub',
  'stub/entry.S',
  'stub/stub.c',
  '../recorder/boundary/kernel.S',
  include_directories: root,
  c_args: ['-ffreestanding', '-fPIE', '-fno-stack-protector', '-fvisibility=hidden'],
  link_args: ['-nostdlib', '-static-pie'],
  override_options: ['b_sanitize=none'],
)

replay_agent_file = custom_target(
  input: replay_agent,
  output: 'replay_agent_file.h',
  command: embed + ['REPLAY_AGENT_FILE', '@INPUT@'],
  capture: true,
)
stub_file = custom_target(
  input: stub,
  output: 'stub_file.h',
  command: embed + ['STUB_FILE', '@INPUT@'],
  capture: true,
)

replayer_sources = files(
  'image.c',
  'replay.c',
  'replica.c',
  'runtime.c',
  'sandbox.c',
  'startup.c',
  'timeline/backward.c',
  'timeline/checkpoints.c',
  'timeline/point.c',
  'timeline/scouts.c',
  'timeline/timeline.c',
)
replayer_dependencies = [dependency('libseccomp')]
