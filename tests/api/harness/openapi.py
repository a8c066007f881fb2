"""Checks replies against the server's own OpenAPI document, and more strictly than it reads: a
field that the document does not name is a fault."""

import functools
import json
import re

import fastjsonschema

# Lists are long, and their items alike.
_ITEMS_CHECKED = 20


class Description:
    def __init__(self, document):
        self.document = document
        self.schemas = document["components"]["schemas"]
        self._paths = [(re.compile(re.sub(r"\{\w+\}", "[^/]+", path)), path)
                       for path in document["paths"]]

    def check_reply(self, method, target, reply):
        path = next((path for pattern, path in self._paths
                     if pattern.fullmatch(target.partition("?")[0])), None)
        operation = self.document["paths"].get(path, {}).get(method.lower())
        if not operation:
            return
        response = (self.document["components"]["responses"]["Problem"] if reply.status >= 400
                    else operation["responses"].get(str(reply.status)))
        where = f"{method} {path}: {reply.status} differs from server/openapi/"
        media_type = reply.headers.get_content_type()
        assert response and media_type in response["content"], where
        if media_type.endswith("json"):
            body = reply.json
            if "items" in body:
                body["items"] = body["items"][:_ITEMS_CHECKED]
            self.check(response["content"][media_type]["schema"], body, where)

    def check(self, schema, value, where):
        try:
            self._validator(json.dumps(schema))(value)
        except fastjsonschema.JsonSchemaValueException as fault:
            raise AssertionError(f"{where}: {fault.message}: {fault.value!r:.500}") from None

    @functools.cache
    def _validator(self, schema_text):
        return fastjsonschema.compile(self._closed(json.loads(schema_text)))

    def merged(self, schema):
        """With `$ref` and `allOf` written out, since a closed object cannot be extended."""
        parts = list(schema.get("allOf", []))
        if "$ref" in schema:
            parts.append(self.schemas[schema["$ref"].rpartition("/")[2]])
        merged = {}
        own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
        for part in [*map(self.merged, parts), own]:
            merged |= part | {
                "properties": merged.get("properties", {}) | part.get("properties", {}),
                "required": merged.get("required", []) + part.get("required", [])}
        return {key: value for key, value in merged.items() if value not in ({}, [])}

    def _closed(self, schema):
        schema = self.merged(schema)
        for key in "items", "additionalProperties":
            if isinstance(schema.get(key), dict):
                schema[key] = self._closed(schema[key])
        if "anyOf" in schema:
            schema["anyOf"] = [self._closed(choice) for choice in schema["anyOf"]]
        if "properties" in schema:
            schema["properties"] = {name: self._closed(inner)
                                    for name, inner in schema["properties"].items()}
            schema["additionalProperties"] = False
        return schema
