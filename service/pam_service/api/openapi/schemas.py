"""JSON Schemas for the msgspec types, in the form that client generators read best."""

from typing import Any

import msgspec
from msgspec import NODEFAULT, Struct, inspect

from pam_schemas.official import load_schema

Schema = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"
_SHAPE_KEYWORDS = ("type", "enum", "required")


class Schemas:
    """Gives the schema of each type asked for, and collects the components those refer to."""

    def __init__(self) -> None:
        self.components: dict[str, Schema] = {}

    def of_answer(self, annotation: Any) -> Schema:
        (schema,), components = msgspec.json.schema_components(
            [annotation], ref_template=_REFERENCE
        )
        for struct in _structs_in(inspect.type_info(annotation)):
            _require_written_fields(components[struct.cls.__name__], struct)
        self.components |= components
        return schema

    def of_request(self, body: Any) -> Schema:
        (schema,), components = msgspec.json.schema_components([body], ref_template=_REFERENCE)
        self.components |= components
        return schema

    def query_parameters(self, query: type[Struct]) -> list[Schema]:
        parameters = []
        for field in msgspec.structs.fields(query):
            schema = _without_null(self.of_request(field.type))
            # Not marked as required, since it may stand in the form's options instead.
            description = "Required. " * field.required + schema.pop("description")
            parameter = {"name": field.name, "in": "query", "description": description}
            if schema.get("type") == "array":
                parameter |= {"style": "form", "explode": False}
            elif not field.required and field.default is not None:
                schema["default"] = field.default
            parameters.append(parameter | {"schema": schema})
        return parameters


def pam_components() -> dict[str, Schema]:
    """The fields and types of PAM's objects, for the routes that answer with them."""
    store, conversation = load_schema("memory-store"), load_schema("conversation")
    definitions = store["$defs"] | conversation["$defs"] | {"Conversation": conversation}
    components: dict[str, Schema] = {}

    def reference(name: str) -> Schema:
        if f"Pam{name}" not in components:
            meaning = {"description": f"`{name}` of PAM's official schemas, at /v1/schemas."}
            components[f"Pam{name}"] = meaning | shape(definitions[name])
        return {"$ref": f"#/components/schemas/Pam{name}"}

    def shape(schema: Schema) -> Schema:
        """Leave out patterns and conditions, which a client's types cannot express."""
        if "$ref" in schema:
            return reference(schema["$ref"].rpartition("/")[2])
        kept = {keyword: schema[keyword] for keyword in _SHAPE_KEYWORDS if keyword in schema}
        if "items" in schema:
            kept["items"] = shape(schema["items"])
        if "properties" in schema:
            kept["properties"] = {key: shape(value) for key, value in schema["properties"].items()}
        if schema.get("additionalProperties") is True:
            kept["additionalProperties"] = True
        return kept

    for name in ("MemoryObject", "ConversationIndexEntry", "Conversation"):
        reference(name)
    return components


def _require_written_fields(schema: Schema, struct: inspect.StructType) -> None:
    """To msgspec a field with a default is optional. In an answer it is always there."""
    omits_defaults = struct.cls.__struct_config__.omit_defaults
    schema["required"] = []
    for field in struct.fields:
        properties, name = schema["properties"], field.encode_name
        properties[name].pop("default", None)
        has_default = (field.default, field.default_factory) != (NODEFAULT, NODEFAULT)
        # One that is neither required nor has a default is left out while it is UNSET.
        if field.required or (has_default and not omits_defaults):
            schema["required"].append(name)
        elif field.default is None:
            properties[name] = _without_null(properties[name])
        _type_enum(properties[name])


def _without_null(schema: Schema) -> Schema:
    """Drop null from the schema of a value that is left out instead."""
    if choices := schema.pop("anyOf", None):
        (only,) = (choice for choice in choices if choice != {"type": "null"})
        schema = only | schema
    _type_enum(schema)
    return schema


def _type_enum(schema: Schema) -> None:
    """Generators make an enum without a `type` into an untyped value."""
    if "enum" in schema and all(isinstance(value, str) for value in schema["enum"]):
        schema["type"] = "string"
    if "items" in schema:
        _type_enum(schema["items"])


def _structs_in(kind: inspect.Type) -> list[inspect.StructType]:
    match kind:
        case inspect.StructType(fields=fields):
            return [kind, *(struct for field in fields for struct in _structs_in(field.type))]
        case inspect.UnionType(types=choices):
            return [struct for choice in choices for struct in _structs_in(choice)]
        case (
            inspect.Metadata(type=inner)
            | inspect.CollectionType(item_type=inner)
            | inspect.DictType(value_type=inner)
        ):
            return _structs_in(inner)
    return []
