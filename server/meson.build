subdir('web')

server_sources = web_sources
server_dependencies = web_dependencies
