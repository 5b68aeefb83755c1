# From the repository's root:  docker build -f docker/Dockerfile -t trialfarm:0.2.0 .
# One image serves the API, the controller, the nodes, and the small Postgres, MinIO and Temporal of the chart.

FROM docker.io/library/node:20-bookworm-slim AS package
COPY . /source
WORKDIR /source
# The package's files, with the lock file's dependencies. Installing the tarball would take the newest ones.
RUN npm pack --pack-destination /tmp \
 && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
 && mkdir -p /opt/trialfarm/bin \
 && tar -xzf /tmp/trialfarm-*.tgz -C /opt/trialfarm --strip-components=1 --no-same-owner \
 && mv node_modules /opt/trialfarm \
 && ln -s ../dist/services/cli/src/main.js /opt/trialfarm/bin/trialfarm

FROM docker.io/mambaorg/micromamba:2.3.2 AS programs
USER root
RUN micromamba create --yes --prefix /opt/programs --override-channels -c conda-forge \
      temporalio-cli=1.7.0 postgresql=18.6 minio-server=2025.01.20.14.49.07 bubblewrap=0.11.1 ripgrep=15.2.0

FROM docker.io/library/node:20-bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git procps python3 tini \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o node -g node /var/lib/trialfarm /var/cache/trialfarm
COPY --from=programs /opt/programs /opt/programs
# Within /opt/programs it would trust only that folder's authorities, and none that is added to the system's.
COPY --from=programs /bin/micromamba /usr/local/bin/micromamba
COPY --from=package /opt/trialfarm /opt/trialfarm
ENV PATH=$PATH:/opt/trialfarm/bin:/opt/programs/bin \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    TRIALFARM_HOME=/var/lib/trialfarm \
    TRIALFARM_CACHE=/var/cache/trialfarm
USER 1000:1000
# A node leaves orphans to be reaped.
ENTRYPOINT ["tini", "--", "trialfarm"]
