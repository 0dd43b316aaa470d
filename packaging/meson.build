custom_target(
  output: 'reprise.1',
  command: [
    find_program('help2man'),
    '--no-info',
    '--source=reprise ' + meson.project_version(),
    '--version-string=' + meson.project_version(),
    ['--include', files('reprise.h2m')],
    ['--help-option', reprise], # This runs `all-help.sh REPRISE`.
    files('all-help.sh'),
  ],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

documents = get_option('datadir') / 'doc/reprise'
install_data('../LICENSE', install_dir: documents)
if has_own_llhttp
  install_data('/usr/share/doc/node-llhttp/copyright', rename: 'LICENSE.llhttp', install_dir: documents)
endif
install_subdir('../docs', install_dir: documents, strip_directory: true)
custom_target(
  output: 'LICENSE.devtools',
  command: [files('devtools-licence.sh')],
  depend_files: files('../server/page/package-lock.json'),
  capture: true,
  install: true,
  install_dir: documents,
)
