import { lacking } from "../hosts/host.ts";
import { wrap } from "../hosts/wrap.ts";
import type { Missing, Retried } from "../protocol.gen.ts";
import { askForScreen } from "../terminal.ts";
import {
	all,
	empty,
	type FollowUpKey,
	followUpAction,
	type HostQueue,
	joined,
	type Message,
	type QueueSession,
	type Queues,
	queueCalls,
} from "./host-queue.ts";

export type OmpQueueSession = QueueSession & {
	/** Both have OMP look at its queue afterwards. Newer releases have the first. */
	withQueueDrainPaused?(work: () => Promise<void>): Promise<void>;
	runModeExitTeardown?(work: () => Promise<void>): Promise<void>;
	agent: {
		peekSteeringQueue(): Message[];
		peekFollowUpQueue(): Message[];
		replaceQueues(steering: Message[], followUp: Message[]): void;
		clearAllQueues(): void;
		/** Newer releases edit, remove and promote single messages through these. */
		replaceQueue?(): void;
		moveFollowUpsToSteering?(): void;
		addBeforeQueuedMessageDequeueHook(hook: () => void): () => void;
	};
};

interface Keybindings {
	getKeybindings?(): {
		getKeys?(action: string): string[];
		keysFor?(action: string): string[];
		matches(input: string, action: string): boolean;
	};
}

// @ts-expect-error Only OMP has this package.
const tui: Keybindings = await import("@oh-my-pi/pi-tui").catch(() => ({}));
const movedTo: string = "@oh-my-pi/pi-coding-agent/config/keybindings/keybindings";
const keybindings: Keybindings = tui.getKeybindings ? tui : await import(movedTo).catch(() => ({}));

/** Newer releases no longer match raw input to a key, so there only the default key is known. */
function followUpKey(): FollowUpKey | undefined {
	const bindings = keybindings.getKeybindings?.();
	const name = bindings?.getKeys?.(followUpAction)[0];
	if (name) return { name, needsRun: true, matches: (input) => bindings.matches(input, followUpAction) };
	if (!bindings?.keysFor?.(followUpAction).includes("ctrl+q")) return undefined;
	return { name: "ctrl+q", needsRun: true, matches: (input) => input === "\x11" || input === "\x1b[113;5u" };
}

const usualStartMs = 2000;
const longestStartMs = 30_000;

/** A hook runs before each dequeue, and the session looks at its queue after a pause. A reload empties it. */
export class OmpQueue implements HostQueue {
	readonly session: OmpQueueSession;
	readonly key?: FollowUpKey;
	private readonly prepareRun: (stillWanted: () => boolean) => Promise<Retried["result"]>;
	private readonly hasTerminal: boolean;
	private readonly ui: Pi.ExtensionContext["ui"];
	/** OMP's loop takes whatever is queued, so what it must not have is out of its queue until the step is over. */
	private setAside: Queues = empty();
	private onStart?: () => void;

	constructor(session: object | undefined, ctx: Pi.ExtensionContext, prepareRun: OmpQueue["prepareRun"]) {
		this.session = session as OmpQueueSession;
		this.prepareRun = prepareRun;
		this.ui = ctx.ui;
		this.hasTerminal = ctx.mode === "tui";
		if (this.hasTerminal) this.key = followUpKey();
	}

	missing(): Missing[] {
		const own = [
			"peekSteeringQueue",
			"peekFollowUpQueue",
			"replaceQueues",
			"clearAllQueues",
			"addBeforeQueuedMessageDequeueHook",
		];
		const calls = [
			...queueCalls,
			...own.map((call) => `session.agent.${call}`),
			"session.withQueueDrainPaused|session.runModeExitTeardown",
		];
		return [
			...(this.session
				? lacking("keepQueue", this, ...calls)
				: [{ ability: "keepQueue", call: "AgentRegistry" } as const]),
			...(this.hasTerminal && !this.key ? [{ ability: "seeFollowUpKey", call: followUpAction } as const] : []),
		];
	}

	read(): Queues {
		const { agent } = this.session;
		return joined(this.setAside, { steering: agent.peekSteeringQueue(), followUp: agent.peekFollowUpQueue() });
	}

	replace({ steering, followUp }: Queues): void {
		this.setAside = empty();
		this.session.agent.replaceQueues(steering, followUp);
	}

	/** Only the editor can restore a prompt's images, and have older releases draw their queue again. */
	takeBack(): void {
		if (!this.hasTerminal) return;
		let editor: { onDequeue?(): void } | undefined;
		const removeWidget = askForScreen(this.ui, (screen) => {
			editor = screen.getFocused?.() as typeof editor;
		});
		removeWidget();
		this.replace(this.read());
		editor?.onDequeue?.();
	}

	gate(admits: (queue: keyof Queues) => boolean, changed: () => void): (() => void)[] {
		const { session } = this;
		const { agent } = session;
		const putBack = (): void => {
			if (all(this.setAside).length > 0) this.replace(this.read());
		};
		const noted = (call: () => unknown, ..._: unknown[]): unknown => {
			changed();
			return call();
		};
		return [
			putBack,
			wrap(agent, "hasQueuedMessages", (call) => (this.onStart !== undefined || admits("followUp")) && call()),
			...(["replaceQueues", "replaceQueue", "moveFollowUpsToSteering"] as const).map((edit) =>
				wrap(agent, edit, noted),
			),
			// OMP empties its queue to reload, switch or clear a session. That is not the user taking prompts back.
			wrap(agent, "clearAllQueues", (call) => {
				if (!admits("followUp")) this.setAside = this.read();
				return call();
			}),
			wrap(session, "clearQueue", (call) => {
				putBack();
				return call();
			}),
			agent.addBeforeQueuedMessageDequeueHook(() => this.beforeDequeue(admits)),
			agent.subscribe(({ type, message }) => {
				if (type === "agent_end" || (type === "message_end" && message?.role === "assistant")) putBack();
			}),
		];
	}

	private beforeDequeue(admits: (queue: keyof Queues) => boolean): void {
		const { agent } = this.session;
		const live = { steering: [...agent.peekSteeringQueue()], followUp: [...agent.peekFollowUpQueue()] };
		// The hook is not told which queue it is called for, but steering always goes first.
		const which = live.steering.length > 0 ? "steering" : "followUp";
		if (this.onStart) this.onStart();
		else if (!admits(which)) {
			this.setAside[which].push(...live[which].splice(0));
			agent.replaceQueues(live.steering, live.followUp);
		}
	}

	async startNext(stillWanted: () => boolean): Promise<Retried["result"]> {
		const ready = await this.prepareRun(stillWanted);
		if (ready !== "accepted") return ready;
		if (await this.offer(this.read(), usualStartMs)) return "accepted";
		if (!stillWanted()) return "stale";
		// After an abort OMP takes only steering by itself, so the next prompt goes as that.
		const promoted = this.read();
		if (promoted.steering.length === 0) promoted.steering = promoted.followUp.splice(0, 1);
		return (await this.offer(promoted, longestStartMs)) ? "accepted" : "refused";
	}

	/** Resolves with whether OMP has taken a message in time. */
	private offer(queues: Queues, withinMs: number): Promise<boolean> {
		const { session } = this;
		this.replace(queues);
		return new Promise((resolve) => {
			const end = (taken: boolean): void => {
				this.onStart = undefined;
				clearTimeout(timer);
				resolve(taken);
			};
			const timer = setTimeout(end, withinMs, false);
			this.onStart = () => end(true);
			const lookAtQueue = session.withQueueDrainPaused ?? session.runModeExitTeardown;
			lookAtQueue?.call(session, async () => {}).catch(() => end(false));
		});
	}
}
