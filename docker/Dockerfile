# From the repository's root:
#   docker build -f docker/Dockerfile -t flywill:cpu .
#   docker build -f docker/Dockerfile -t flywill:cuda --build-arg TORCH=cu130 .
# torch's CUDA build brings its own libraries, so both start from the same image.
FROM python:3.12-slim
ARG TORCH=cpu

# Software OpenGL for videos, and wget for KubeRay's health checks.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libegl1 libgl1 libgl1-mesa-dri wget \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,target=/source,rw \
    pip install --no-cache-dir "uv==0.*" \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend "$TORCH" /source

RUN useradd --create-home --uid 1000 fly && install -d -o fly /home/fly/flywill
USER 1000
WORKDIR /home/fly
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility RAY_USAGE_STATS_ENABLED=0
CMD ["flywill", "--help"]
