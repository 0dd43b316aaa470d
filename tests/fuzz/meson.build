# libFuzzer comes with clang, so `./dev fuzz` builds these in a folder of their own. Elsewhere they
# are only compiled.
fuzzers = {'framing': framing_source, 'source_map': source_map_sources + mappings_source}
fuzzing = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']

foreach name, sources : fuzzers
  if cc.get_id() == 'clang'
    executable(
      name,
      [name + '.c', sources, files('../../store/memory.c')],
      c_args: fuzzing,
      link_args: fuzzing,
      dependencies: source_map_dependencies,
      include_directories: root,
    )
  else
    static_library(name, name + '.c', dependencies: source_map_dependencies, include_directories: root)
  endif
endforeach
