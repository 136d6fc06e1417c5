# `make image` builds the same thing with no container engine.
FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/nodejoin/nodejoin/internal/cli.version=$VERSION" -o /nodejoin .

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.title=nodejoin \
      org.opencontainers.image.licenses=Apache-2.0 \
      org.opencontainers.image.version=$VERSION
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /nodejoin /src/LICENSE /
USER 65532:65532
ENTRYPOINT ["/nodejoin"]
