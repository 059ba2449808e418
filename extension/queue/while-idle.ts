import { wrap } from "../hosts/wrap.ts";
import type { HostQueue } from "./host-queue.ts";

/** A skill is read from its file between the key and its prompt. */
const longestSubmitMs = 1000;

/** A host queues a prompt only while its agent runs. So for the length of such a call, it is told that the agent does. */
export class QueueWhileIdle {
	private readonly queue: HostQueue;
	private readonly isWaiting: () => boolean;
	private pretences = 0;
	/** Is set from the follow-up key until its prompt. */
	private forgetKey?: () => void;

	constructor(queue: HostQueue, isWaiting: () => boolean) {
		this.queue = queue;
		this.isWaiting = isWaiting;
	}

	/** While this is set, no run may be started. */
	get isAdding(): boolean {
		return this.pretences > 0;
	}

	/** Returns what undoes it. */
	install(ui: Pi.ExtensionContext["ui"]): (() => void)[] {
		const { session } = this.queue;
		const submit = (
			call: (...args: unknown[]) => unknown,
			content: unknown,
			options?: { streamingBehavior?: string },
		) => {
			const command = typeof content === "string" && content.match(/^\/(\S+)/)?.[1];
			const isFollowUp = this.forgetKey || options?.streamingBehavior === "followUp";
			this.forgetKey?.();
			if (!isFollowUp || !this.applies() || (command && session.extensionRunner.getCommand(command))) return call();
			return this.asIfRunning(() => call(content, { ...options, streamingBehavior: "followUp" }));
		};
		const add = (call: () => unknown): unknown => (this.applies() ? this.asIfRunning(call) : call());
		return [
			wrap(session, "prompt", submit),
			wrap(session, "promptCustomMessage", submit),
			wrap(session, "steer", add),
			wrap(session, "followUp", add),
			ui.onTerminalInput?.((input) => void this.onKey(input)) ?? (() => {}),
			() => this.forgetKey?.(),
		];
	}

	private applies(): boolean {
		return this.isWaiting() && (this.isAdding || !this.queue.session.isStreaming);
	}

	private onKey(input: string): void {
		const { key } = this.queue;
		this.forgetKey?.();
		if (!this.applies() || !key?.matches(input)) return;
		const stopPretending = key.needsRun ? this.pretend() : undefined;
		const timer = setTimeout(() => this.forgetKey?.(), longestSubmitMs).unref();
		this.forgetKey = () => {
			this.forgetKey = undefined;
			clearTimeout(timer);
			stopPretending?.();
		};
	}

	private async asIfRunning(call: () => unknown): Promise<unknown> {
		const stop = this.pretend();
		try {
			return await call();
		} finally {
			// OMP looks once more, to draw the queue.
			setImmediate(stop);
		}
	}

	private pretend(): () => void {
		const { session } = this.queue;
		if (this.pretences++ === 0) Object.defineProperty(session, "isStreaming", { configurable: true, value: true });
		return () => void (--this.pretences === 0 && Reflect.deleteProperty(session, "isStreaming"));
	}
}
