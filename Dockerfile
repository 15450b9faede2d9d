FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked && cargo xtask notices > target/NOTICES

# The image is the binary, the C libraries that it links, the roots for the clouds' TLS, and the names of the programs
# that Earmark replaces.
RUN set -eu; \
    install -D target/release/earmark image/usr/local/bin/earmark; \
    install -D -m 644 -t image/usr/share/doc/earmark LICENSE target/NOTICES; \
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt image/etc/ssl/certs/ca-certificates.crt; \
    for library in $(ldd target/release/earmark | grep -o '/[^ ]*'); do install -D "$library" "image$library"; done; \
    for name in manager labeller label-remover; do ln -s /usr/local/bin/earmark "image/$name"; done

FROM scratch
LABEL org.opencontainers.image.title="Earmark" \
      org.opencontainers.image.description="Keeps the right labels on Kubernetes objects, nodes and cloud disks" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /src/image /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["earmark"]
