FROM debian:bookworm-slim AS build
WORKDIR /src
COPY scripts/common.sh scripts/
RUN bash -c 'source scripts/common.sh && install_build_packages'
COPY . .
RUN bash -c 'source scripts/common.sh && build_release' && strip build/release/duewheel

FROM debian:bookworm-slim
RUN apt-get -qq update \
    && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
        ca-certificates curl tini tzdata \
        libcurl4 libglib2.0-0 libjansson4 libjemalloc2 libmicrohttpd12 libpq5 libsodium23 \
        libsqlite3-0 libyaml-0-2 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home duewheel \
    && install -d -o duewheel -g duewheel -m 0700 /data
COPY --from=build /src/build/release/duewheel /usr/local/bin/
COPY LICENSE /usr/share/doc/duewheel/

# A number, so that an orchestrator can tell that it is not root.
USER 10001:10001
ENV DUEWHEEL_LISTEN=0.0.0.0:8421 DUEWHEEL_DATA=/data
VOLUME /data
EXPOSE 8421
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["duewheel", "health"]
# tini reaps what commands leave running in the background.
ENTRYPOINT ["tini", "--", "duewheel"]
CMD ["serve"]
