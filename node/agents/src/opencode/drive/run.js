import { appendFile, readFile, rm } from "node:fs/promises"

// The server has read these by now, and whatever it starts would inherit them.
delete process.env.OPENCODE_SERVER_PASSWORD
delete process.env.PAN_OPENCODE_PROMPTED

const MEMORY = /^Instructions from: (.*\/(?:AGENTS|CLAUDE|CONTEXT)\.md)$/gm

export const PanRun = async ({ client }) => {
  const rootOf = rootFinder(client)
  return {
    config: async (config) => configure(config),
    "shell.env": async (call, shell) => {
      shell.env.OPENCODE_SERVER_PASSWORD = ""
      shell.env.OPENCODE_CONFIG_CONTENT = given.ownConfig
      await nameSession(rootOf, call, shell)
    },
    // By these two, pan tells this server's sessions from those of another OpenCode in the folder.
    "chat.message": async ({ sessionID }, { message }) => {
      message.tools = { ...message.tools, pan: true }
      await appendFile(given.prompted, `${sessionID}\n`).catch(() => {})
    },
    "tool.execute.before": async ({ tool }, { args }) => {
      if (tool === "bash" && onlyRedirects(args.command)) args.command = `true; ${args.command}`
    },
    "tool.execute.after": async ({ tool }, result) => {
      if (given.skipMemory && tool === "read" && result.metadata?.loaded?.length) {
        result.output = result.output.replace(/(\n<\/content>)\s*<system-reminder>\nInstructions from: .*$/s, "$1")
      }
    },
    "experimental.chat.system.transform": async (_, { system }) => {
      if (given.skipMemory) for (const [index, text] of system.entries()) system[index] = await withoutMemory(text)
    },
    "experimental.session.compacting": async (_, { context }) => {
      const keep = await readFile(given.keep, "utf8").catch(() => "")
      await rm(given.keep, { force: true })
      if (keep) context.push(keep)
    },
  }
}

// Every agent asks before anything that may be a change, and pan answers by the conversation's mode.
function configure(config) {
  const servers = Object.keys(config.mcp ?? {}).map((name) => `${name.replace(/[^\w-]/g, "_")}_*`)
  const changes = ["edit", "bash", ...servers]
  const agents = (config.agent ??= {})
  const all = (config.permission = table(config.permission))
  // Rules for all agents outrank these two's own, which would be lost.
  for (const [name, denied] of [["plan", ["edit"]], ["explore", ["edit", ...servers]]]) {
    const agent = (agents[name] ??= {})
    agent.permission = { ...Object.fromEntries(denied.map((it) => [it, "deny"])), ...table(agent.permission) }
  }
  for (const name of changes) gate(all, name, { "*": "ask" })
  for (const rules of [all, ...Object.values(agents).map((it) => (it.permission = table(it.permission)))]) {
    if (rules !== all) for (const name of changes) gate(rules, name, {})
    put(rules, "skill", merged(rulesFor(rules, "skill"), given.skills))
    put(rules, "external_directory", merged(rulesFor(rules, "external_directory"), { [`${given.attachments}/*`]: "allow" }))
  }
  const planning = agents.plan.permission
  put(planning, "bash", asking(merged(all.bash, planning.bash), () => true))
  // pan runs no server that lacks this rule.
  put(all, "pan", { "*": "ask" })
  config.experimental = { ...config.experimental, continue_loop_on_deny: true }
  if (given.briefing) config.instructions = [...(config.instructions ?? []), given.briefing]
}

// What the person denies stays denied, and the commands that they allow by name stay allowed.
function gate(rules, name, first) {
  const narrower = Object.keys(rules).filter((key) => key !== name && matches(key, name))
  put(rules, name, asking(merged(first, rulesFor(rules, name)), (pattern) => name !== "bash" || pattern === "*"))
  for (const key of narrower) put(rules, key, rules[key])
}

function asking(patterns, applies) {
  const changed = ([pattern, action]) => [pattern, action === "allow" && applies(pattern) ? "ask" : action]
  return Object.fromEntries(Object.entries(patterns).map(changed))
}

function rulesFor(rules, name) {
  return merged(...Object.keys(rules).filter((key) => matches(name, key)).map((key) => table(rules[key])))
}

function merged(...tables) {
  const result = {}
  for (const [pattern, action] of tables.flatMap((it) => Object.entries(it ?? {}))) put(result, pattern, action)
  return result
}

// The last rule that matches counts, so a key that is set again must move to the end.
function put(rules, key, value) {
  delete rules[key]
  rules[key] = value
}

function table(rules) {
  return typeof rules === "string" ? { "*": rules } : { ...rules }
}

function matches(text, pattern) {
  const source = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".")
  return new RegExp(`^${source}$`).test(text)
}

// OpenCode asks about a script's commands, so it would run `> file` or `cd . > file` unasked.
function onlyRedirects(script) {
  const isNoCommand = (piece) => /^\s*($|#|\d*[<>]|\w+=|(cd|chdir|pushd|popd|export|declare|unset)\b|\[)/.test(piece)
  return typeof script === "string" && script.includes(">") && script.split(/[;&|(){}\n]/).every(isNoCommand)
}

// No switch leaves out AGENTS.md without the project's settings too.
async function withoutMemory(system) {
  for (const [heading, path] of [...system.matchAll(MEMORY)]) {
    const content = await readFile(path, "utf8").catch(() => "")
    system = system.replace(`${heading}\n${content.replace(/^\uFEFF/, "")}`, "").replace(`${heading}\n${content}`, "")
  }
  return system
}
