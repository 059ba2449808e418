import type { Entry } from "../entries.ts";
import type { Host } from "../hosts/host.ts";
import { wrap } from "../hosts/wrap.ts";
import type { Queued, Retried, SetQueue } from "../protocol.gen.ts";
import {
	all,
	empty,
	type HostQueue,
	isUsers,
	joined,
	type Message,
	only,
	promptsIn,
	type Queues,
	textOf,
} from "./host-queue.ts";
import { SavedQueue } from "./saved-queue.ts";
import { QueueWhileIdle } from "./while-idle.ts";

/** What the queue needs of its session. */
export interface QueueOwner {
	report(queued: Queued): void;
	/** Whether the session's file is this host's to write to. */
	mayWrite(): boolean;
	/** Whether the file has nothing that this host has not loaded. */
	isUpToDate(): boolean;
	/** Does some work once the host has finished what it is doing, unless the session is closed by then. */
	later(where: string, work: () => void): void;
}

/** Keeps the prompts that are queued behind a stopped turn in the host's own queue, and out of the limit. */
export class PromptQueue {
	/** Is set from our start of a queued prompt until its reply. */
	delivering = false;
	private readonly host: Host;
	private readonly owner: QueueOwner;
	/** It is absent if the host lacks a call. Saved prompts can then still go back to the editor. */
	private readonly queue?: HostQueue;
	private readonly saved: SavedQueue;
	private readonly whileIdle?: QueueWhileIdle;
	private undo: (() => void)[] = [];
	/** What the session was saved with, until the engine says what becomes of it. */
	private loaded?: Queues & { returned: boolean };
	/** What the engine has said. Without that, the queue is kept back only after a failure. */
	private order?: SetQueue;
	/** The messages that were queued when it was paused. Later ones belong to the message that has ended the wait. */
	private paused?: Set<Message>;
	/** Those messages as of a new one, since more may be queued before the engine has answered it. */
	private beforeInput?: Set<Message>;
	/** Once a subagent has waited, a run may last for hours, so even the host's own queue is saved. */
	private savesAlways = false;
	/** A host takes a prompt from its queue some time before it stores it. Until then the saved queue must keep it. */
	private awaitsStoring = false;
	private lastReply?: "failed" | "aborted" | "calledTools";
	private reported = 0;

	constructor(host: Host, queue: HostQueue | undefined, owner: QueueOwner) {
		this.host = host;
		this.queue = queue;
		this.owner = owner;
		this.saved = new SavedQueue(host);
		this.whileIdle =
			queue && new QueueWhileIdle(queue, () => (this.order ? this.order.state === "kept" : this.isUndecided));
	}

	/** Whether a reply has failed, and the engine has yet to say what that means for the queue. */
	get isUndecided(): boolean {
		return !this.order && this.lastReply === "failed";
	}

	open(): void {
		const { queue } = this;
		this.loaded = this.saved.load(this.host.ctx.sessionManager.getEntries() as Entry[]);
		if (!queue) return;
		const { session } = queue;
		const changed = (): void => void (this.isSaved && this.owner.later("queue", () => this.sync()));
		const noted = (call: () => unknown): unknown => {
			changed();
			return call();
		};
		this.undo = [
			...queue.gate((which) => this.admits(which), changed),
			...(this.whileIdle?.install(this.host.ctx.ui) ?? []),
			wrap(session, "clearQueue", noted),
			wrap(session.agent, "steer", noted),
			wrap(session.agent, "followUp", noted),
			session.agent.subscribe(({ type, message }) => {
				if (type !== "message_end" || !message) return;
				if (message.role === "assistant" || isUsers(message)) this.awaitsStoring = false;
				if (message.role === "assistant") this.replied(message);
				else if (message.role !== "toolResult") changed();
			}),
		];
	}

	/** What is kept back stays on record only. A host may carry its queue over to a fork, or through a reload. */
	close(): void {
		const { isSaved } = this;
		this.order = this.lastReply = undefined;
		this.savesAlways = this.awaitsStoring = false;
		if (isSaved) this.queue?.replace(empty());
		for (const undo of this.undo.splice(0).reverse()) undo();
	}

	/** For an engine that knows nothing yet. */
	describe(): Queued {
		this.reported = this.count();
		return { count: this.reported, returned: this.loaded?.returned, kept: this.order?.state === "kept" };
	}

	/** Saves the queue if a wait calls for that, and tells the engine of a change in what is kept back. */
	sync(): void {
		if (this.isSaved && this.queue && !this.awaitsStoring) this.save(this.queue.read());
		const count = this.count();
		if (count !== this.reported && !this.loaded) this.owner.report({ count });
		this.reported = count;
	}

	async set(order: SetQueue): Promise<void> {
		if (order.state === "released") return this.release(true);
		if (order.state === "returned") return this.giveBack(order);
		this.order = order;
		const { queue, loaded } = this;
		if (!queue) return;
		if (loaded && !loaded.returned && this.owner.isUpToDate()) {
			this.loaded = undefined;
			queue.replace(joined(loaded, queue.read()));
		} else {
			this.dropLoaded();
		}
		if (loaded) this.reported = order.count;
		this.paused =
			order.state === "paused" ? (this.paused ?? this.beforeInput ?? new Set(all(queue.read()))) : undefined;
		if (this.paused) this.beforeInput = undefined;
		this.sync();
	}

	/** Is called for a message that is sent at once. */
	noteInput(): void {
		if (this.queue && this.order?.state === "kept") this.beforeInput = new Set(all(this.queue.read()));
	}

	saveAlways(): void {
		this.savesAlways = true;
		this.dropLoaded();
		this.sync();
	}

	/** Leaves the queue to the host, which would have gone on with it by now. */
	async release(goOn: boolean): Promise<void> {
		const wasKeptBack = this.queue && this.isKeepingBack && promptsIn(this.queue.read()).length > 0;
		if (this.order && !this.loaded) this.save(empty());
		this.order = this.paused = this.beforeInput = this.lastReply = undefined;
		this.sync();
		if (goOn && wasKeptBack && this.host.ctx.isIdle()) await this.startNext(() => true);
	}

	/** For a switch, which drops the host's queue. One that is saved stays with its session. */
	emptyIntoEditor(): void {
		if (!this.queue || this.isSaved) return;
		this.putInEditor(this.queue.read(), this.queue);
		this.queue.replace(empty());
	}

	/** What queues a prompt during a wait, as the user knows it. */
	get followUpKey(): string | undefined {
		if (this.queue && this.host.ctx.mode === "rpc") return "`follow_up`";
		return this.queue?.key?.name.replace(/\b\w/g, (first) => first.toUpperCase());
	}

	get keepsPrompts(): boolean {
		return this.order !== undefined && this.count() > 0;
	}

	get isAdding(): boolean {
		return this.whileIdle?.isAdding ?? false;
	}

	async startNext(stillWanted: () => boolean): Promise<Retried["result"]> {
		if (!this.queue) return "refused";
		this.sync();
		if (!stillWanted()) return "stale";
		this.delivering = this.awaitsStoring = true;
		const result = await this.queue.startNext(stillWanted);
		if (result !== "accepted") this.delivering = this.awaitsStoring = false;
		return result;
	}

	private replied({ stopReason, content }: Message): void {
		const calledTools = Array.isArray(content) && content.some(({ type }) => type === "toolCall");
		if (stopReason === "error") this.lastReply = "failed";
		else this.lastReply = stopReason === "aborted" ? "aborted" : calledTools ? "calledTools" : undefined;
		this.delivering = false;
		this.dropLoaded();
	}

	/** For prompts that are not to run here: they went back to the editor, or another process has them. */
	private dropLoaded(): void {
		if (this.loaded) this.saved.disown();
		this.loaded = undefined;
	}

	private get isKeepingBack(): boolean {
		return this.order !== undefined || this.isUndecided;
	}

	private get isSaved(): boolean {
		return this.order !== undefined || this.savesAlways;
	}

	/** Steering belongs to its turn, and joins it after the step that had failed. Messages that are not the user's delay nothing. */
	private admits(which: keyof Queues): boolean {
		if (this.count() === 0 || this.loaded) return true;
		return which === "steering" && this.order?.state === "kept" && this.lastReply === "calledTools";
	}

	private count(): number {
		return promptsIn(this.keptBack()).length;
	}

	private keptBack(): Queues {
		if (this.loaded) return this.loaded;
		if (!this.queue || !this.isKeepingBack) return empty();
		return only(this.queue.read(), (message) => this.paused?.has(message) ?? true);
	}

	private async giveBack(order: SetQueue): Promise<void> {
		this.order = order;
		const queue = this.loaded ? undefined : this.queue;
		// What the host or an extension has queued, such as a subagent's result, stays for the next run.
		const returned = only(this.keptBack(), (message) => isUsers(message) || message.attribution === "user");
		const later = only(queue?.read() ?? empty(), (message) => !all(returned).includes(message));
		// The record keeps them, as the editor's text goes with its host.
		this.save(returned, true);
		this.saved.disown();
		queue?.replace(returned);
		this.putInEditor(returned, queue);
		queue?.replace(later);
		this.loaded = undefined;
		this.reported = 0;
		await this.release(this.lastReply !== "aborted");
	}

	/** With no queue they come from the record, and after a reload may be in the editor still. */
	private putInEditor(prompts: Queues, queue: HostQueue | undefined): void {
		const { ui } = this.host.ctx;
		for (const _ of promptsIn(prompts)) queue?.takeBack?.();
		const text = promptsIn(queue?.read() ?? prompts)
			.map(textOf)
			.join("\n\n");
		const draft = ui.getEditorText?.() ?? "";
		if (text && !(this.loaded && draft.includes(text))) ui.setEditorText(`${text}\n\n${draft}`.trim());
	}

	private save(queues: Queues, returned?: true): void {
		if (this.order?.cannotSave || !this.owner.mayWrite()) return;
		this.saved.save(promptsIn(queues).length > 0 ? queues : empty(), returned);
	}
}
