import { setTimeout as sleep } from "node:timers/promises";
import { Effector } from "./effector.ts";
import { backwards, type Entry, failedTail, isRecord, newestOffBranch, slim } from "./entries.ts";
import { type Host, missingInBoth, using } from "./hosts/host.ts";
import { type Frame, type Link, type Listener, longestDecisionMs } from "./link.ts";
import { hostLock } from "./lock.ts";
import { log } from "./log.ts";
import {
	type Events,
	type ExitNotice,
	entryTypes,
	type Missing,
	type Opened,
	type Parent,
	type Settled,
	waitFlag,
} from "./protocol.gen.ts";
import { PromptQueue } from "./queue/prompt-queue.ts";
import { SessionFile } from "./session-file.ts";
import { shared } from "./shared.ts";
import { isStartedByAgent } from "./started-by.ts";

const entriesPerEvent = 250;
/** OMP allows a shutdown handler 2 s. */
const longestWaitMs = 1800;
const keptOpenPollMs = 100;

export const waitsForQuota: boolean = process.argv.some((arg) => arg.split("=")[0] === `--${waitFlag}`);

/** Reports one open session to the engine. */
export class Session implements Listener {
	readonly host: Host;
	readonly file: SessionFile;
	readonly queue: PromptQueue;
	private readonly link: Link;
	private readonly parent?: Parent;
	private readonly missing: Missing[];
	private effector: Effector;
	/** The id under which the engine knows the session. */
	private id?: string;
	private reportedConditions?: string;
	private lastSent?: string;
	private lastCommand?: { name: string; seq: number };
	private hadHistory?: boolean;
	/** Set until the engine has said whether `pi-valet resume` is running this session. */
	private mayBeRunElsewhere = false;
	/** How the last run ended, for as long as its caller is kept waiting. */
	private keptOpen?: Settled;
	private lastRun: Settled = { headers: {} };

	constructor(host: Host, link: Link, parent: Parent | undefined) {
		this.host = host;
		this.link = link;
		this.parent = parent;
		this.missing = [...missingInBoth(host), ...host.missing(), ...host.logins.missing()];
		this.file = new SessionFile(host.ctx.sessionManager);
		this.queue = new PromptQueue(host, this.lacks("keepQueue") ? undefined : host.queue, {
			report: (queued) => link.post("Queued", queued),
			mayWrite: () => !this.effector.inputBlocked && this.file.outsideWrites() !== "work",
			isUpToDate: () => this.file.outsideWrites() === "none",
			later: (where, work) => this.later(where, work),
		});
		this.effector = this.newEffector();
	}

	open(): void {
		// The host's titler may start with the first prompt, before the engine has said who names.
		this.host.allowTitler(false);
		this.link.listener = this;
		this.link.start();
		try {
			if (this.host.ctx.hasUI && !this.lacks("readSession")) this.queue.open();
			this.report(false);
		} catch (error) {
			this.host.allowTitler(true);
			throw error;
		}
	}

	close(): void {
		this.link.post("Closed", {});
		this.link.listener = undefined;
		this.effector.stop();
		this.queue.close();
	}

	async perform(frame: Frame): Promise<void> {
		if (frame.method === "ShowNewestWork") return this.showNewestWork(frame.params.notice);
		await this.effector.perform(frame);
		if (frame.method === "Append" || frame.method === "SetName") this.reportMove();
	}

	restarted(handled: number): void {
		this.effector.stop();
		this.effector = this.newEffector();
		this.report(true);
		// It is not sent again, since it may have been carried out in part.
		if (this.lastCommand && this.lastCommand.seq > handled) {
			const text = `pi-valet restarted before it had answered /${this.lastCommand.name}. Give the command again.`;
			this.effector.notify({ text, level: "warning" });
		}
		if (this.keptOpen && this.host.ctx.isIdle()) this.tell("Settled", this.keptOpen);
	}

	failed(message: string): void {
		this.effector.stop();
		this.host.allowTitler(true);
		if (shared().warned !== message) this.effector.notify({ text: message, level: "warning" });
		shared().warned = message;
		const text = "The queued prompts will not run now. They are saved with the session, until it is opened again.";
		if (this.queue.keepsPrompts) this.effector.notify({ text, level: "warning" });
		this.queue.close();
	}

	/** The engine logs an exception and words the warning. Without one, the user has been told that pi-valet is off. */
	fault(where: string, error: unknown): void {
		if (this.link.failure) log("fault", { where, error: (error as Error)?.name ?? "" });
		this.link.post("Fault", {
			where,
			message: String(error),
			harmless: this.link.listener !== this || this.isDisposed(),
		});
	}

	lacks(ability: Missing["ability"]): boolean {
		return this.missing.some((missing) => missing.ability === ability || missing.ability === "readSession");
	}

	/** Posts an event, after the entries that came before it. */
	tell<M extends keyof Events>(method: M, params: Events[M]): void {
		if (this.lacks("readSession")) return;
		if (method === "Input" && !(params as Events["Input"]).queued) this.queue.noteInput();
		if (method === "Started") this.reportMove();
		if (method === "Settled" || method === "Command") this.reportChanges();
		this.sendEntries();
		this.link.post(method, params);
	}

	/** A host stores a message after its handlers have run. The engine never sees a tool's result. */
	messageEnded(role: string | undefined): void {
		if (this.lacks("readSession")) return;
		this.later("message_end", () => {
			if (role !== "toolResult") this.sendEntries();
			this.effector.saving.awaitWrite().catch((error) => this.fault("message_end", error));
		});
	}

	async settled(run: Settled): Promise<void> {
		this.lastRun = run;
		const { saving } = this.effector;
		if (saving.isBehind()) await saving.awaitWrite();
		saving.stop();
		this.queue.sync();
		this.tell("Settled", run);
		if (this.queue.isUndecided) this.releaseQueue(!run.stopped).catch((error) => this.fault("queue", error));
		await this.finishHeadlessWork();
	}

	/** A failure that starts no wait leaves the queue to the host. */
	private async releaseQueue(goOn: boolean): Promise<void> {
		await this.link.drained(longestDecisionMs);
		if (this.link.listener === this && this.queue.isUndecided && this.host.ctx.isIdle()) await this.queue.release(goOn);
	}

	/** Whether a caller may be kept waiting for a turn that a quota has stopped. */
	mayKeepOpen(): boolean {
		return !this.host.ctx.hasUI && (waitsForQuota || this.parent !== undefined) && !this.lacks("waitInPlace");
	}

	/** In a run with no UI, resolves when the wait for quota is over. Until then the caller must not see the failure. */
	async keepOpen(): Promise<void> {
		if (this.keptOpen || !this.mayKeepOpen() || !failedTail(this.host.ctx.sessionManager)) return;
		for (this.keptOpen = this.lastRun; this.keptOpen; await sleep(keptOpenPollMs)) {
			await this.link.drained(longestDecisionMs);
			if (this.link.listener !== this || (!this.effector.keepOpen && this.host.ctx.isIdle())) break;
		}
		this.keptOpen = undefined;
	}

	/** For a host that starts a retry only once the handler that keeps it open has returned. */
	letRunStart(): void {
		this.keptOpen = undefined;
	}

	asParent(): Parent | undefined {
		if (this.link.failure || this.lacks("readSession") || !(this.host.ctx.hasUI || this.mayKeepOpen()))
			return undefined;
		// A subagent's own subagents show their waits in the session that the user sees.
		const tree = this.host.ctx.sessionManager;
		const { sessionId, stored } = this.parent ?? {
			sessionId: tree.getSessionId(),
			stored: Boolean(tree.getSessionFile()),
		};
		return { sessionId, stored, pid: process.pid, lock: hostLock()?.name };
	}

	subagentHasNews(): void {
		this.link.post("Ping", {});
	}

	exitNotice(): ExitNotice | undefined {
		return this.effector.exitNotice;
	}

	navigated(): void {
		this.link.post("Navigated", {});
		if (!this.lacks("readSession")) this.sendEntries();
	}

	/** Ends the wait, if there is one, and has that saved while the host still has this session. */
	async leaveStoppedTurn(): Promise<void> {
		if (this.lacks("readSession") || !failedTail(this.host.ctx.sessionManager)) return;
		this.link.post("Navigated", {});
		await this.link.drained(longestWaitMs);
	}

	async command(name: string, args: string): Promise<void> {
		const off =
			this.link.failure ?? (this.lacks("readSession") && "pi-valet cannot work in this host. Run `pi-valet doctor`.");
		if (off) return this.effector.notify({ text: off, level: "warning" });
		if (!this.lacks("setNames")) this.host.adoptOutsideName?.();
		if (this.file.outsideWrites() === "work") this.tell("WentOnElsewhere", {});
		this.tell("Command", { name, args, ...using(this.host) });
		this.lastCommand = { name, seq: this.link.seq };
		await this.finishHeadlessWork();
		this.exitIfBlockedWithoutUi();
	}

	/** Print mode exits as soon as its handlers return, which would lose the notice and the saved wait. */
	async finishHeadlessWork(): Promise<void> {
		if (!this.host.ctx.hasUI) await this.link.drained(longestWaitMs);
	}

	/** Whether input must not reach the agent now. If so, the user is told and gets the text back. */
	async blocks(text: string): Promise<boolean> {
		if (this.mayBeRunElsewhere) await this.link.drained(longestWaitMs);
		this.mayBeRunElsewhere = false;
		const { inputBlocked } = this.effector;
		if (!inputBlocked) return false;
		this.exitIfBlockedWithoutUi();
		// The host clears its editor once the input counts as handled, and the notice has it draw the text again.
		this.later("input", () => {
			this.host.ctx.ui.setEditorText?.(text);
			this.effector.notify({ text: inputBlocked, level: "warning" });
		});
		return true;
	}

	/** Whatever a host appends under an old entry hides the work that another process has done since. */
	async showNewestWork(notice: string): Promise<void> {
		const tree = this.host.ctx.sessionManager;
		const newest = newestOffBranch(tree.getEntries() as Entry[], tree);
		if (newest) {
			await this.host.moveTo(newest.id);
			this.host.pi.appendEntry(entryTypes.takeover, { v: 1 });
		}
		this.effector.notify({ text: notice, level: "info" });
	}

	/** When OMP finds that another process writes to its session, it goes on in a copy with a new id, and tells nobody. */
	private reportMove(): void {
		if (this.link.listener !== this) return;
		const tree = this.host.ctx.sessionManager;
		const sessionId = tree.getSessionId();
		if (sessionId === this.id || tree.getHeader()?.parentSession !== this.id) return;
		this.id = sessionId;
		this.link.post("MovedToCopy", { sessionId, file: tree.getSessionFile() ?? "" });
		this.queue.sync();
	}

	/** No event tells of a change of the tools, the permissions or the directory. */
	private reportChanges(): void {
		if (this.link.listener !== this || this.lacks("readSession")) return;
		this.reportMove();
		const conditions = this.conditions();
		if (
			this.host.ctx.sessionManager.getSessionId() !== this.id ||
			JSON.stringify(conditions) === this.reportedConditions
		)
			return;
		this.reportedConditions = JSON.stringify(conditions);
		this.link.post("GuardsChanged", conditions);
	}

	private newEffector(): Effector {
		return new Effector(this.host, this.link, this.file, this.queue, this.parent?.pid === process.pid, () =>
			this.reportChanges(),
		);
	}

	/** An uncaught throw in a timer would end the host. */
	private later(where: string, work: () => void): void {
		setTimeout(() => {
			try {
				if (this.link.listener === this) work();
			} catch (error) {
				this.fault(where, error);
			}
		}).unref();
	}

	/** Pi's context throws once its session has been replaced. */
	private isDisposed(): boolean {
		try {
			return this.host.ctx.cwd === undefined;
		} catch {
			return true;
		}
	}

	private conditions(): Events["GuardsChanged"] {
		const { cwd, sessionManager } = this.host.ctx;
		return { guards: this.guards(), cwd, file: sessionManager.getSessionFile() };
	}

	private guards(): Opened["guards"] {
		return this.lacks("readPermissions") ? { tools: [] } : this.host.guards();
	}

	/** Print mode would report success, and OMP's exit hook would append to a file that another OMP is writing. */
	private exitIfBlockedWithoutUi(): void {
		const { inputBlocked } = this.effector;
		if (!inputBlocked || this.host.ctx.hasUI) return;
		this.effector.notify({ text: inputBlocked, level: "warning" });
		(process as unknown as { reallyExit(code: number): never }).reallyExit(1);
	}

	private report(restarted: boolean): void {
		const { host, link } = this;
		link.epoch++;
		this.lastSent = undefined;
		link.post("Opening", {});
		const aboutHost = {
			cwd: host.ctx.cwd,
			mode: host.ctx.mode,
			restarted,
			missing: this.missing,
			canSwitchModel: host.canSwitchModel && !this.lacks("askModel"),
			parent: this.parent,
			startedByAgent: isStartedByAgent(host.ctx),
			queued: this.queue.describe(),
			followUpKey: this.queue.followUpKey,
			guards: this.guards(),
			others: this.lacks("seeExtensions") ? [] : host.otherCommands(),
			...(this.lacks("setNames") ? { name: "", hostAuto: false } : host.name()),
			...using(host),
		};
		link.post("Opened", { ...aboutHost, ...(this.lacks("readSession") ? {} : this.reportEntries()) } as Opened);
	}

	/** Sends the session's entries, and returns what else the engine needs to know of it. */
	private reportEntries(): Partial<Opened> {
		const { ctx } = this.host;
		const tree = ctx.sessionManager;
		const entries = tree.getEntries() as Entry[];
		const records = entries.filter(isRecord);
		const header = tree.getHeader();
		this.hadHistory ??= entries.some((entry) => entry.message?.role === "user");
		this.mayBeRunElsewhere = records.some((entry) => entry.customType === entryTypes.wait);
		const stopped = failedTail(tree) !== undefined;
		this.postEntries(records, false);
		this.sendEntries();
		this.id = tree.getSessionId();
		this.reportedConditions = JSON.stringify(this.conditions());
		return {
			sessionId: this.id,
			file: tree.getSessionFile(),
			createdAt: new Date(Date.parse(header?.timestamp ?? "") || Date.now()).toISOString(),
			stored: Boolean(tree.getSessionFile()),
			forked: Boolean(header?.parentSession),
			hadHistory: this.hadHistory,
			busy: !ctx.isIdle(),
			behind: (stopped || this.mayBeRunElsewhere) && this.file.outsideWrites() === "work",
			newerWork: stopped && newestOffBranch(entries, tree) !== undefined,
		};
	}

	/** Sends the part of the branch that is new, or all of it if the last entry sent is no longer on it. */
	private sendEntries(): void {
		const lines: object[] = [];
		let reset = this.lastSent !== undefined;
		const tree = this.host.ctx.sessionManager;
		for (const entry of backwards(tree)) {
			if (entry.id === this.lastSent) {
				reset = false;
				break;
			}
			const line = slim(entry);
			if (line) lines.push(line);
		}
		this.lastSent = tree.getLeafId() ?? undefined;
		this.postEntries(lines.reverse(), reset);
	}

	private postEntries(lines: object[], reset: boolean): void {
		for (let i = 0; i < lines.length || (reset && i === 0); i += entriesPerEvent) {
			this.link.post("Entries", {
				lines: lines.slice(i, i + entriesPerEvent),
				reset: reset && i === 0,
				replay: reset,
				...using(this.host),
			});
		}
	}
}
