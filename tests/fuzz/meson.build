# libFuzzer comes with clang, so `./dev fuzz` builds these in a folder of their own. Elsewhere they
# are only compiled.
elf_sources = files(
  '../../recorder/launcher/elf_file.c',
  '../../recorder/launcher/prologue.c',
  '../../recorder/node/resolve.c',
)
fuzzers = {
  'elf_file': {'sources': elf_sources + base_sources},
  'framing': {'sources': framing_source + base_sources},
  'http': {'sources': http_reading_sources + unpacking_source + base_sources},
  'recording': {'sources': store_sources, 'link_args': ['-Wl,--wrap=row_checksum']},
  'reports': {'sources': response_sources + base_sources},
  'source_map': {'sources': source_map_sources + base_sources},
}
fuzzing = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
fuzz_dependencies = recorder_dependencies + replayer_dependencies + store_dependencies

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
