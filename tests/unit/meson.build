# A row NAME builds NAME_test.c with the sanitized store. It may add `sources`, `dependencies` and
# `link_args`. List the code under test in `sources`, so that it is sanitized too.
store_support = files('store_sample.c', 'store_support.c')
unit_tests = {
  'class_file': {
    'sources': files(
      '../../recorder/jvm/agent/bytecodes.c',
      '../../recorder/jvm/agent/class_file.c',
      '../../recorder/jvm/agent/detours.c',
      '../../recorder/jvm/agent/insertions.c',
      '../../recorder/jvm/agent/tick_sites.c',
    ),
    'dependencies': [jdk_headers],
  },
  'event': {'sources': store_support},
  'flow': {
    'sources': files(
      '../../replayer/flow/flow.c',
      '../../server/why/branches.c',
      '../../server/why/endings.c',
      '../../server/why/graph.c',
      '../../server/why/links.c',
      '../../server/why/members.c',
      '../../server/why/previews.c',
      '../../server/why/slice.c',
      '../../server/why/subject.c',
      '../../server/why/surroundings.c',
      '../../server/why/verdict.c',
    ),
    'dependencies': [dependency('jansson')],
  },
  'framing': {'sources': framing_source},
  'java_builds': {
    'sources': store_support + source_map_sources + files(
      '../../recorder/jvm/java_command.c',
      '../../recorder/jvm/maven.c',
      '../../recorder/sources/capture.c',
      '../../recorder/sources/class_sources.c',
      '../../recorder/sources/packages.c',
      '../../recorder/sources/source_tree.c',
    ),
    'dependencies': source_map_dependencies,
  },
  'java_expressions': {
    'sources': files(
      '../../recorder/jvm/agent/names.c',
      '../../recorder/jvm/agent/previews.c',
      '../../replayer/jvm/agent/evaluator/conversions.c',
      '../../replayer/jvm/agent/evaluator/expressions.c',
      '../../replayer/jvm/agent/evaluator/literals.c',
      '../../replayer/jvm/agent/evaluator/operators.c',
      '../../replayer/jvm/agent/evaluator/primaries.c',
      '../../replayer/jvm/agent/evaluator/signatures.c',
      '../../replayer/jvm/agent/evaluator/strings.c',
      '../../replayer/jvm/agent/evaluator/syntax.c',
      'fake_jvm.c',
    ),
    'dependencies': [jdk_headers],
  },
  'json_text': {},
  'names': {
    'sources': names_sources + source_map_sources + files('../../replayer/target/values.c'),
    'dependencies': source_map_dependencies,
  },
  'packing': {'sources': packing_sources, 'dependencies': packing_dependencies},
  'secrets': {
    'sources': secret_finding_sources,
    'dependencies': [dependency('jansson'), dependency('libcrypto'), dependency('libpcre2-8')],
  },
  'peers': {'sources': files('../../server/http/peers.c')},
  'source_map': {
    'sources': source_map_sources,
    'dependencies': source_map_dependencies,
  },
  'store_damage': {'sources': store_support},
  'store_faults': {
    'sources': store_support,
    'link_args': [
      '-Wl,--wrap=pread64,--wrap=pwrite64,--wrap=ftruncate64',
      '-Wl,--wrap=calloc,--wrap=reallocarray,--wrap=strdup,--wrap=vasprintf',
    ],
  },
  'store_files': {'sources': store_support},
  'store_round_trip': {'sources': store_support},
  'test_log': {'sources': files('../../replayer/run/tests.c'), 'dependencies': [dependency('jansson')]},
  'v8_text': {'sources': files('../../replayer/node/target/v8_text.c')},
  'timeline': {
    'sources': timeline_sources + files('../../replayer/process/requests.c', 'fake_runtime.c'),
    'dependencies': [cc.find_library('m')],
    'link_args': ['-Wl,--wrap=clock_gettime'],
  },
}

# By default ASan holds back 256 MB of freed memory, and touching it all takes most of the time.
sanitizer_settings = {'ASAN_OPTIONS': 'quarantine_size_mb=16'}
unit_dependencies = store_dependencies + dependency('cmocka')

foreach name, row : unit_tests
  program = executable(
    name + '_test',
    [name + '_test.c', row.get('sources', [])],
    c_args: sanitizers + [
      '-Wno-unused-parameter',
      '-DSOURCE_DIRECTORY="@0@"'.format(meson.current_source_dir()),
    ],
    dependencies: unit_dependencies + row.get('dependencies', []),
    include_directories: root,
    link_args: sanitizers + row.get('link_args', []),
    link_with: sanitized_store,
    override_options: quick_to_compile,
  )
  test(name, program, env: sanitizer_settings, timeout: 900)
endforeach
