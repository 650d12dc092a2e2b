// A real OpenID Connect issuer on loopback: node provider.js PORT [CALLBACK]. It signs with keys.json.
// With a gateway's CALLBACK address, people can sign in under any name.
import { readFileSync } from "node:fs";
import Provider from "oidc-provider";

const port = Number(process.argv[2]);
const callback = process.argv[3];
const page = { client_id: "pam-page", client_secret: "secret", redirect_uris: [callback] };
const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: JSON.parse(readFileSync("keys.json", "utf8")),
  clients: ["ana", "ben", "root"]
    .map((name) => ({
      client_id: name,
      client_secret: "secret",
      grant_types: ["client_credentials"],
      response_types: [],
      redirect_uris: [],
    }))
    .concat(callback ? [page] : []),
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  conformIdTokenClaims: false,
  findAccount: (context, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@example.org`, email_verified: true }),
  }),
  ttl: { ClientCredentials: 3600 },
  features: {
    devInteractions: { enabled: Boolean(callback) },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (context, audience) => ({ audience, scope: "", accessTokenFormat: "jwt" }),
    },
  },
});
provider.listen(port, "127.0.0.1");
