# A node with llama.cpp for an NVIDIA GPU built in, for a cluster that cannot reach conda-forge:
#   docker build -f docker/llama.Dockerfile -t trialfarm-llama:0.2.0 .

ARG TRIALFARM=trialfarm:0.2.0
FROM $TRIALFARM
ARG LLAMA_BUILD=9222
USER root
RUN CONDA_OVERRIDE_CUDA=12.9 micromamba create --yes --root-prefix /tmp/mamba --prefix /opt/llama \
      --override-channels -c conda-forge "llama.cpp=$LLAMA_BUILD=cuda12*" \
 && rm -rf /tmp/mamba
ENV PATH=$PATH:/opt/llama/bin
USER 1000:1000
