import type { Entry } from "../entries.ts";
import type { Host } from "../hosts/host.ts";
import { wrap } from "../hosts/wrap.ts";
import type { Queued, Retried, SetQueue } from "../protocol.gen.ts";
import { type HostQueue, isUsers, type Message, type Queues, textOf } from "./host-queue.ts";
import { SavedQueue } from "./saved-queue.ts";
import { QueueWhileIdle } from "./while-idle.ts";

/** What the queue needs of its session. */
export interface QueueOwner {
	report(queued: Queued): void;
	/** Whether the session's file is this host's to write to. */
	mayWrite(): boolean;
	/** Does some work once the host has finished what it is doing, unless the session is closed by then. */
	later(where: string, work: () => void): void;
}

const empty = (): Queues => ({ steering: [], followUp: [] });

function promptsIn({ steering, followUp }: Queues): Message[] {
	return [...steering, ...followUp].filter(isUsers);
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
	/** What the engine has said. Without that, the queue is held back only after a failure. */
	private held?: SetQueue;
	private lastReply?: "failed" | "calledTools";
	private reported = 0;

	constructor(host: Host, queue: HostQueue | undefined, owner: QueueOwner) {
		this.host = host;
		this.queue = queue;
		this.owner = owner;
		this.saved = new SavedQueue(host);
		this.whileIdle =
			queue && new QueueWhileIdle(queue, () => (this.held ? this.held.state === "kept" : this.isUndecided));
	}

	/** Whether a reply has failed, and the engine has yet to say what that means for the queue. */
	get isUndecided(): boolean {
		return !this.held && this.lastReply === "failed";
	}

	open(): void {
		const { queue } = this;
		this.loaded = this.saved.load(this.host.ctx.sessionManager.getEntries() as Entry[]);
		if (!queue) return;
		const { session } = queue;
		const changed = (): void => void (this.held && this.owner.later("queue", () => this.sync()));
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
				if (message.role === "assistant") this.replied(message);
				else if (message.role !== "toolResult") changed();
			}),
		];
	}

	/** What is held back stays on record only. A host may carry its queue over to a fork, or through a reload. */
	close(): void {
		const wasHeld = this.held;
		this.held = this.lastReply = undefined;
		if (wasHeld) this.queue?.replace(empty());
		for (const undo of this.undo.splice(0).reverse()) undo();
	}

	/** For an engine that knows nothing yet. */
	describe(): Queued {
		this.reported = this.count();
		return { count: this.reported, returned: this.loaded?.returned, kept: this.held?.state === "kept" };
	}

	/** Saves the queue if it is kept, and tells the engine of a change in what is held back. */
	sync(): void {
		if (this.held && this.queue) this.save(this.queue.read());
		const count = this.count();
		if (count !== this.reported && !this.loaded) this.owner.report({ count });
		this.reported = count;
	}

	async set(order: SetQueue): Promise<void> {
		if (order.state === "released") return this.release(true);
		this.held = order;
		if (order.state === "returned") return this.giveBack();
		const { queue, loaded } = this;
		if (!queue) return;
		this.loaded = undefined;
		if (loaded && !loaded.returned) queue.replace(joined(loaded, queue.read()));
		this.sync();
	}

	/** Leaves the queue to the host, which would have gone on with it by now. */
	async release(goOn: boolean): Promise<void> {
		const wasHeldBack = !this.loaded && this.count() > 0;
		if (this.held && !this.loaded) this.save(empty());
		this.held = this.lastReply = undefined;
		this.sync();
		if (goOn && wasHeldBack && this.host.ctx.isIdle()) await this.startNext(() => true);
	}

	get keepsPrompts(): boolean {
		return this.held !== undefined && this.count() > 0;
	}

	get isAdding(): boolean {
		return this.whileIdle?.isAdding ?? false;
	}

	async startNext(stillWanted: () => boolean): Promise<Retried["result"]> {
		if (!this.queue) return "refused";
		this.sync();
		if (!stillWanted()) return "stale";
		this.delivering = true;
		const result = await this.queue.startNext(stillWanted);
		this.delivering &&= result === "accepted";
		return result;
	}

	private replied({ stopReason, content }: Message): void {
		const calledTools = Array.isArray(content) && content.some(({ type }) => type === "toolCall");
		this.lastReply = stopReason === "error" ? "failed" : calledTools ? "calledTools" : undefined;
		this.delivering = false;
		// The engine has left them to another process.
		this.loaded = undefined;
	}

	/** Steering belongs to its turn, and joins it after the step that had failed. Messages that are not the user's hold nothing up. */
	private admits(which: keyof Queues): boolean {
		if (this.count() === 0 || this.loaded) return true;
		return which === "steering" && this.held?.state === "kept" && this.lastReply === "calledTools";
	}

	private count(): number {
		const isHeldBack = this.queue && (this.held || this.isUndecided);
		return promptsIn(this.loaded ?? (isHeldBack ? this.queue.read() : empty())).length;
	}

	private giveBack(): void {
		const { queue, loaded, host } = this;
		const { ui } = host.ctx;
		const read = (): Queues => loaded ?? queue?.read() ?? empty();
		// The record keeps them, as the editor's text goes with its host.
		this.save(read(), true);
		if (!loaded) for (const _ of promptsIn(read())) queue?.takeBack?.();
		const [rest, draft] = [promptsIn(read()).map(textOf).join("\n\n"), ui.getEditorText?.() ?? ""];
		// After a reload they may be there still.
		if (rest && !(loaded && draft.includes(rest))) ui.setEditorText(`${rest}\n\n${draft}`.trim());
		if (!loaded) queue?.replace(empty());
		this.held = this.lastReply = this.loaded = undefined;
		this.reported = 0;
	}

	private save(queues: Queues, returned?: true): void {
		if (this.held?.cannotSave || !this.owner.mayWrite()) return;
		this.saved.save(promptsIn(queues).length > 0 ? queues : empty(), returned);
	}
}

function joined(first: Queues, second: Queues): Queues {
	return { steering: [...first.steering, ...second.steering], followUp: [...first.followUp, ...second.followUp] };
}
