# An image that runs a project's tests and leaves a failing run in /out/run.reprise. Put this file,
# record-and-redact.sh and reprise's .deb in the project. Alpine's Node cannot be recorded.
FROM node:22-bookworm-slim

COPY reprise_*_amd64.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/reprise_*_amd64.deb && \
    rm -rf /tmp/reprise_*_amd64.deb /var/lib/apt/lists/* && \
    install -d -o node -g node /app /out
COPY --chmod=755 record-and-redact.sh /usr/local/bin/

USER node
WORKDIR /app
COPY --chown=node package.json package-lock.json ./
RUN npm ci
COPY --chown=node . .

ENTRYPOINT ["record-and-redact.sh", "/out/run.reprise"]
CMD ["--keep", "failed", "--", "npm", "test"]
