# docker build --build-arg VERSION=0.1.0 --build-arg SOURCE_REVISION="$(git rev-parse HEAD)" -t menba:0.1.0 .
#
# SOURCE_URL is the repository of that revision. IMAGE_REF is the tag that the image will be pushed
# as; its digest does not exist until then, so a caller passes that at run time.

FROM rust:1.95-bookworm AS build
ARG SOURCE_REVISION=""
ARG SOURCE_URL=""
ARG IMAGE_REF=""
WORKDIR /src
COPY . .
RUN MENBA_SOURCE_REVISION="$SOURCE_REVISION" MENBA_SOURCE_URL="$SOURCE_URL" MENBA_IMAGE_REF="$IMAGE_REF" \
    cargo build --release --locked --package menba

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git libpq5 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/release/menba /usr/local/bin/menba
ARG VERSION=""
ARG SOURCE_REVISION=""
ARG SOURCE_URL=""
LABEL org.opencontainers.image.title="menba" \
      org.opencontainers.image.licenses="MIT OR Apache-2.0" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$SOURCE_REVISION" \
      org.opencontainers.image.source="$SOURCE_URL"
WORKDIR /project
# No entry point, so that a CI job can start a shell in it.
CMD ["menba", "--help"]
