import { commands, type Parent, waitFlag } from "../protocol.gen.ts";
import { waitsForQuota } from "../session.ts";
import { parseLine } from "../session-file.ts";
import { shared } from "../shared.ts";
import { isRunner, isStartedByPerson, markAgentsSessions } from "../started-by.ts";
import { relaySubagentsRequests } from "../subagents/pi-requests.ts";
import { PiLogins } from "../usage/pi-logins.ts";
import { watchResponses } from "../usage/responses.ts";
import { Valet } from "../valet.ts";
import { using } from "./host.ts";
import { PiHost } from "./pi-host.ts";
import { tui } from "./pi-packages.ts";

/** Tells a subagent, which is a process of its own, that its parent wants it to wait for a quota. */
const parentVariable = "PI_VALET_PARENT";

/** Translates Pi's events. Pi loads a new copy of the extension for each session. */
export function attach(pi: Pi.ExtensionAPI): void {
	const valet = new Valet();
	valet.registerFlagAndKey(pi);
	const on = valet.guardedOn(pi);
	markAgentsSessions(pi, on);
	relaySubagentsRequests(pi, on, inheritedParent);
	let host: PiHost | undefined;
	const refusal = watchResponses(
		on,
		(ctx) => new PiLogins(ctx),
		(seen) => valet.session?.tell("UsageSeen", seen),
	);
	let escaped = false;
	let unwatchKeys: (() => void) | undefined;

	on("session_start", ({ reason }, ctx) => {
		if (host) return;
		if (reason === "startup") refuseSwallowedTask(ctx);
		host = new PiHost(pi, ctx, on, {
			output: () => valet.session?.tell("Output", {}),
			retryDeferred: () => valet.session?.letRunStart(),
		});
		// A session that another extension runs on the side replaces nothing.
		if (reason !== "startup" && ctx.hasUI) valet.displaceOwnerLeftBehind(host);
		valet.open(host, parentOf(ctx));
		if (!valet.session) return;
		const asParent = valet.session.asParent();
		if (asParent) process.env[parentVariable] = JSON.stringify(asParent);
		else if (!isRunner) delete process.env[parentVariable];
		// Only now, and only by the owner: Pi renames both of two commands that share a name.
		const taken = host.otherCommands().map(({ name }) => name);
		for (const command of commands) if (!taken.includes(command.name)) valet.register(pi, command);
	});
	on("session_shutdown", ({ reason }) => {
		// A reload does not read the file again.
		if (reason === "reload" && valet.session?.lacks("setNames") === false) host?.adoptOutsideName();
		return valet.close(reason === "quit");
	});
	on("session_before_tree", ({ signal }) => host?.summarising(signal));
	on("session_before_compact", ({ signal }) => {
		unwatchKeys?.();
		host?.summarising(signal);
	});
	on("session_tree", () => {
		host?.summarising(undefined);
		valet.session?.navigated();
	});
	on("session_compact", () => {
		host?.summarising(undefined);
		valet.session?.tell("Compacted", {});
	});
	on("model_select", () => {
		if (host && !host.switching) valet.session?.tell("ModelChanged", using(host));
	});
	on("session_info_changed", ({ name = "" }) => {
		if (!host?.isEcho(name)) valet.session?.tell("Renamed", { name, hostAuto: false });
	});
	on("input", async ({ text, source, streamingBehavior }) => {
		if (await valet.session?.blocks(text)) return { action: "handled" };
		const queued = streamingBehavior !== undefined;
		if (!queued) host?.postponed.deliver(pi);
		const injected = source === "extension" || queued;
		valet.session?.tell("Input", { slash: text.startsWith("/") ? text : undefined, injected, queued });
		if (!queued) await host?.requestHook?.();
		return { action: "continue" };
	});
	on("agent_start", () => {
		escaped = false;
		unwatchKeys?.();
		host?.summarising(undefined);
		valet.session?.tell("Started", {});
	});
	on("message_end", ({ message }) => {
		host?.voidTrigger(message);
		valet.session?.messageEnded(message.role);
	});
	// Escape during Pi's own backoff settles the run as if its retries were used up.
	on("agent_end", (_, ctx) => {
		unwatchKeys = ctx.ui.onTerminalInput?.((key) => {
			if (tui.matchesKey?.(key, "escape")) escaped = true;
			return undefined;
		});
	});
	on("ui_prompt_start", () => unwatchKeys?.());
	// Print mode does not end until this handler has returned.
	on("agent_settled", async ({ aborted }, ctx) => {
		unwatchKeys?.();
		host?.retryEnded();
		// In a terminal, quitting and switching abort the run too.
		await valet.session?.settled({ ...refusal(), stopped: (aborted && ctx.mode === "rpc") || escaped });
		await valet.session?.keepOpen();
	});
}

function inheritedParent(): Parent | undefined {
	const state = shared();
	state.parent ??= { value: process.env[parentVariable] };
	return parseLine(Buffer.from(state.parent.value ?? ""));
}

function parentOf({ mode }: Pi.ExtensionContext): Parent | undefined {
	const parent = inheritedParent();
	// A run that was told to wait does so on its own terms, whoever has started it.
	return mode === "json" && !waitsForQuota && !isStartedByPerson() ? parent : undefined;
}

/** Pi takes the word after an extension's flag for that flag's value, so the task would never be sent. */
function refuseSwallowedTask({ hasUI, ui }: Pi.ExtensionContext): void {
	const at = process.argv.indexOf(`--${waitFlag}`);
	if (at < 0 || /^[-@]/.test(process.argv[at + 1] ?? "-")) return;
	const swallowed = `Pi took the word after --${waitFlag} for its value, so nothing was run.`;
	if (hasUI) return void ui.notify(`${swallowed} An open session waits without that flag.`, "warning");
	process.stderr.write(`[pi-valet] ${swallowed} Put the flag first: pi --${waitFlag} -p "task"\n`);
	process.exit(2);
}
