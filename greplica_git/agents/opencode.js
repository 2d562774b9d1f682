// Written by `greplica-git hook install`, which replaces any edit to it.
// It gives OpenCode this repository's memory, and does nothing where greplica-git is not installed.
import { spawn } from "node:child_process";
import { homedir } from "node:os";

const TIMEOUT = 10_000;
const EDITS = ["edit", "write", "apply_patch"];
const READS = ["read", "bash"];

export const GreplicaGit = async ({ client, directory }) => {
  const notes = new Map(); // By call, from before an edit until its result.
  const subagents = new Set();
  const continuing = new Set(); // Sessions whose turn we began, or the user broke off.

  const ask = (job, session_id, fields) =>
    new Promise((resolve) => {
      const options = { stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT, windowsHide: true };
      // Windows looks for a program in `cwd` first, so that is never the repository.
      const hook = spawn("greplica-git", ["hook", "run", "opencode", job], { ...options, cwd: homedir() });
      let printed = "";
      hook.stdout.on("data", (data) => (printed += data));
      hook.stdin.on("error", () => {});
      hook.on("error", () => resolve(""));
      hook.on("close", () => resolve(printed));
      hook.stdin.end(JSON.stringify({ session_id, cwd: directory, ...fields }));
    })
      .then((printed) => JSON.parse(printed).context)
      .catch(() => undefined);

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      continuing.delete(sessionID);
      const text = await ask("prompt", sessionID, { prompt: typed.map((p) => p.text).join("\n") });
      const id = `${parts.at(-1).id}m`; // Parts are in the order of their ids.
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = { tool_name: tool, tool_input: args };
      const refusal = tool === "bash" && (await ask("shell", sessionID, call));
      if (refusal) throw new Error(refusal);
      const text = EDITS.includes(tool) && (await ask("edit", sessionID, call));
      if (text) notes.set(callID, text);
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const text = READS.includes(tool)
        ? await ask("read", sessionID, { tool_name: tool, tool_input: args })
        : notes.get(callID);
      notes.delete(callID);
      if (text) result.output += `\n\n${text}`;
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) subagents.add(properties.info.id);
      if (type === "session.error") continuing.add(properties.sessionID);
      if (type !== "session.idle" || subagents.has(properties.sessionID)) return;
      const id = properties.sessionID;
      const text = await ask("stop", id, { stop_hook_active: continuing.has(id) });
      if (!text) return;
      continuing.add(id);
      try {
        // Without these, the turn would go to the default agent and model.
        const { data } = await client.session.messages({ path: { id } });
        const { agent, model } = data.findLast(({ info }) => info.role === "user").info;
        const parts = [{ type: "text", synthetic: true, text }];
        await client.session.promptAsync({ path: { id }, body: { agent, model, parts } });
      } catch {
        // OpenCode is exiting.
      }
    },
  };
};
