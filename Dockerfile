FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /towel ./cmd/towel

# Tools are commands, so the image has a shell, and apt to add what they need.
FROM debian:13-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data towel \
    && install -d -o towel -g towel -m 700 /data
COPY --from=build /towel /usr/local/bin/towel
USER 10001:10001
ENV TOWEL_HOME=/data TOWEL_LISTEN=0.0.0.0:4242
WORKDIR /data
VOLUME /data
EXPOSE 4242
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD curl -sS --fail-with-body --noproxy '*' "http://127.0.0.1:${TOWEL_LISTEN##*:}/readyz" || exit 1
# tini reaps the processes that tools leave behind.
ENTRYPOINT ["tini", "--", "towel"]
CMD ["serve"]
