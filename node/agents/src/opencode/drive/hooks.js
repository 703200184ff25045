import { spawn } from "node:child_process"

// How long one report may hold up the next.
const PATIENCE = 2000

export const PanHooks = async ({ client }) => {
  const rootOf = rootFinder(client)
  const sessions = new Map()
  let reports = Promise.resolve()
  // Reports keep their order, and OpenCode neither waits for one nor hears of its failure.
  const inTurn = (report) => (reports = reports.then(report).catch(() => {}))

  const follow = async (type, { sessionID, id, requestID, status, error }) => {
    const root = await rootOf(sessionID)
    const session = sessions.get(root) ?? { busy: false, waiting: new Map() }
    sessions.set(root, session)
    if (type.endsWith(".asked")) session.waiting.set(id, type)
    else if (requestID) session.waiting.delete(requestID)
    else if (root !== sessionID) return
    else if (error) session.error = error
    else if (status) {
      if (status.type === "idle") session.waiting.clear()
      else session.error = undefined
      session.busy = status.type !== "idle"
    }
    const waiting = [...new Set(session.waiting.values())]
    const said = JSON.stringify({ session: root, busy: session.busy, waiting, error: brief(session.error) })
    if (said !== session.said) await send((session.said = said))
  }

  return {
    "shell.env": (call, shell) => nameSession(rootOf, call, shell),
    event: async ({ event: { type, properties } }) => {
      const isState = /^(session\.(status|error)|(permission|question)\.(asked|replied|rejected))$/.test(type)
      if (isState && properties.sessionID) inTurn(() => follow(type, properties))
    },
    dispose: async () => {
      inTurn(() => Promise.all([...sessions.keys()].map((session) => send(JSON.stringify({ session, left: true })))))
      await Promise.race([reports, new Promise((resolve) => setTimeout(resolve, PATIENCE / 2).unref())])
    },
  }
}

function brief(error) {
  return error && { name: error.name, data: { message: error.data?.message, statusCode: error.data?.statusCode } }
}

function send(payload) {
  return new Promise((resolve) => {
    const child = spawn(given[0], given.slice(1), { stdio: ["pipe", "ignore", "ignore"], detached: true })
    child.on("error", resolve).on("exit", resolve).unref()
    child.stdin.on("error", () => {}).end(payload)
    setTimeout(resolve, PATIENCE).unref()
  })
}
