// pan's extension for one run of Pi: permission modes, approvals, questions, plans, the briefing and skills.
// pan puts `const config = {...}` above this text.

import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { VERSION } from "@earendil-works/pi-coding-agent";

const MODES = ["ask", "edits", "plan", "full"];
const READING_TOOLS = ["read", "grep", "find", "ls"];
const HARMLESS_TOOLS = ["tool_search", "ask_user", "propose_plan"];
const READING_COMMANDS = [...config.readOnly, "cat", "grep", "head", "ls", "pwd", "tail", "wc"];
// What is in these runs as code later, without anyone being asked.
const GUARDED_FOLDERS = [".git", ".pi"];
const PLANNING = `You are in plan mode until the user approves a plan. Change nothing. Study the task \
with the read tool and single plain commands (${READING_COMMANDS.join(", ")}), then call propose_plan.`;
// A word in which the shell expands nothing.
const WORD = String.raw`(?:[\w@%+=:,./^-]|'[^']*'|"[^"$\x60\\]*")+`;
const PLAIN_COMMAND = new RegExp(`^ *${WORD}(?: +${WORD})* *$`);

// Pi loads its extensions again for each session, and the choices outlast that.
const state = (globalThis[Symbol.for("pan.supervise")] ??= { mode: config.mode, allowed: new Set(), skills: [] });

export default function (pi) {
  function setMode(mode, ctx) {
    if (mode === "plan" && state.mode !== mode) state.allowed.clear();
    state.mode = mode;
    ctx.ui.setStatus("pan-mode", mode);
    if (ctx.mode !== "tui") return;
    const noted = ctx.sessionManager.getEntries().findLast((entry) => entry.customType === "pan-mode");
    if ((noted?.data?.mode ?? config.mode) !== mode) pi.appendEntry("pan-mode", { mode });
  }

  pi.on("session_start", async (event, ctx) => {
    setMode(state.mode, ctx);
    if (ctx.mode !== "tui") return ctx.ui.setStatus("pan-version", VERSION);
    if (event.reason !== "startup") return;
    // The flag would end Pi over a model that this machine lacks.
    const model = ctx.modelRegistry.getAvailable().find((model) => name(model) === config.model);
    if (model && name(ctx.model) !== config.model) await pi.setModel(model);
    if (config.effort) pi.setThinkingLevel(config.effort);
  });

  pi.registerCommand("pan-mode", {
    description: `Set what Pi may do without asking: ${MODES.join(", ")}`,
    handler: async (mode, ctx) => {
      if (MODES.includes(mode.trim())) setMode(mode.trim(), ctx);
      else ctx.ui.notify(`The modes are ${MODES.join(", ")}.`, "error");
    },
  });

  pi.on("before_agent_start", ({ systemPromptOptions: options }) => {
    if (config.briefing) options.sections.pan = config.briefing;
    if (state.mode === "plan") options.sections.plan_mode = PLANNING;
    const tools = pi.getActiveTools().filter((tool) => tool !== "propose_plan");
    pi.setActiveTools(state.mode === "plan" ? [...tools, "propose_plan"] : tools);
    state.skills = options.skills.map((skill) => dirname(skill.filePath));
    options.skills = options.skills
      .filter((skill) => config.skills[skill.name] !== false)
      .map((skill) => (config.skills[skill.name] === true ? { ...skill, disableModelInvocation: false } : skill));
  });

  pi.on("tool_call", async ({ toolName: tool, toolCallId: call, input }, ctx) => {
    if (state.mode === "full" || HARMLESS_TOOLS.includes(tool)) return;
    const isRead = tool === "bash" ? onlyReads(input.command) : READING_TOOLS.includes(tool);
    if (isRead && (tool === "bash" ? readsWithin(input.command, ctx.cwd) : mayRead(input.path || ".", ctx.cwd))) return;
    if (state.mode === "plan" && !isRead) return { block: true, reason: PLANNING };
    const isEdit = tool === "edit" || tool === "write";
    const isLocalEdit = isEdit && isInside(input.path, ctx.cwd);
    const subject = isEdit || READING_TOOLS.includes(tool) ? input.path : input.command;
    const like = isLocalEdit ? "edits" : JSON.stringify([tool, subject]);
    if ((isLocalEdit && state.mode === "edits") || state.allowed.has(like)) return;
    const answer = await ask(ctx, { tool, call, input, like }, (dialog) =>
      choose(dialog, `Allow ${tool}?\n${subject ?? JSON.stringify(input)}`, {
        Allow: "allow",
        "Allow for this session": "allow_session",
        Deny: "deny",
      }),
    );
    if (answer.is === "allow_session") state.allowed.add(like);
    else if (answer.is !== "allow") return { block: true, reason: answer.refusal ?? "The user denied this." };
  });

  const text = { type: "string" };
  const list = (items) => ({ type: "array", items });
  const object = (properties, ...required) => ({ type: "object", properties, required });
  const options = list(object({ label: text, description: text }, "label"));
  const question = object({ question: text, header: text, options, multiSelect: { type: "boolean" } }, "question");

  pi.registerTool({
    name: "ask_user",
    label: "Question",
    description:
      "Ask the user one or more questions and wait for the answers. Use it for decisions that only they can make. " +
      "A header is a word or two. Options are suggestions: the user may always answer in their own words.",
    parameters: object({ questions: { ...list(question), minItems: 1 } }, "questions"),
    executionMode: "sequential",
    async execute(call, input, _signal, _update, ctx) {
      const answer = await ask(ctx, { tool: "ask_user", call, input }, (dialog) => interview(dialog, input.questions));
      if (answer.is !== "text") return result("The user dismissed the question.");
      const lines = input.questions.map(({ question }, step) => `${question}\n${answer.steps[step]?.join(", ") ?? ""}`);
      return result(`The user answered:\n\n${lines.join("\n\n")}`);
    },
  });

  pi.registerTool({
    name: "propose_plan",
    label: "Plan",
    description: "Show the user your whole plan, in Markdown, and wait for their decision.",
    parameters: object({ plan: text }, "plan"),
    executionMode: "sequential",
    async execute(call, input, _signal, _update, ctx) {
      const answer = await ask(ctx, { tool: "propose_plan", call, input }, (dialog) =>
        choose(dialog, `${input.plan}\n\nImplement this plan?`, { Implement: "allow", "Keep planning": "deny" }),
      );
      if (!answer.is.startsWith("allow")) return result(answer.refusal ?? "The plan was not approved. End your turn.");
      setMode("edits", ctx);
      return result("The user approved the plan, and plan mode is over. Implement it now.");
    },
  });
}

// Asks through pan, or else in the terminal. An interrupt is a denial.
async function ask(ctx, request, inTerminal) {
  const until = { signal: ctx.signal };
  const dialog = {
    select: (title, options) => ctx.ui.select(title, options, until),
    input: (title) => ctx.ui.input(title, "", until),
  };
  if (ctx.mode === "tui") return inTerminal(dialog);
  return JSON.parse((await dialog.input(JSON.stringify({ pan: request }))) ?? '{"is":"deny"}');
}

async function choose(dialog, title, answers) {
  return { is: answers[await dialog.select(title, Object.keys(answers))] ?? "deny" };
}

async function interview(dialog, questions) {
  const other = "Something else…";
  const steps = [];
  for (const { question, options = [] } of questions) {
    const labels = options.map((option) => option.label);
    const picked = labels.length ? await dialog.select(question, [...labels, other]) : other;
    const answer = picked === other ? await dialog.input(question) : picked;
    if (answer === undefined) return { is: "deny" };
    steps.push([answer]);
  }
  return { is: "text", steps };
}

function onlyReads(command) {
  return PLAIN_COMMAND.test(command) && READING_COMMANDS.some((start) => `${command.trim()} `.startsWith(`${start} `));
}

// Whether a command that only reads names nothing foreign. A word that names no file is a pattern, or reads nothing.
function readsWithin(command, cwd) {
  const unquoted = (word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2");
  const [program, ...words] = command.match(new RegExp(WORD, "g")).map(unquoted);
  const reachesOut = program === "grep" ? /^-.*[/R=]|^--der/ : /^-.*[/=]/;
  const stays = (word) =>
    !reachesOut.test(word.replace(/^--(include|exclude|exclude-dir|color)=/, "")) &&
    !word.split("/").includes("..") &&
    (!existsSync(resolve(cwd, word)) || mayRead(word, cwd));
  return program === "pan" || words.every(stays);
}

function mayRead(path, cwd) {
  return [cwd, config.attachments, ...state.skills].some((folder) => partsBelow(folder, path, cwd));
}

// Whether a path is in the folder, and in none that is guarded.
function isInside(path, folder) {
  return partsBelow(folder, path, folder)?.every((part) => !GUARDED_FOLDERS.includes(part.toLowerCase())) ?? false;
}

// The way from a folder down to a path, with links followed, if there surely is one.
function partsBelow(folder, path, cwd) {
  // Pi expands these prefixes, and tries other spellings of a name with unusual spaces.
  if (/^(~|@|file:)|[^\S ]/.test(path)) return undefined;
  try {
    const parts = relative(realpathSync(folder), real(resolve(cwd, path))).split(sep);
    return parts[0] === ".." ? undefined : parts;
  } catch {
    return undefined;
  }
}

// Throws on a link that leads nowhere.
function real(path) {
  const exists = lstatSync(path, { throwIfNoEntry: false });
  return exists ? realpathSync(path) : join(real(dirname(path)), basename(path));
}

function name(model) {
  return `${model?.provider}/${model?.id}`;
}

function result(text) {
  return { content: [{ type: "text", text }], details: {} };
}
