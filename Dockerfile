FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags='-s -w' -o /rubric ./cmd/rubric

FROM mambaorg/micromamba:2.9.0 AS micromamba

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home rubric \
    && install -d -o rubric -g rubric /var/lib/rubric /var/cache/rubric
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
COPY --from=build /rubric /usr/local/bin/rubric
USER 10001
ENV RUBRIC_DATA_DIR=/var/lib/rubric \
    RUBRIC_CACHE_DIR=/var/cache/rubric \
    RUBRIC_LISTEN=0.0.0.0:8080 \
    RUBRIC_MONITOR_LISTEN=127.0.0.1:9090 \
    RUBRIC_LOG_FORMAT=json
# The doctor installs Postgres, ONNX Runtime, ReadStat and the embedding model, so that a container needs no network.
RUN RUBRIC_DATA_DIR=/tmp/first-run rubric doctor && rm -rf /tmp/first-run /var/cache/rubric/conda
VOLUME /var/lib/rubric
WORKDIR /var/lib/rubric
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["curl", "-fsS", "http://127.0.0.1:9090/readyz"]
ENTRYPOINT ["tini", "--", "rubric"]
CMD ["serve"]
