ARG BUILD_IMAGE=golang:1.26-trixie
ARG RUN_IMAGE=debian:13-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

FROM ${RUN_IMAGE}
RUN apt-get update && apt-get install -y --no-install-recommends libhighs1 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --uid 10001 allot && install -d -o allot /data /checkpoints
COPY --from=build /src/bin/allot /usr/local/bin/allot
USER allot
WORKDIR /data
ENV ALLOT_DATA=/data
ENTRYPOINT ["allot"]
