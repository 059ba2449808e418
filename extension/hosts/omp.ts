import { setTimeout as sleep } from "node:timers/promises";
import { failedTail } from "../entries.ts";
import type { FailedModel, Settled } from "../protocol.gen.ts";
import { waitsForQuota } from "../session.ts";
import { shared } from "../shared.ts";
import { markAgentsSessions, ompAgentOf } from "../started-by.ts";
import { OmpLogins } from "../usage/omp-logins.ts";
import { watchResponses } from "../usage/responses.ts";
import { Valet } from "../valet.ts";
import { isSameModel, using } from "./host.ts";
import { OmpHost, ownCommands } from "./omp-host.ts";
import type { OmpApi, OmpContext, OmpSession } from "./omp-types.ts";
import { watchWorkers } from "./omp-workers.ts";
import { wrap } from "./wrap.ts";

/** How long after a switch OMP's terminal may still clear its chat. No event says when it has. */
const redrawMs = 500;

/** Translates OMP's events. One copy of the extension serves all of a process's sessions; each subagent loads its own. */
export function attach(pi: Pi.ExtensionAPI): void {
	const valet = new Valet();
	valet.registerFlagAndKey(pi);
	const guarded = valet.guardedOn(pi);
	const on = guarded as unknown as OmpApi["on"];
	markAgentsSessions(pi, guarded);
	const refusal = watchResponses(
		guarded,
		(ctx) => new OmpLogins(ctx),
		(seen) => valet.session?.tell("UsageSeen", seen),
	);
	const chain = watchFallbackChain(on);
	let host: OmpHost | undefined;
	let unwatchName: (() => void) | undefined;
	/** What was last typed in the terminal, which may turn out to be a command. */
	let typed: { text: string; queued: boolean } | undefined;
	/** What last reached the session as a prompt, in any mode, and what an extension last sent. */
	const heard: { prompt?: string; sendUserMessage?: string } = {};
	let redrawn: Promise<void> | undefined;
	/** The runs that have started and not ended. One's end can be told after the next one's start. */
	let running = 0;
	/** Whether the engine knows how the last run ended. A run that paused for a job can end twice. */
	let reported = true;
	let keepingOpen: Promise<void> | undefined;
	let retryCancelled = false;
	const lastRun = (): Settled => ({ ...refusal(), stopped: retryCancelled, chain: chain() });
	const reportRun = async (run: Partial<Settled> = {}): Promise<void> => {
		reported = true;
		await valet.session?.settled({ ...lastRun(), ...run });
	};
	watchWorkers(on, (failed) => valet.attempt("worker", () => valet.session?.tell("FailedInWorker", failed)));

	// OMP builds its completion list before any session starts.
	for (const command of ownCommands) valet.register(pi, command);

	/** Print mode and a subagent's parent take the result when `prompt` resolves, so a wait has to come before that. */
	const keepOpen = async (session: OmpSession, opened: OmpHost): Promise<void> => {
		const parent = opened.isSubagent ? shared().owner?.session?.asParent?.() : undefined;
		if (opened.isSubagent ? !parent : !waitsForQuota || opened.ctx.hasUI) return;
		await session.waitForIdle();
		if (!failedTail(opened.ctx.sessionManager)) return;
		if (!parent) {
			// Newer releases tell of the run's end only after `prompt` has resolved.
			if (!reported) await reportRun();
			return valet.session?.keepOpen();
		}
		// A second copy of the extension has wrapped the same call.
		if ((shared().owner as Valet | undefined)?.source !== valet.source) return;
		const waiting = valet.openSubagent(opened, parent);
		await reportRun();
		await waiting.keepOpen();
		await valet.close();
	};

	/** No event says who sent a prompt, that it named a template, or that the model changed. The calls pass through unchanged. */
	const overhear = (session: OmpSession | undefined, opened: OmpHost): void => {
		const manager = opened.ctx.sessionManager;
		const report = (where: string) => (error: unknown) => valet.fault(where, error, opened.ctx);
		const waitInPlace = (call: () => unknown): unknown => {
			if (!session || opened.ctx.hasUI) return call();
			return Promise.resolve(call()).then(async (result) => {
				// Several callers can await one run.
				keepingOpen ??= keepOpen(session, host ?? opened).catch(report("prompt"));
				await keepingOpen;
				keepingOpen = undefined;
				return result;
			});
		};
		for (const method of ["prompt", "sendUserMessage"] as const) {
			wrap(session, method, (call, content) => {
				heard[method] = Array.isArray(content) ? content.flatMap(({ text }) => text ?? []).join("\n") : content;
				return method === "prompt" ? waitInPlace(call) : call();
			});
		}
		// In a subagent, the result of a background job starts a turn with no prompt. A release has one of these two.
		wrap(session, "waitForRunEnd", waitInPlace);
		wrap(session, "settleAsyncWork", waitInPlace);
		wrap(session, "abort", (call) => {
			if (!running && valet.session?.mayKeepOpen()) reportRun({ stopped: true }).catch(report("abort"));
			return call();
		});
		wrap(session, "switchSession", (call) => {
			const result = call();
			if (opened.ctx.mode === "tui") redrawn = Promise.allSettled([result]).then(() => sleep(redrawMs));
			return result;
		});
		wrap(manager, "appendModelChange", (call, _model, role) => {
			const result = call();
			// That role marks OMP's own fallback, and ours.
			if (role !== "fallback") valet.attempt("model change", () => valet.session?.tell("ModelChanged", using(opened)));
			return result;
		});
		// Without this call, the wait of a cleared conversation still ends when its retry is due.
		wrap(manager, "appendResetBoundary", (call) => {
			const result = call();
			valet.attempt("clear", () => valet.session?.navigated());
			return result;
		});
		// As it exits, OMP appends under the last entry that it knows, which would hide what another process has done since.
		wrap(manager, "appendCustomEntry", (call, type) =>
			type === "session_exit" && valet.attempt("exit", () => valet.session?.file.outsideWrites()) === "work"
				? ""
				: call(),
		);
	};

	const open = (_: unknown, ctx: OmpContext): void => {
		const { session, isTask } = ompAgentOf(pi, ctx);
		const opened = new OmpHost(pi, ctx, session, isTask);
		opened.redrawn = redrawn;
		opened.onOutput = () => valet.session?.tell("Output", {});
		if (!host) overhear(session, opened);
		host = opened;
		running = 0;
		if (opened.isSubagent) return;
		unwatchName?.();
		valet.open(opened);
		if (valet.session?.lacks("setNames") !== false) return;
		unwatchName = ctx.sessionManager.onSessionNameChanged(() =>
			valet.attempt("rename", () => {
				const name = opened.name();
				if (!name.hostAuto || name.name !== opened.ownName) valet.session?.tell("Renamed", name);
			}),
		);
	};
	on("session_start", open);
	on("session_switch", open);
	// In the releases that give a reason, this is how a user rewinds. The stopped turn that they leave must not run as well.
	on("session_before_branch", ({ reason }) => (reason ? valet.session?.leaveStoppedTurn() : undefined));
	on("session_branch", open);
	on("session_shutdown", () => valet.close(true));
	on("session_tree", () => valet.session?.navigated());
	on("session_compact", () => valet.session?.tell("Compacted", {}));
	on("input", async ({ text }, ctx) => {
		typed = { text, queued: !ctx.isIdle() };
		return { handled: await valet.session?.blocks(text) };
	});
	on("before_agent_start", async ({ prompt, reason }, ctx) => {
		if (reason === "revive" || (host?.instructions === "gathering" && prompt === "")) return;
		// Print mode has no input event to block, and neither has RPC in older releases.
		if (await valet.session?.blocks(prompt)) return ctx.abort();
		host?.prompted();
		const raw = typed?.text ?? heard.prompt;
		// A queued message has this event too, as it is delivered.
		const queued = running > 0 || valet.session?.queue.delivering;
		const injected = queued || prompt === heard.sendUserMessage || (typed?.queued ?? false);
		valet.session?.tell("Input", { slash: raw?.startsWith("/") ? raw : undefined, injected, queued });
		typed = heard.prompt = heard.sendUserMessage = undefined;
	});
	on("agent_start", () => {
		running++;
		reported = retryCancelled = false;
		valet.session?.tell("Started", {});
	});
	on("message_end", ({ message }) => valet.session?.messageEnded(message.role));
	on("auto_retry_start", () => {
		if (host) host.retrying = true;
	});
	on("auto_retry_end", ({ finalError }) => {
		if (host) host.retrying = false;
		retryCancelled = finalError === "Retry cancelled";
	});
	on("agent_end", (end) => {
		running = end.willContinue ? Math.max(0, running - 1) : 0;
		if (host && !end.willContinue) host.retrying = false;
		const isOver =
			!end.willContinue || (running === 0 && host?.stoppedBesideJobs(end, valet.session?.queue.keepsPrompts));
		return isOver && !reported ? reportRun() : undefined;
	});
}

/** Returns a function that lists the models which OMP's own fallback has left, and which have not answered since. */
function watchFallbackChain(on: OmpApi["on"]): () => FailedModel[] {
	let lastFailure: FailedModel | undefined;
	let left: FailedModel[] = [];
	on("message_end", ({ message: { role, provider = "", model: id = "", stopReason, errorMessage = "" } }) => {
		if (role !== "assistant") return;
		lastFailure =
			stopReason === "error"
				? { model: { provider, id }, error: errorMessage, at: new Date().toISOString() }
				: undefined;
		// Once OMP is back on a model, that one and those after it are no longer behind us.
		const back = left.findIndex(({ model }) => isSameModel(model, { provider, id }));
		if (back >= 0) left = left.slice(0, back);
	});
	on("retry_fallback_applied", () => void (lastFailure && left.push(lastFailure)));
	for (const event of ["session_switch", "session_branch"] as const) on(event, () => void left.splice(0));
	return () => left;
}
