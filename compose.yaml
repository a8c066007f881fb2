# One node on SQLite: `docker compose up -d`, then `docker compose exec duewheel duewheel status`.
services:
  duewheel:
    build: .
    restart: unless-stopped
    ports:
      - 127.0.0.1:8421:8421
    volumes:
      - data:/data
      # Jobs, pools, alerts and calendars, in one file: see docs/sets.md.
      # - ./jobs.yaml:/jobs.yaml:ro
    environment:
      # The zone of cron jobs that name none.
      DUEWHEEL_TIMEZONE: ${TZ:-UTC}
      # DUEWHEEL_JOBS: /jobs.yaml
      # Commands run inside this container, which has sh and curl.
      # DUEWHEEL_ALLOW_COMMANDS: "true"

  # Or run them in a container of their own, which cannot read /data. For the token, run
  # `docker compose exec duewheel duewheel add-agent tools`.
  # agent:
  #   build: .
  #   restart: unless-stopped
  #   command: agent --url http://duewheel:8421 --pool tools --name tools
  #   healthcheck:
  #     disable: true
  #   volumes:
  #     - agent:/data
  #   environment:
  #     DUEWHEEL_TOKEN: ${AGENT_TOKEN}

volumes:
  data:
  # agent:
