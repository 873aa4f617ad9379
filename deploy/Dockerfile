# allot, and the NATS server that it is tested with. RUN_IMAGE may be any Debian 13, such as one with what your jobs need.
ARG BUILD_IMAGE=golang:1.26-trixie
ARG RUN_IMAGE=debian:13-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build nats-server

FROM ${RUN_IMAGE}
# A new volume takes its owner from the folder that it is mounted on.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates libhighs1 tzdata && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 10001 allot && useradd --uid 10001 --gid allot --create-home allot \
 && install -d -o allot -g allot /data /checkpoints
COPY --from=build /src/bin/allot /src/bin/nats-server /usr/local/bin/
USER 10001:10001
WORKDIR /data
ENV ALLOT_DATA=/data
ENTRYPOINT ["allot"]
