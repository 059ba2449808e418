import { type FSWatcher, watch as watchFolder } from "node:fs";
import { basename, dirname } from "node:path";
import { endsOnReply, failedTail } from "./entries.ts";
import { type Host, isSameModel, nameOf, usableModel, using } from "./hosts/host.ts";
import type { Frame, Link } from "./link.ts";
import type {
	Complete,
	Completed,
	Events,
	ExitNotice,
	Footer,
	NameSet,
	Notify,
	Retried,
	Retry,
	ReturnToModel,
	SetName,
	Using,
} from "./protocol.gen.ts";
import type { PromptQueue } from "./queue/prompt-queue.ts";
import { SaveWatch } from "./saving.ts";
import type { SessionFile } from "./session-file.ts";
import { shared } from "./shared.ts";
import { Terminal } from "./terminal.ts";
import { describeModels, fetchUsage, identify, listPlans } from "./usage/fetch.ts";
import { vendorHeaders } from "./usage/plan.ts";

/** During a wait nothing else would show that the engine has hung, or that the session went on elsewhere. */
const watchMs = 10_000;
/** How long a request on a fallback model may wait for the engine's latest word on the way back. */
const returnDecisionMs = 500;

export function failIfSuccessful(code: number): void {
	if (!code) process.exitCode = 1;
}

/** Performs one engine's effects on one session. */
export class Effector {
	/** What to show instead of taking input. */
	inputBlocked?: string;
	keepOpen = false;
	exitNotice?: ExitNotice;
	readonly saving: SaveWatch;
	private readonly host: Host;
	private readonly link: Link;
	private readonly file: SessionFile;
	private readonly queue: PromptQueue;
	/** Set in a subagent that shares its parent's process, and so its terminal. The parent speaks for it. */
	private readonly silent: boolean;
	/** Tells the engine if the tools, the permissions or the directory have changed. */
	private readonly reportChanges: () => void;
	private readonly terminal: Terminal;
	private readonly calls = new Map<number, AbortController>();
	private watch?: NodeJS.Timeout;
	private fileWatcher?: FSWatcher;
	/** Kept, because the footer must be cleared even when Pi has disposed of the session's context. */
	private footerUi?: Host["ctx"]["ui"];
	private readonly footerKeys = new Set<string>();
	private wayBack?: ReturnToModel;
	private unhook?: () => void;
	private switching = false;
	private stopped = false;

	constructor(
		host: Host,
		link: Link,
		file: SessionFile,
		queue: PromptQueue,
		silent: boolean,
		reportChanges: () => void,
	) {
		this.host = host;
		this.link = link;
		this.file = file;
		this.queue = queue;
		this.silent = silent;
		this.reportChanges = reportChanges;
		this.saving = new SaveWatch(host, file, (cause) => this.answer("SaveFailed", { cause }));
		this.terminal = new Terminal(host, (method, params) => {
			// The engine must know of a change that came while its list was open.
			if (method === "Chosen" && !this.stopped) reportChanges();
			// The picker may outlast this engine, and the next can take its choice.
			if (method === "TerminalReturned") link.post(method, params);
			else this.answer(method, params);
		});
	}

	stop(): void {
		this.stopped = true;
		this.keepOpen = false;
		this.inputBlocked = this.wayBack = this.exitNotice = undefined;
		for (const call of this.calls.values()) call.abort();
		for (const key of this.footerKeys) this.footer({ key, text: "" });
		this.unhook?.();
		this.fileWatcher?.close();
		this.saving.stop();
		this.terminal.close();
	}

	async perform(frame: Frame): Promise<void> {
		const { host } = this;
		const { method, params, seq } = frame;
		// The engine must have seen every event, or it may be acting against the user's latest word.
		const current = (): boolean => seq === this.link.seq;
		if (this.silent && (method === "Footer" || method === "KeepOpen")) shared().owner?.session?.subagentHasNews?.();
		switch (method) {
			case "Notify":
				return this.notify(params);
			case "Footer":
				return this.footer(params);
			case "Alert":
				if (host.ctx.mode === "tui") process.stdout.write(params.sequence);
				else if (!host.ctx.hasUI && process.stderr.isTTY) process.stderr.write(params.sequence);
				return;
			case "ExitNotice":
				this.exitNotice = params;
				return;
			case "Append":
				return this.wentOnElsewhere() ? undefined : host.pi.appendEntry(params.customType, params.data);
			case "Complete":
				return this.answer("Completed", await this.complete(params));
			case "Cancel":
				return this.calls.get(params.id)?.abort();
			case "SetName":
				return this.answer("NameSet", { id: params.id, result: this.setName(params, current()), ...host.name() });
			case "HostTitler":
				return host.allowTitler(params.on);
			case "Identify":
				this.reportChanges();
				return this.answer("Identified", await identify(host, params));
			case "FetchUsage":
				return this.answer("UsageFetched", await fetchUsage(host, params));
			case "DescribeModels":
				return this.answer("ModelsDescribed", { models: await describeModels(host, params.models) });
			case "ListPlans":
				return this.answer("PlansListed", { models: await listPlans(host, params) });
			case "CheckPlan":
				return this.answer("PlanChecked", await fetchUsage(host, params));
			case "Choose":
				return this.meanwhile(method, this.terminal.choose(params));
			case "LendTerminal":
				return this.meanwhile(method, this.terminal.lend(params));
			case "SwitchSession":
				return this.meanwhile(method, this.terminal.switchSession(params, this.queue));
			case "Paste":
				return this.terminal.paste(params);
			case "SendPrompt":
				return this.meanwhile(method, this.terminal.sendPrompt(params));
			case "SwitchModel":
				return this.switchModel(params);
			case "ReturnToModel":
				return this.scheduleReturn(params);
			case "Retry": {
				const result = await this.retry(params, current).catch((error) => this.refuse(error));
				if (result === "accepted") this.saving.start();
				return this.answer("Retried", { result });
			}
			case "SetQueue":
				return this.queue.set(params);
			case "SaveQueue":
				return this.queue.saveAlways();
			case "WatchFile":
				return this.watchFile(params.path);
			case "KeepOpen":
				this.keepOpen = params.on;
				if (params.failed) process.once("exit", failIfSuccessful);
				return;
			case "BlockInput":
				this.inputBlocked = params.text;
				return;
			case "Reload":
				await host.reload();
				// Another extension may have cancelled the switch. The engine then lets input through.
				return this.stopped ? shared().owner?.session?.showNewestWork?.(params.notice) : undefined;
			case "Welcome":
			case "Ack":
			case "ShowNewestWork":
				// The link and the session have dealt with these.
				return;
			default:
				frame satisfies never;
		}
	}

	notify({ text, level }: Notify): void {
		const { ctx, redrawn } = this.host;
		if (redrawn) redrawn.then(() => ctx.ui.notify(text, level)).catch(() => process.stderr.write(`${text}\n`));
		else if (ctx.hasUI && ctx.ui.notify) ctx.ui.notify(text, level);
		else if (!this.silent) process.stderr.write(`${text}\n`);
	}

	/** Whoever waits for the effects to be performed must not wait for the user. */
	private meanwhile(method: string, work: Promise<void>): void {
		work.catch((error) => this.link.listener?.fault(method, error));
	}

	private answer<M extends keyof Events>(method: M, params: Events[M]): void {
		if (!this.stopped) this.link.post(method, params);
	}

	private footer({ key = "", text, waiting }: Footer): void {
		if (waiting) this.watch ??= setInterval(() => this.lookAround(), watchMs).unref();
		else if (key === "") this.watch = void clearInterval(this.watch);
		this.footerKeys.add(key);
		this.footerUi ??= this.host.ctx.ui;
		this.footerUi.setStatus?.(key ? `pi-valet-${key}` : "pi-valet", text || undefined);
	}

	private watchFile(path: string): void {
		const ping = (): void => this.answer("Ping", {});
		this.fileWatcher?.close();
		try {
			this.fileWatcher = watchFolder(dirname(path), { persistent: false }, (_, name) => {
				if (!name || name.startsWith(basename(path))) ping();
			}).on("error", () => {});
		} catch {
			// The system has no watches left, so the engine looks only when a run starts.
		}
	}

	private async lookAround(): Promise<void> {
		try {
			this.reportChanges();
			this.link.post("Ping", {});
			if (this.inputBlocked || this.wentOnElsewhere() || (await this.reloadAfterOutsideNotes())) return;
			// In case the host has not said so.
			if (this.host.ctx.isIdle() && !this.switching) this.link.post("ModelChanged", using(this.host));
		} catch (error) {
			this.link.listener?.fault("wait", error);
		}
	}

	/** If so, nothing may be written here, and the engine is told. */
	private wentOnElsewhere(): boolean {
		if (this.file.outsideWrites() !== "work") return false;
		this.answer("WentOnElsewhere", {});
		return true;
	}

	/** The wait goes on in the reloaded session, which also has any name that was given meanwhile. */
	private async reloadAfterOutsideNotes(): Promise<boolean> {
		const { host, file } = this;
		if (!host.needsWholeFile || !host.ctx.hasUI || !host.ctx.isIdle() || file.outsideWrites() !== "notes") return false;
		file.forgetNotes();
		await host.reload();
		return true;
	}

	private setName({ name, expect, record }: SetName, current: boolean): NameSet["result"] {
		if (this.wentOnElsewhere()) return "behind";
		this.host.adoptOutsideName?.();
		if (this.host.name().name !== expect) return "taken";
		if (!current) return "stale";
		// The record goes first: a name without one would pass for the user's.
		this.host.pi.appendEntry(record.customType, record.data);
		this.host.setName(name);
		return "set";
	}

	private async retry({ failureId, model, nextPrompt }: Retry, current: () => boolean): Promise<Retried["result"]> {
		const { ctx } = this.host;
		if (this.file.outsideWrites() === "work") return "behind";
		// A change is an event, so the engine makes its check again.
		const stillWanted = (): boolean => {
			this.reportChanges();
			return current() && !this.stopped && this.file.outsideWrites() !== "work";
		};
		if ((await this.reloadAfterOutsideNotes()) || !stillWanted()) return "stale";
		if (!ctx.isIdle() || this.queue.isAdding) return "busy";
		const sameModel = !model || isSameModel(ctx.model, model);
		if (nextPrompt && sameModel && endsOnReply(ctx.sessionManager, failureId)) return this.queue.startNext(stillWanted);
		const failed = failedTail(ctx.sessionManager, failureId);
		if (!sameModel || !failed) return "moved";
		return this.host.retry(failed, stillWanted);
	}

	private refuse(error: unknown): "refused" {
		this.link.listener?.fault("Retry", error);
		return "refused";
	}

	private async switchModel({ model, thinking }: Using): Promise<void> {
		this.switching = true;
		try {
			const found = usableModel(this.host, model);
			if (found && !this.wentOnElsewhere()) await this.host.switchModel(found, thinking);
		} finally {
			this.switching = false;
			this.answer("ModelSwitched", using(this.host));
		}
	}

	private scheduleReturn(wayBack: ReturnToModel): void {
		this.wayBack = wayBack.at ? wayBack : undefined;
		if (wayBack.at) this.unhook ??= this.host.beforeEachRequest(() => this.returnIfDue());
		else this.unhook = void this.unhook?.();
	}

	private async returnIfDue(): Promise<void> {
		await this.link.drained(returnDecisionMs);
		const { wayBack } = this;
		if (!wayBack?.at || Date.now() < Date.parse(wayBack.at)) return;
		this.wayBack = undefined;
		await this.switchModel(wayBack).catch((error) => this.link.listener?.fault("ReturnToModel", error));
	}

	private async complete(request: Complete): Promise<Completed> {
		const { id } = request;
		const model = request.models.map((wanted) => usableModel(this.host, wanted)).find(Boolean);
		const result = { id, model: nameOf(model), text: "", truncated: false };
		if (!model) return { ...result, error: "no model is available" };
		const call = new AbortController();
		this.calls.set(id, call);
		try {
			const reply = await this.host.complete(model, request, {
				signal: call.signal,
				headers: vendorHeaders(model, this.host.ctx.sessionManager.getSessionId()),
			});
			if (reply.stopReason === "error" || reply.stopReason === "aborted") throw new Error(reply.errorMessage);
			if (!this.stopped && !this.inputBlocked && this.file.outsideWrites() !== "work") this.host.recordUsage(reply);
			const text = reply.content.map((block) => (block.type === "text" ? block.text : "")).join("");
			return { ...result, text, truncated: reply.stopReason === "length" };
		} catch (error) {
			return { ...result, error: (error as Error).message || "the request failed" };
		} finally {
			this.calls.delete(id);
		}
	}
}
