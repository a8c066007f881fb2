"""`duewheel agent`, as a real process that reaches its server through a relay."""

from .relay import Relay
from .server import Program
from .timing import eventually


class Agent(Program):
    """The relay, `line`, follows the server to the port that it has after a restart."""

    subcommand = "agent"

    def __init__(self, home, server, pool, env=None, **flags):
        self.line = Relay(server.url + "/", follow=server)
        token = server.api.with_token("agent", pools=[pool]).token
        super().__init__(home, {"DUEWHEEL_TOKEN": token, **(env or {})},
                         {"pool": pool, "url": self.line.url, "name": home.name, **flags})

    def start(self, **flags):
        self.flags.update(flags)
        greetings = self._greetings()
        self.launch()
        eventually(lambda: self._greetings() > greetings)
        return self

    def __exit__(self, *_):
        with self.line:
            self.line.mend()
            super().__exit__()

    def _greetings(self):
        assert not self.process or self.process.poll() is None, f"it exited: {self.stderr}"
        return self.stderr.count("serving the pool")


def agent_states(api, pool):
    return {agent["name"]: agent["state"] for agent in api.pool(pool)["agents"]}
