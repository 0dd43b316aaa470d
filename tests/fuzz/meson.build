# libFuzzer comes with clang, so `./dev fuzz` builds these in a folder of their own. Elsewhere they
# are only compiled.
memory_source = files('../../store/memory.c')
elf_sources = files(
  '../../recorder/elf_file.c',
  '../../recorder/node/resolve.c',
  '../../recorder/prologue.c',
  '../../store/error.c',
)
fuzzers = {
  'elf_file': {'sources': elf_sources + memory_source},
  'framing': {'sources': framing_source + memory_source},
  'recording': {'sources': store_sources, 'link_args': ['-Wl,--wrap=row_checksum']},
  'reports': {'sources': files('../../replayer/reports.c') + memory_source},
  'source_map': {'sources': source_map_sources + memory_source},
}
fuzzing = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
fuzz_dependencies = recorder_dependencies + store_dependencies

foreach name, row : fuzzers
  if cc.get_id() == 'clang'
    executable(
      name,
      [name + '.c', row['sources']],
      c_args: fuzzing,
      link_args: fuzzing + row.get('link_args', []),
      dependencies: fuzz_dependencies,
      include_directories: root,
    )
  else
    static_library(name, name + '.c', dependencies: fuzz_dependencies, include_directories: root)
  endif
endforeach
