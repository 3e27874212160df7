FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION COMMIT
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -tags grpcnotrace -trimpath -o /out/proxyd \
      -ldflags "-s -w -X proxyd/internal/daemon.version=$VERSION -X proxyd/internal/daemon.commit=$COMMIT" ./cmd/proxyd \
 && mkdir /out/state

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/proxyd /usr/local/bin/proxyd
COPY --from=build /src/internal/catalogue/snapshot/NOTICE /usr/share/doc/proxyd/NOTICE
COPY --from=build --chown=nonroot:nonroot /out/state /var/lib/proxyd
# Mount the config's folder at /etc/proxyd. The config says `host: 0.0.0.0` and `state_dir: /var/lib/proxyd`.
ENV SANCTUM_PROXY_CONFIG=/etc/proxyd/config.yaml
VOLUME /var/lib/proxyd
EXPOSE 4040
ENTRYPOINT ["/usr/local/bin/proxyd"]
CMD ["serve"]
