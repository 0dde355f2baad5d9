# After `make cluster`:
#   docker build -f deploy/Dockerfile --build-arg PYTHON=$(cat dist/cluster/python-version) -t counterplay dist/cluster
ARG PYTHON=3.12
FROM python:${PYTHON}-slim

# KubeRay's health probes call wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*
COPY . /bundle
RUN pip install --no-cache-dir -c /bundle/versions.txt "$(ls /bundle/counterplay-*.whl)[cluster]"

RUN useradd --create-home --uid 1000 counterplay
USER 1000
WORKDIR /home/counterplay
# Without this file Ray's head asks cloud metadata addresses where it is.
RUN echo '{}' > ray_bootstrap_config.yaml
ENV RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:0 RAY_worker_niceness=0
CMD ["counterplay", "--help"]
