# A node that runs llama.cpp itself, on an NVIDIA GPU of its own pod:
#   docker build -f docker/llama.Dockerfile -t trialfarm-llama:0.1.0 .
# This build is too old for a variant's thinkingBudget.

ARG TRIALFARM=trialfarm:0.1.0
FROM $TRIALFARM
USER root
RUN CONDA_OVERRIDE_CUDA=12.9 micromamba create --yes --root-prefix /tmp/mamba --prefix /opt/llama \
      --override-channels -c conda-forge 'llama.cpp=7880=cuda129*' \
 && rm -rf /tmp/mamba
ENV PATH=$PATH:/opt/llama/bin \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000:1000
