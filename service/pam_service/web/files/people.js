// Who is behind each account id of a team's export, as its own list of users tells.

import { documentFinder } from "./members.js";

const USER_LIST = "users.json";

/** Resolves to a map from account id to name and address; empty if the export lists no users. */
export async function peopleIn(files) {
  try {
    const list = await documentFinder(async () => files)(USER_LIST);
    if (!list?.name.endsWith(USER_LIST)) return new Map();
    const users = await new Response(await list.stream()).json();
    const describe = (user) => [user.full_name, user.email_address].filter(Boolean).join(", ");
    return new Map(users.map((user) => [user.uuid, describe(user)]));
  } catch {
    return new Map(); // the ids alone will do
  }
}
