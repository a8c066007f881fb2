"""Seeded requests, drawn from the OpenAPI document's schemas and then sometimes spoiled."""

import json
import random
import re
from urllib.parse import quote, urlencode

NAMES = ["a", "b", "c", "x"]
DURATIONS = ["0s", "1ms", "10ms", "90s", "1.5h", "PT1H", "14d", "30d", "51000w"]
TIMES = ["2027-01-01T00:00:00Z", "2026-12-31 23:00+01:00", "2027-03-28T02:30", "1970-01-01T00:00Z",
         "2999-12-31T23:59:59.999Z", "2027-02-30T00:00:00Z", 1798761600, 0]
CRONS = ["* * * * *", "0 9 * * mon-fri", "@daily", "0 0 30 2 *", "0 0 12 L * ?", "*/0 * * * *"]
# None is a sound duration, so that none makes a request wait.
HOSTILE_TEXTS = [
    "", " ", "\0", "a\r\nb: c", "é\u202e😀", "%s%n%x", "' OR 1=1 --", "../../x", "a,b", "a/b", "-1s",
    "1e999s", "9" * 40, "9" * 30 + "d", "NaN", "{}", "=", "alert~a", "a" * 200, "a" * 201,
    "é" * 3000]
HOSTILE_VALUES = HOSTILE_TEXTS + [
    None, True, 0, -1, 0.5, 2**31, 2**63 - 1, -2**63, 2**64, 1e308, "\ud800", [], {}, [None], [[]],
    {"": ""}, {"secret": "a"}, json.loads("[" * 70 + "]" * 70)]
HEADERS = {"If-Match": ['"1"', "*", 'W/"2"', "", '"-1"', "9" * 30], "If-None-Match": ["*", '"1"'],
           "Idempotency-Key": ["k", "l", " ", "k" * 300, "\xff"], "Content-Type": ["text/plain"]}
CRONTABS = ["@daily true\n", "A=b\r\n* * * * * root x%y\r\n", "\n\n", "* * *\n", "\0\n"]
# Past 30 KiB with its headers, a request is refused before it reaches a route.
TARGET_BYTES_MAX = 29 * 1024


class Generator:
    def __init__(self, seed, description, url):
        self.random = random.Random(seed)
        self.description = description
        self.runs, self.leases, self.cursors = ["x"], ["x"], ["x"]
        self.by_name = {
            "wait": ["0s", "1ms"], "url": [url], "http": [url], "origins": [url], "cron": CRONS,
            "except": CRONS + ["2027-01-02"], "timezone": ["UTC", "Europe/Berlin", "Mars/Olympus"],
            "pool": NAMES + ["tasks"], "pools": NAMES + ["tasks"], "rate": ["100/s", "1/h", "0/s"],
            "label": ["team=a", "a=b"], "cursor": self.cursors, "method": ["POST", "DELETE"],
            "at": TIMES, "since": TIMES, "until": TIMES,
            # Clean-up must not change the store between two looks at it.
            "keep": DURATIONS[-2:],
        }
        self.by_schema = {"Duration": DURATIONS, "TimeInput": TIMES, "Name": NAMES}

    def learn(self, reply):
        """Later requests name the runs, leases and pages that this reply shows."""
        text = reply.body.decode(errors="replace")
        for pattern, known in ((r'"id":"([^"]+)","job"', self.runs),
                               (r'"lease":"([^"]+)"', self.leases),
                               (r'"next":"([^"]+)"', self.cursors)):
            known[:] = (known + re.findall(pattern, text)[:3])[-4:]

    def request(self, route):
        """The method, the target, the body and the headers."""
        operation = self.description.document["paths"][route.pattern][route.method.lower()]
        query = self._query(route, operation)
        body = self._body(route, operation)
        if "crontab" in str(dict(query).get("format")):
            body = self.random.choice(CRONTABS).encode()
        headers = {name: self.random.choice(values)
                   for name, values in HEADERS.items() if self._chance(0.05)}
        path = self._path(route)
        while len(path + urlencode(query)) > TARGET_BYTES_MAX:
            query.pop()
        return route.method, f"{path}?{urlencode(query)}", body, headers

    def _chance(self, odds):
        return self.random.random() < odds

    def _pick(self, sound, hostile=HOSTILE_TEXTS):
        return self.random.choice(hostile if self._chance(0.06) else sound)

    def _path(self, route):
        known = {"runs": self.runs, "leases": self.leases, "pools": NAMES + ["tasks"] * 3}
        return route.path(**{kind: quote(self._pick(known.get(kind, NAMES)), safe="")
                             for kind in re.findall(r"(\w+)/{", route.pattern)})

    def _query(self, route, operation):
        query = list(route.sample.query.items()) if self._chance(0.8) else []
        for param in operation["parameters"]:
            while param["in"] == "query" and self._chance(0.15):
                value = self._value(param["schema"], param["name"])
                value = ",".join(value) if isinstance(value, list) else value
                query.append((param["name"], self._pick([str(value)])))
        return query + [(self.random.choice(HOSTILE_TEXTS), "1")] * self._chance(0.02)

    def _body(self, route, operation):
        content = operation.get("requestBody", {}).get("content", {})
        if "application/json" not in content:
            return self._pick([None], [b"{}", b"[]", b'{"a":1}', b"\xff"])
        body = self._value(content["application/json"]["schema"], "")
        if self._chance(0.7):
            body = self._blend(route.sample.body, body)
        if route.pattern.endswith("/lease"):
            body["wait"] = "0s"
        text = json.dumps(self._spoil(body) if self._chance(0.3) else body).encode()
        cut = self.random.randrange(len(text))
        return self._pick([text], [text[:cut], text[:cut] + b"\xc3" + text[cut:], text + text,
                                   b"\xef\xbb\xbf" + text + b"\r\n"])

    def _blend(self, sound, drawn):
        """Most of what is drawn whole is refused, so a few of its fields join a sound body."""
        if isinstance(sound, list) and isinstance(drawn, list):
            return [self._blend(*pair) for pair in zip(sound, drawn + [None] * len(sound))]
        if not isinstance(sound, dict) or not isinstance(drawn, dict):
            return sound
        return sound | {name: self._blend(sound[name], value) if name in {"jobs"} & sound.keys()
                        else value for name, value in drawn.items() if self._chance(0.5)}

    def _spoil(self, value):
        """With a hostile value at one place."""
        if isinstance(value, (dict, list)) and value and self._chance(0.85):
            value = value.copy()
            place = self.random.choice(list(value) if isinstance(value, dict)
                                       else range(len(value)))
            if place != "wait":
                value[place] = self._spoil(value[place])
            return value
        return self.random.choice(HOSTILE_VALUES)

    def _value(self, schema, name):
        referred = schema.get("$ref", "").rpartition("/")[2]
        if referred in self.by_schema:
            return self.random.choice(self.by_name.get(name) or self.by_schema[referred])
        schema = self.description.merged(schema)
        if "anyOf" in schema:
            return self._value(self.random.choice(schema["anyOf"]), name)
        if "enum" in schema:
            return self.random.choice(schema["enum"])
        kind = schema.get("type", "string")
        kind = self.random.choice(kind) if isinstance(kind, list) else kind
        if kind == "object":
            return self._object(schema)
        if kind == "array":
            return [self._value(schema.get("items", {}), name)
                    for _ in range(self.random.randint(1, 3))]
        if kind in ("integer", "number"):
            return self.random.choice([schema.get("minimum", 0), 1, 3, schema.get("maximum", 200)])
        return self.random.choice({"boolean": [True, False], "null": [None]}.get(kind)
                                  or self.by_name.get(name, NAMES))

    def _object(self, schema):
        properties = schema.get("properties", {})
        if isinstance(schema.get("additionalProperties"), dict):
            properties = dict.fromkeys(NAMES, schema["additionalProperties"])
        return {name: self._value(inner, name) for name, inner in properties.items()
                if name in schema.get("required", []) or self._chance(2.5 / len(properties))}
