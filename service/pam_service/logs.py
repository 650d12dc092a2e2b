"""Sets up every process's log. Exception messages may quote users' text and are left out."""

import logging
import sys
import traceback
import warnings
from pathlib import Path

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from pam_service.settings import Settings

# Their lines are routine, or at debug level hold request headers and bodies.
_CHATTY_LIBRARIES = (
    "rq",
    "rq.worker",
    "rq.job",
    "botocore",
    "boto3",
    "urllib3",
    "httpx2",
    "uvicorn.error",
)


def configure_logging(settings: Settings) -> None:
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    as_text = settings.log_format == "text" or (
        settings.log_format == "auto" and sys.stderr.isatty()
    )
    steps: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _outline_exception,
    ]
    if as_text:
        console = structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), pad_event_to=0)
        steps += [_escape_controls, console]
    else:
        steps.append(structlog.processors.JSONRenderer())
    structlog.configure(
        processors=steps,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )

    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                _first_line,
                *steps,
            ]
        )
    )
    logging.basicConfig(level=max(level, logging.INFO), handlers=[handler], force=True)
    for name in _CHATTY_LIBRARIES:
        logging.getLogger(name).setLevel(max(level, logging.WARNING))
    warnings.showwarning = _log_warning  # type: ignore[assignment]


def _log_warning(
    message: object, category: type[Warning], file: str, line: int, *_: object
) -> None:
    structlog.get_logger().warning("Python warning", type=category.__name__, at=f"{file}:{line}")


def _first_line(logger: WrappedLogger, method: str, event: EventDict) -> EventDict:
    """Libraries put tracebacks, and asyncio the exception itself, on the lines that follow."""
    event["event"] = str(event["event"]).partition("\n")[0]
    return event


def _escape_controls(logger: WrappedLogger, method: str, event: EventDict) -> EventDict:
    """A caller's name comes from outside, and must not steer a terminal."""
    return {
        name: repr(value)[1:-1] if isinstance(value, str) and not value.isprintable() else value
        for name, value in event.items()
    }


def _outline_exception(logger: WrappedLogger, method: str, event: EventDict) -> EventDict:
    """Replace `exc_info` with the type and the frames of the exception and of each cause."""
    info = event.pop("exc_info", None)
    if info is True:
        info = sys.exc_info()
    error = info[1] if isinstance(info, tuple) else info
    chain: list[BaseException] = []
    while isinstance(error, BaseException) and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    if chain:
        event["exceptions"] = [_outline(link) for link in chain]
    return event


def _outline(error: BaseException) -> dict[str, object]:
    return {
        "type": type(error).__qualname__,
        "frames": [
            f"{'/'.join(Path(frame.f_code.co_filename).parts[-2:])}:{line} {frame.f_code.co_name}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ],
    }
