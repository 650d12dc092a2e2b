/** A failure in the shape of the API's problem details, whether the server or the page found it. */
export class Problem extends Error {
  constructor({ code, title, detail, status, report, accounts, request_id: requestId }) {
    super(detail);
    Object.assign(this, { code, title, status, report, accounts, requestId });
  }

  static unreachable() {
    return new Problem({
      code: "unreachable",
      detail: "The connection to the server failed or was cut. Check your network and try again.",
    });
  }

  /** A gateway in front of the service may answer with a page of its own. */
  static async of(response) {
    const body = await response.json().catch(() => null);
    if (body?.code && body.detail) return new Problem(body);
    const { status } = response;
    return new Problem({
      status,
      code: status === 413 ? "limit-exceeded" : "unreachable",
      detail: `A gateway in front of the service answered with status ${status}. If it happens again, tell whoever runs it.`,
    });
  }
}
