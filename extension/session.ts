import { Effector } from "./effector.ts";
import { backwards, type Entry, isRecord, slim } from "./entries.ts";
import type { Host } from "./hosts/host.ts";
import type { Frame, Link, Listener } from "./link.ts";
import type { Events, Settled, Using } from "./protocol.gen.ts";
import type { Shared } from "./valet.ts";

const entriesPerEvent = 250;
/** OMP allows a shutdown handler 2 s. */
const longestWaitMs = 1800;

/** Reports one open session to the engine. */
export class Session implements Listener {
	readonly host: Host;
	private readonly link: Link;
	private readonly shared: Shared;
	private effector: Effector;
	private lastSent?: string;
	private hadHistory?: boolean;
	/** Set until the engine has said whether `pi-valet resume` is running this session. */
	private mayBeRunElsewhere = false;

	constructor(host: Host, link: Link, shared: Shared) {
		this.host = host;
		this.link = link;
		this.shared = shared;
		this.effector = new Effector(host, link, shared);
	}

	open(): void {
		// The host's titler may start with the first prompt, before the engine has said who names.
		this.host.allowTitler(false);
		this.link.listener = this;
		this.link.start();
		this.report(false);
	}

	close(): void {
		this.link.post("Closed", {});
		this.link.listener = undefined;
		this.effector.stop();
	}

	perform(frame: Frame): Promise<void> | void {
		return this.effector.perform(frame);
	}

	restarted(): void {
		this.effector.stop();
		this.effector = new Effector(this.host, this.link, this.shared);
		this.report(true);
	}

	failed(message: string): void {
		this.effector.stop();
		this.host.allowTitler(true);
		if (this.shared.warned !== message) this.effector.notify({ text: message, level: "warning" });
		this.shared.warned = message;
	}

	/** Posts an event, after the entries that came before it. */
	tell<M extends keyof Events>(method: M, params: Events[M]): void {
		this.sendEntries();
		this.link.post(method, params);
	}

	using(): Using {
		const { model } = this.host.ctx;
		return {
			model: { provider: model?.provider ?? "", id: model?.id ?? "" },
			thinking: this.host.pi.getThinkingLevel() ?? "off",
		};
	}

	/** A host stores a message after its handlers have run. */
	messageEnded(): void {
		setTimeout(() => this.link.listener === this && this.sendEntries()).unref();
	}

	async settled(refusal: Omit<Settled, "guards">): Promise<void> {
		this.tell("Settled", { ...refusal, guards: this.host.guards() });
		await this.finishHeadlessWork();
	}

	navigated(): void {
		this.link.post("Navigated", {});
		this.sendEntries();
	}

	async command(name: string, args: string): Promise<void> {
		if (this.link.failure) this.effector.notify({ text: this.link.failure, level: "warning" });
		this.host.adoptOutsideName?.();
		this.tell("Command", { name, args, ...this.using() });
		await this.finishHeadlessWork();
		this.exitIfHeldWithoutUi();
	}

	/** Print mode exits as soon as its handlers return, which would lose the notice and the saved wait. */
	async finishHeadlessWork(): Promise<void> {
		if (!this.host.ctx.hasUI) await this.link.quiet(longestWaitMs);
	}

	/** Whether input must not reach the agent now. If so, the user is told and gets the text back. */
	async holds(text: string): Promise<boolean> {
		if (this.mayBeRunElsewhere) await this.link.quiet(longestWaitMs);
		this.mayBeRunElsewhere = false;
		const { held } = this.effector;
		if (!held) return false;
		const { ui } = this.host.ctx;
		this.exitIfHeldWithoutUi();
		// The host clears its editor once the input counts as handled, and the notice has it draw the text again.
		setTimeout(() => {
			ui.setEditorText(text);
			ui.notify(held, "warning");
		});
		return true;
	}

	/** Print mode would report success, and OMP's exit hook would append to a file that another OMP is writing. */
	private exitIfHeldWithoutUi(): void {
		const { held } = this.effector;
		if (!held || this.host.ctx.hasUI) return;
		this.effector.notify({ text: held, level: "warning" });
		(process as unknown as { reallyExit(code: number): never }).reallyExit(1);
	}

	/** Whatever this host appended before it reloaded hangs from an old entry, and would hide the headless work. */
	async finishTakeover(notice: string): Promise<void> {
		const tree = this.host.ctx.sessionManager;
		const last = (tree.getEntries() as Entry[]).findLast(({ message }) => message);
		if (last && ![...backwards(tree)].some(({ id }) => id === last.id)) {
			await this.host.moveTo(last.id);
			// A move lasts only once something has been appended after it.
			this.host.pi.appendEntry("pi-valet-takeover", { v: 1 });
		}
		this.effector.notify({ text: notice, level: "info" });
	}

	private report(restarted: boolean): void {
		const { ctx } = this.host;
		const entries = ctx.sessionManager.getEntries() as Entry[];
		const records = entries.filter(isRecord);
		const header = ctx.sessionManager.getHeader();
		this.hadHistory ??= entries.some((entry) => entry.message?.role === "user");
		this.mayBeRunElsewhere = records.some((entry) => entry.customType === "pi-valet-wait");
		this.link.epoch++;
		this.lastSent = undefined;
		this.link.post("Opening", {});
		this.postEntries(records, false);
		this.tell("Opened", {
			sessionId: ctx.sessionManager.getSessionId(),
			cwd: ctx.cwd,
			createdAt: new Date(Date.parse(header?.timestamp ?? "") || Date.now()).toISOString(),
			mode: ctx.mode,
			stored: Boolean(ctx.sessionManager.getSessionFile()),
			forked: Boolean(header?.parentSession),
			hadHistory: this.hadHistory,
			restarted,
			busy: !ctx.isIdle(),
			canRetry: this.host.canRetry,
			guards: this.host.guards(),
			others: this.host.otherCommands(),
			...this.host.name(),
			...this.using(),
		});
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
				...this.using(),
			});
		}
	}
}
