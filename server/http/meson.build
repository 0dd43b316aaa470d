web_sources = files(
  'clients.c',
  'discovery.c',
  'exchange.c',
  'framing.c',
  'guards.c',
  'http.c',
  'inbox.c',
  'listener.c',
  'peers.c',
  'socket.c',
)
web_dependencies = [dependency('libwebsockets'), dependency('jansson'), dependency('threads')]
