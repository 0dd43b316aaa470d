# Both agents are built from these.
boundary_sources = event_source + files(
  'syscalls/addon_locks.c',
  'syscalls/calls.c',
  'syscalls/calls_controls.c',
  'syscalls/calls_files.c',
  'syscalls/calls_memory.c',
  'syscalls/calls_process.c',
  'syscalls/calls_queues.c',
  'syscalls/calls_sockets.c',
  'syscalls/calls_waits.c',
  'syscalls/children.c',
  'syscalls/clocks.c',
  'syscalls/clones.S',
  'syscalls/clones.c',
  'syscalls/imports.c',
  'syscalls/kernel.S',
  'syscalls/libc_accounts.c',
  'syscalls/libc_files.c',
  'syscalls/libc_network.c',
  'syscalls/loader.c',
  'syscalls/locks.c',
  'syscalls/map.c',
  'syscalls/marks.c',
  'syscalls/modules.c',
  'syscalls/patches.c',
  'syscalls/shared_files.c',
  'syscalls/signals.c',
  'syscalls/threads.c',
  'syscalls/trap.c',
  'syscalls/vdso.c',
  'syscalls/wrappers.c',
  'syscalls/write_trap.c',
)

node_sources = files(
  'node/agent/addons.c',
  'node/agent/addresses.c',
  'node/agent/atomics.c',
  'node/agent/builtins.S',
  'node/agent/builtins.c',
  'node/agent/certificates.c',
  'node/agent/code_cache.c',
  'node/agent/counter.S',
  'node/agent/counter.c',
  'node/agent/forced_throws.c',
  'node/agent/dates.c',
  'node/agent/diagnostics.c',
  'node/agent/engine.c',
  'node/agent/entropy.c',
  'node/agent/exits.c',
  'node/agent/external_buffers.c',
  'node/agent/frames.c',
  'node/agent/gc_timings.c',
  'node/agent/heap_snapshots.c',
  'node/agent/hooks.c',
  'node/agent/live_debuggers.c',
  'node/agent/optimizers.c',
  'node/agent/overflows.c',
  'node/agent/preemption.c',
  'node/agent/serializer.c',
  'node/agent/sessions.c',
  'node/agent/shared_memory.c',
  'node/agent/stack_limit.c',
  'node/agent/stack_sample.c',
  'node/agent/start.c',
  'node/agent/statistics.c',
  'node/agent/tasks.c',
  'node/agent/termination.c',
  'node/agent/tests/ava.c',
  'node/agent/tests/cucumber.c',
  'node/agent/tests/detached_maps.c',
  'node/agent/tests/dom_exceptions.c',
  'node/agent/tests/jasmine.c',
  'node/agent/tests/jest.c',
  'node/agent/tests/mocha.c',
  'node/agent/tests/node_test.c',
  'node/agent/tests/playwright.c',
  'node/agent/tests/probes.c',
  'node/agent/tests/runners.c',
  'node/agent/tests/tests.c',
  'node/agent/tests/uncaught.c',
  'node/agent/tests/values.c',
  'node/agent/tests/vitest.c',
  'node/agent/tracing.c',
  'node/agent/traffic.c',
  'node/agent/uv_signals.c',
  'node/agent/uv_threads.c',
  'node/agent/v8.c',
  'node/agent/value_forms.c',
  'node/agent/weak.c',
  'node/agent/weak_handles.c',
)

jvm_sources = files(
  'jvm/agent/boot_files.c',
  'jvm/agent/bytecodes.c',
  'jvm/agent/class_bytes.c',
  'jvm/agent/class_file.c',
  'jvm/agent/class_view.c',
  'jvm/agent/endings.c',
  'jvm/agent/fields.c',
  'jvm/agent/hidden_classes.c',
  'jvm/agent/internals.c',
  'jvm/agent/java_agents/class_lists.c',
  'jvm/agent/java_agents/environments.c',
  'jvm/agent/java_agents/loading.c',
  'jvm/agent/native_libraries.c',
  'jvm/agent/live_debugger.c',
  'jvm/agent/management.c',
  'jvm/agent/names.c',
  'jvm/agent/natives.c',
  'jvm/agent/notifications.c',
  'jvm/agent/overflows.c',
  'jvm/agent/previews.c',
  'jvm/agent/reference_class.c',
  'jvm/agent/references.c',
  'jvm/agent/reflection.c',
  'jvm/agent/signals.c',
  'jvm/agent/stack_traces.c',
  'jvm/agent/start.c',
  'jvm/agent/tests/arguments.c',
  'jvm/agent/tests/attempts.c',
  'jvm/agent/tests/classes.c',
  'jvm/agent/tests/hooks.c',
  'jvm/agent/tests/junit4.c',
  'jvm/agent/tests/junit_platform.c',
  'jvm/agent/tests/testng.c',
  'jvm/agent/threads.c',
  'jvm/agent/thunks.S',
  'jvm/agent/ticks.c',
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
    '-include' + meson.current_source_dir() / 'syscalls/old_glibc.h',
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
  'agent/handshake.c',
  'agent/memory_lock.c',
  'agent/ring.c',
  'agent/start.c',
  'agent/tape.c',
  'descriptors.c',
  'jvm/recording/endings.c',
  'jvm/recording/jdwp_host.c',
  'jvm/recording/jdwp_transport.c',
  'jvm/recording/overflows.c',
  'jvm/recording/references.c',
  'jvm/recording/start.c',
  'node/recording/endings.c',
  'node/recording/probes.c',
  'node/recording/scripts.c',
  'node/recording/start.c',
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

source_map_sources = files('sources/mappings.c', 'sources/source_maps.c')
source_map_dependencies = [dependency('jansson'), dependency('libcrypto')]

recorder_sources = source_map_sources + files(
  'descriptors.c',
  'jvm/resolve.c',
  'jvm/runtime.c',
  'launcher/attempts.c',
  'launcher/cache.c',
  'launcher/command.c',
  'launcher/crash.c',
  'launcher/delivery.c',
  'launcher/descendants.c',
  'launcher/disk.c',
  'launcher/drain.c',
  'launcher/elf_file.c',
  'launcher/embedded.c',
  'launcher/endings.c',
  'launcher/group_signals.c',
  'launcher/handshake.c',
  'launcher/staging.c',
  'launcher/instructions.c',
  'launcher/large_fields.c',
  'launcher/launch.c',
  'launcher/shared_objects.c',
  'launcher/marks.c',
  'launcher/native_stacks.c',
  'launcher/processes.c',
  'launcher/prologue.c',
  'launcher/record.c',
  'launcher/relay.c',
  'launcher/size_limit.c',
  'node/resolve.c',
  'node/runtime.c',
  'preload.c',
  'runtimes.c',
  'sources/capture.c',
  'sources/locator.c',
)
recorder_dependencies = source_map_dependencies + [dependency('libelf'), cc.find_library('Zydis')]
