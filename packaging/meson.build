custom_target(
  output: 'reprise.1',
  command: [files('man-page.sh'), reprise],
  depend_files: files('help-to-man.awk'),
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

documents = get_option('datadir') / 'doc/reprise'
install_data('../LICENSE', install_dir: documents)
install_subdir('../docs', install_dir: documents, strip_directory: true)
custom_target(
  output: 'LICENSE.devtools',
  command: [files('devtools-licence.sh')],
  depend_files: files('../server/page/package-lock.json'),
  capture: true,
  install: true,
  install_dir: documents,
)
