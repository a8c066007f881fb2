# One node on SQLite: `docker compose up -d`, then `docker compose exec duewheel cat /data/token`.
services:
  duewheel:
    build: .
    restart: unless-stopped
    ports:
      - 127.0.0.1:8421:8421
    volumes:
      - data:/data
    environment:
      DUEWHEEL_TIMEZONE: ${TZ:-UTC}

volumes:
  data:
