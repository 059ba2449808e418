import { wrap } from "../hosts/wrap.ts";
import type { HostQueue } from "./host-queue.ts";

/** A key that has led to no prompt by then was pressed on a command, or on nothing. */
const longestSubmitMs = 250;

/** A host queues a prompt only while its agent runs. So for the length of such a call, it is told that the agent does. */
export class QueueWhileIdle {
	private readonly queue: HostQueue;
	private readonly isWaiting: () => boolean;
	private pretences = 0;
	/** What forgets each press of the follow-up key whose prompt has yet to come. */
	private readonly presses = new Set<() => void>();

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
			const [forgetPress] = this.presses;
			const isFollowUp = forgetPress || options?.streamingBehavior === "followUp";
			forgetPress?.();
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
		];
	}

	private applies(): boolean {
		return this.isWaiting() && (this.isAdding || !this.queue.session.isStreaming);
	}

	private onKey(input: string): void {
		const { key } = this.queue;
		if (!this.applies() || !key?.matches(input)) return;
		const stopPretending = key.needsRun ? this.pretend() : undefined;
		const forget = (): void => void (this.presses.delete(forget) && stopPretending?.());
		this.presses.add(forget);
		setTimeout(forget, longestSubmitMs).unref();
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
