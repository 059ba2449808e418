import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { starterVariable } from "../../protocol.gen.ts";
import { temporaryFolders } from "./fixtures.ts";

const newFolder = temporaryFolders();
const source = JSON.stringify(new URL("../../started-by.ts", import.meta.url).href);

/** What a process has inherited is read once, so each case has a process of its own, with no terminal. */
function inProcess(env: object, ctx: object = {}): { byAgent: boolean; passedOn?: string } {
	const script = `const byAgent = (await import(${source})).isStartedByAgent(${JSON.stringify(ctx)});
		console.log(JSON.stringify({ byAgent, passedOn: process.env.${starterVariable} }));`;
	const options = { env: { SystemRoot: process.env.SystemRoot, ...env }, stdio: "pipe", encoding: "utf8" } as const;
	return JSON.parse(execFileSync(process.execPath, ["-e", script], options));
}

test.each([
	["a script", {}, {}, false],
	["a tool of Pi's", { PI_SESSION_ID: "s" }, {}, true],
	["a tool of OMP's", { [starterVariable]: "agent" }, {}, true],
	["a ! command, whatever it has inherited", { [starterVariable]: "person", PI_SESSION_ID: "s" }, {}, false],
	["a tool, but with a UI", { PI_SESSION_ID: "s" }, { hasUI: true }, false],
	["a subagent package", { PI_VALET_PARENT: "{}" }, { mode: "json" }, true],
	["a ! command in JSON mode", { [starterVariable]: "person", PI_VALET_PARENT: "{}" }, { mode: "json" }, false],
	["a script under a host", { PI_VALET_PARENT: "{}" }, { mode: "print" }, false],
])("whose a session is that was started by %s", (_, env, ctx, byAgent) => {
	// The label is not passed on, as it would be wrong for this process's own children.
	expect(inProcess(env, ctx)).toEqual({ byAgent });
});

test("the host of a pi-valet command is no subagent, even if an agent gave the command", () => {
	const invitation = join(newFolder(), "invitation.json");
	writeFileSync(invitation, "{}");
	expect(inProcess({ [starterVariable]: "agent", PI_VALET_CONNECT: invitation }).byAgent).toBe(false);
});
