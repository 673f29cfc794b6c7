# From the repository's root: docker build -f docker/Dockerfile -t flywill .
FROM python:3.12-slim

# Software OpenGL, for `flywill watch`.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libegl1 libgl1 libgl1-mesa-dri \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir /source

RUN useradd --create-home fly
USER fly
WORKDIR /home/fly
ENTRYPOINT ["flywill"]
