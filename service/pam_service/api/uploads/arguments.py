"""What a POST asks for, from its query string and from its form's part named `options`."""

from msgspec import Struct

from pam_core.dispatch.operation import Operation
from pam_schemas import problem_types
from pam_service.api.queries import UploadQuery, upload_query
from pam_service.api.state import ApiRequest
from pam_service.api.transport.query_string import Parameters
from pam_service.jobs import ServiceError

_ADVICE = "The part named 'options' must hold one JSON object, such as {\"wait\": 60}."


class Arguments:
    """They may grow until the body has been read. Each is checked as soon as it is known."""

    def __init__(self, request: ApiRequest, operation: Operation) -> None:
        self._state = request.app_state
        self._operation = operation
        self._shape = upload_query(operation)
        self._parameters = Parameters(request.scope["query_string"], operation.options, self._shape)
        self._has_json = False
        self._check()

    def add_json(self, data: bytes) -> None:
        if self._has_json:
            detail = "The form has two parts named 'options'. Send one."
            raise ServiceError(problem_types.PARAMETER_INVALID, detail)
        self._has_json = True
        self._parameters.add_json(data, _ADVICE)
        self._check()

    def options(self) -> Struct:
        """Refuses the request if a required option is still missing."""
        return self._parameters.as_struct(self._operation.options)

    def _check(self) -> None:
        self.query: UploadQuery = self._parameters.as_struct(self._shape)
        self.inputs = tuple(dict.fromkeys(self.query.input))
        if len(self.inputs) > (most := self._state.settings.max_upload_files):
            detail = f"'input' names too many jobs: the limit is {most:,} (PAM_MAX_UPLOAD_FILES)."
            raise ServiceError(problem_types.LIMIT_EXCEEDED, detail)
        if not self._parameters.are_complete:
            return
        options = self.options()
        self._operation.check_options(options)
        if getattr(options, "sign", False) and self._state.runtime.signer is None:
            raise ServiceError(
                problem_types.SIGNING_KEY_UNUSABLE,
                "This service has no signing key (PAM_SIGNING_KEY_FILE). Leave out 'sign', "
                "and sign the bundle yourself with 'pam-service sign'.",
            )
