# Build it from the repository's root: docker build -f docker/Dockerfile .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN --mount=type=cache,target=/root/.cache/go-build make build

# Agents run in this container, beside their daemon. Add your projects' tools in an image that starts FROM this one.
FROM node:22-bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git openssh-client tmux \
    && rm -rf /var/lib/apt/lists/*
COPY tools/harness/package.json /opt/harness/
RUN npm install --prefix /opt/harness --no-audit --no-fund && npm cache clean --force

# The folders are made here so that their volumes start out as the user's.
RUN userdel --remove node \
    && useradd --uid 1000 --create-home --shell /bin/bash usher \
    && install -d -o usher -g usher /projects /home/usher/.config /home/usher/.config/usher
COPY --from=build /src/bin/ /usr/local/bin/
COPY --chmod=755 docker/usher-node docker/usher-ready /usr/local/bin/

USER 1000:1000
ENV HOME=/home/usher LANG=C.UTF-8 DISABLE_AUTOUPDATER=1 PATH=/opt/harness/node_modules/.bin:$PATH
WORKDIR /projects
HEALTHCHECK --interval=10s --start-period=1m CMD ["usher-ready"]
CMD ["usher-node"]
