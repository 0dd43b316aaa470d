# What both agents are made of.
boundary_sources = event_source + files(
  'boundary/addon_locks.c',
  'boundary/calls.c',
  'boundary/calls_controls.c',
  'boundary/calls_files.c',
  'boundary/calls_memory.c',
  'boundary/calls_process.c',
  'boundary/calls_queues.c',
  'boundary/calls_sockets.c',
  'boundary/calls_waits.c',
  'boundary/children.c',
  'boundary/clocks.c',
  'boundary/clones.S',
  'boundary/clones.c',
  'boundary/imports.c',
  'boundary/kernel.S',
  'boundary/library_accounts.c',
  'boundary/library_files.c',
  'boundary/library_network.c',
  'boundary/loader.c',
  'boundary/locks.c',
  'boundary/map.c',
  'boundary/marks.c',
  'boundary/modules.c',
  'boundary/patches.c',
  'boundary/shared_files.c',
  'boundary/signals.c',
  'boundary/threads.c',
  'boundary/trap.c',
  'boundary/vdso.c',
  'boundary/wrappers.c',
)

node_sources = files(
  'node/addons.c',
  'node/addresses.c',
  'node/atomics.c',
  'node/builtins.S',
  'node/builtins.c',
  'node/certificates.c',
  'node/code_cache.c',
  'node/counter.S',
  'node/counter.c',
  'node/cuts.c',
  'node/dates.c',
  'node/diagnostics.c',
  'node/engine.c',
  'node/entropy.c',
  'node/exits.c',
  'node/external_buffers.c',
  'node/frames.c',
  'node/gc_timings.c',
  'node/heap_snapshots.c',
  'node/hooks.c',
  'node/live_debuggers.c',
  'node/optimizers.c',
  'node/overflows.c',
  'node/serializer.c',
  'node/sessions.c',
  'node/stack_limit.c',
  'node/stack_sample.c',
  'node/start.c',
  'node/statistics.c',
  'node/tasks.c',
  'node/termination.c',
  'node/tests/ava.c',
  'node/tests/cucumber.c',
  'node/tests/detached_maps.c',
  'node/tests/dom_exceptions.c',
  'node/tests/jasmine.c',
  'node/tests/jest.c',
  'node/tests/mocha.c',
  'node/tests/node_test.c',
  'node/tests/playwright.c',
  'node/tests/probes.c',
  'node/tests/runners.c',
  'node/tests/tests.c',
  'node/tests/uncaught.c',
  'node/tests/values.c',
  'node/tests/vitest.c',
  'node/tracing.c',
  'node/traffic.c',
  'node/uv_signals.c',
  'node/uv_threads.c',
  'node/v8.c',
  'node/value_forms.c',
  'node/weak.c',
  'node/weak_handles.c',
)

jvm_sources = files(
  'jvm/bytecodes.c',
  'jvm/class_file.c',
  'jvm/endings.c',
  'jvm/fields.c',
  'jvm/hidden_classes.c',
  'jvm/internals.c',
  'jvm/libraries.c',
  'jvm/live_debugger.c',
  'jvm/names.c',
  'jvm/natives.c',
  'jvm/previews.c',
  'jvm/overflows.c',
  'jvm/reflection.c',
  'jvm/signals.c',
  'jvm/stack_traces.c',
  'jvm/start.c',
  'jvm/tests/arguments.c',
  'jvm/tests/attempts.c',
  'jvm/tests/classes.c',
  'jvm/tests/hooks.c',
  'jvm/tests/junit4.c',
  'jvm/tests/junit_platform.c',
  'jvm/tests/testng.c',
  'jvm/threads.c',
  'jvm/thunks.S',
  'jvm/ticks.c',
)

jdk = run_command('jvm/find-jdk.sh', check: false).stdout().strip()
if jdk == ''
  error('the headers of a JDK of version 11 or later are needed; install one, or set JAVA_HOME')
endif
jdk_headers = declare_dependency(
  compile_args: ['-isystem' + jdk / 'include', '-isystem' + jdk / 'include/linux'],
)

# Fortified headers would bring in newer symbols, and define the functions that we interpose.
# A sample of the stack follows frame pointers through the hooks.
agent_options = {
  'include_directories': root,
  'dependencies': jdk_headers,
  'c_args': [
    '-U_FORTIFY_SOURCE',
    '-U_FILE_OFFSET_BITS',
    '-fno-omit-frame-pointer',
    '-include' + meson.current_source_dir() / 'boundary/old_glibc.h',
  ],
  'gnu_symbol_visibility': 'hidden',
  'name_prefix': '',
  'override_options': ['b_sanitize=none'],
}

boundary = static_library('boundary', boundary_sources, pic: true, kwargs: agent_options)
node_boundary = static_library('node-boundary', node_sources, pic: true, kwargs: agent_options)
jvm_boundary = static_library('jvm-boundary', jvm_sources, pic: true, kwargs: agent_options)

recording_agent = shared_library(
  'recording-agent',
  'agent/baton.c',
  'agent/chaos.c',
  'agent/endings.c',
  'agent/exec.c',
  'agent/greeting.c',
  'agent/jdwp_host.c',
  'agent/jdwp_transport.c',
  'agent/jvm.c',
  'agent/jvm_overflows.c',
  'agent/probes.c',
  'agent/ring.c',
  'agent/scripts.c',
  'agent/start.c',
  'agent/tape.c',
  'descriptors.c',
  'preload.c',
  link_whole: [boundary, node_boundary, jvm_boundary],
  kwargs: agent_options,
)

# Each run copies it into memory, and most of it would be debugging information.
lean_recording_agent = custom_target(
  input: recording_agent,
  output: 'recording-agent-lean.so',
  command: [find_program('strip'), '--strip-debug', '-o', '@OUTPUT@', '@INPUT@'],
)

# Writes a header that names a file and holds its checksum, so that whatever embeds the file is
# built again when it changes.
embed = [find_program('sh'), '-c', '''echo "#define $0" '"'"$1"'"' "// $(cksum <"$1")"''']

# The same for an agent, which must first prove that it runs on an old glibc.
embed_agent = [
  find_program('sh'),
  '-c',
  'sh "$0" "$5" && exec "$@"',
  files('check-symbols.sh'),
] + embed
recording_agent_file = custom_target(
  input: lean_recording_agent,
  output: 'recording_agent_file.h',
  command: embed_agent + ['RECORDING_AGENT_FILE', '@INPUT@'],
  capture: true,
)

source_map_sources = files('node/mappings.c', 'node/source_maps.c', 'node/urls.c')
source_map_dependencies = [dependency('jansson'), dependency('libcrypto')]

recorder_sources = source_map_sources + files(
  'admission.c',
  'attempts.c',
  'cache.c',
  'command.c',
  'crash.c',
  'delivery.c',
  'descendants.c',
  'descriptors.c',
  'disk.c',
  'drain.c',
  'elf_file.c',
  'embedded.c',
  'endings.c',
  'hideout.c',
  'instructions.c',
  'jvm/resolve.c',
  'large_fields.c',
  'launch.c',
  'libraries.c',
  'marks.c',
  'native_stacks.c',
  'node/locator.c',
  'node/resolve.c',
  'originals.c',
  'preload.c',
  'processes.c',
  'prologue.c',
  'record.c',
  'relay.c',
  'room.c',
  'witness.c',
)
recorder_dependencies = source_map_dependencies + [dependency('libelf'), cc.find_library('Zydis')]
