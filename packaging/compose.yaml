# PostgreSQL and two nodes, on ports 8421 and 8422. docs/cluster.md shows how to set the variables.
name: duewheel

x-node: &node
  build: ..
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
  secrets: [secret_key]
  environment:
    DUEWHEEL_STORE: postgresql://duewheel@postgres/duewheel
    PGPASSWORD: ${POSTGRES_PASSWORD:?see docs/cluster.md}
    DUEWHEEL_TOKEN: ${DUEWHEEL_TOKEN:?see docs/cluster.md}
    DUEWHEEL_SECRET_KEY_FILE: /run/secrets/secret_key

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: duewheel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/cluster.md}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which is closed until the image has made the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=duewheel]
      interval: 2s
      retries: 30

  a:
    <<: *node
    command: [serve, --node, a]
    ports: ["127.0.0.1:8421:8421"]

  b:
    <<: *node
    command: [serve, --node, b]
    ports: ["127.0.0.1:8422:8421"]

secrets:
  secret_key:
    environment: DUEWHEEL_SECRET_KEY

volumes:
  postgres:
