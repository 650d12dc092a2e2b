"""Generates `pam_schemas.keywords`, from which type checkers learn the Python API's options."""

from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from msgspec import Struct, structs

from pam_core.dispatch.table import OPERATIONS
from pam_schemas import documents, options

_HEAD = '''"""The options of `pam_core.api`. `./run references` writes this from `options.py`."""

from collections.abc import Sequence
from typing import {names}

from pam_schemas import documents, options
'''


def keywords_module() -> str:
    classes: dict[type[Struct], str] = {}
    for operation in OPERATIONS.values():
        for kind in reversed((operation.offline_options or operation.options).__mro__):
            if _has_options(kind):
                classes.setdefault(kind, _typed_dict(kind))
    text = "".join(f"\n\n{each}" for each in classes.values())
    used = [name for name in ("Any", "Literal", "Required", "TypedDict") if name in text]
    return _HEAD.format(names=", ".join(used)) + text


def _has_options(kind: type) -> bool:
    return issubclass(kind, Struct) and bool(kind.__struct_fields__)


def _typed_dict(kind: type[Struct]) -> str:
    bases = [base for base in kind.__bases__ if _has_options(base)]
    lines = [
        f"{field.name}: {'Required[{}]' if field.required else '{}'}".format(_spelt(field.type))
        for field in structs.fields(kind)
        if field.name in vars(kind).get("__annotations__", ())
    ]
    parents = ", ".join(base.__name__.removesuffix("Options") for base in bases) or "TypedDict"
    body = "".join(f"    {line}\n" for line in lines or ["pass"])
    return f"class {kind.__name__.removesuffix('Options')}({parents}, total=False):\n{body}"


def _spelt(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _spelt(arguments[0])
    if origin in (Union, UnionType):
        return " | ".join(map(_spelt, arguments))
    if origin is tuple:
        return f"Sequence[{_spelt(arguments[0])}]"
    if isinstance(hint, type) and issubclass(hint, Struct):
        return "dict[str, Any]"
    if origin is None:
        return "None" if hint is NoneType else str(hint.__name__)
    modules = {"documents": vars(documents), "options": vars(options)}
    aliases = (
        f"{m}.{name}" for m, names in modules.items() for name in names if names[name] == hint
    )
    return next(aliases, repr(hint).removeprefix("typing.").replace("'", '"'))
