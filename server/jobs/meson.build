job_sources = files('call_lines.c', 'exchanges.c', 'jobs.c', 'queue.c', 'why.c')
