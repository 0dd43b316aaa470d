project(
  'reprise',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized'],
)

if host_machine.system() != 'linux' or host_machine.cpu_family() != 'x86_64'
  error('reprise runs on x86-64 Linux only')
endif

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DREPRISE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wno-missing-field-initializers',
  language: 'c',
)
root = include_directories('.')

subdir('base')
subdir('store')
subdir('recorder')
subdir('replayer')
subdir('server')
subdir('cli')

program_sources = cli_sources + server_sources + replayer_sources + recorder_sources + [
  recording_agent_file,
  replay_agent_file,
  jvm_replay_agent_file,
  stub_file,
]
program_dependencies = [recorder_dependencies, replayer_dependencies, server_dependencies]
reprise = executable(
  'reprise',
  program_sources,
  dependencies: [store_dep, program_dependencies],
  install: true,
)

subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
