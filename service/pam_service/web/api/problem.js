/** A failure in the shape of the API's problem details, whether the server or the page found it. */
export class Problem extends Error {
  constructor({ detail, ...members }) {
    super(detail);
    Object.assign(this, members);
  }

  /** Whether the same request may well succeed in a moment. */
  get isPassing() {
    return (
      (this.code === "unreachable" && !this.status) || [429, 502, 503, 504].includes(this.status)
    );
  }

  /** Whether the server needs an answer from the person, and then the same files again. */
  get isQuestion() {
    return ["owner-ambiguous", "redaction-words-needed"].includes(this.code);
  }

  static unreachable() {
    return new Problem({
      code: "unreachable",
      detail: "The connection to the server failed or was cut. Check your network and try again.",
    });
  }

  /** A gateway in front of the service may answer with a page of its own, and HEAD has no body. */
  static async of(response) {
    const body = await response.json().catch(() => null);
    if (body?.code && body.detail) return new Problem(body);
    const { status } = response;
    return new Problem({
      status,
      code: { 401: "unauthenticated", 413: "limit-exceeded" }[status] ?? "unreachable",
      detail: `A gateway in front of the service answered with status ${status}. If it happens again, tell whoever runs it.`,
    });
  }
}
