library_sources = files(
  'access.c',
  'api.c',
  'children.c',
  'curl.c',
  'examine.c',
  'index.c',
  'labels.c',
  'library.c',
  'push.c',
  'replays.c',
  'routes.c',
  'searches.c',
  'sign_in.c',
  'storage.c',
  'tunnel.c',
  'uploads.c',
)
# libwebsockets loads OpenSSL anyway. libcurl is not linked: see curl.h.
library_dependencies = [
  dependency('openssl'),
  dependency('libcurl').partial_dependency(compile_args: true),
]
