# PyPI's torch brings its own CUDA libraries, so one image serves a CPU and, with --gpus, a GPU.
FROM python:3.11-slim

# Triton compiles its launchers with a C compiler.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /src/
COPY conf /src/conf
COPY viewaug /src/viewaug
RUN pip install --no-cache-dir "/src[export,cluster]"

RUN useradd --create-home --uid 1000 viewaug \
    && install --directory --owner viewaug /runs /cache
USER viewaug
ENV VIEWAUG_DATA=/data VIEWAUG_CACHE=/cache XDG_CACHE_HOME=/cache NUMBA_CACHE_DIR=/cache/numba
WORKDIR /runs

ENTRYPOINT ["viewaug"]
CMD ["--help"]
