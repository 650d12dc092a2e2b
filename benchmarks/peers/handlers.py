"""The official SDK behind a bare Litestar handler, and an empty handler as the limit."""

import json

import portable_ai_memory as sdk
from litestar import Litestar, post


@post("/sdk", status_code=200)
async def with_sdk(body: bytes) -> dict[str, bool]:
    return {"valid": sdk.validate(sdk.load_dict(json.loads(body))).is_valid}


@post("/empty", status_code=200)
async def empty(body: bytes) -> dict[str, bool]:
    return {"valid": bool(body)}


app = Litestar([with_sdk, empty])
