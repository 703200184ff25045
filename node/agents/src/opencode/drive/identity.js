// Subagents work in sessions of their own, and pan knows a conversation by the one at the top.
function rootFinder(client) {
  const roots = new Map()
  const look = async (id) => {
    const parent = (await client.session.get({ path: { id } })).data?.parentID
    return parent ? rootOf(parent) : id
  }
  const rootOf = (id) => {
    if (!roots.has(id)) roots.set(id, look(id).catch(() => (roots.delete(id), id)))
    return roots.get(id)
  }
  return rootOf
}

async function nameSession(rootOf, call, shell) {
  if (call.sessionID) shell.env.OPENCODE_SESSION_ID = await rootOf(call.sessionID)
}
