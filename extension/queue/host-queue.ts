import type { Retried } from "../protocol.gen.ts";

/** A message as a host queues it. */
export interface Message {
	role: string;
	timestamp?: number;
	content?: string | { type: string; text?: string }[];
	attribution?: string;
	display?: boolean;
	details?: { __queueChipText?: string };
	stopReason?: string;
}

export interface Queues {
	steering: Message[];
	followUp: Message[];
}

type Submit = (content: unknown, options?: { streamingBehavior?: string }) => Promise<unknown>;

/** What the two hosts' sessions have in common. None of it is in their extension APIs. */
export interface QueueSession {
	isStreaming: boolean;
	isCompacting?: boolean;
	isBashRunning?: boolean;
	prompt: Submit;
	/** OMP sends a skill this way. */
	promptCustomMessage?: Submit;
	steer(): Promise<unknown>;
	followUp(): Promise<unknown>;
	clearQueue(): unknown;
	extensionRunner: { getCommand(name: string): unknown };
	agent: {
		subscribe(listener: (event: { type: string; message?: Message }) => void): () => void;
		hasQueuedMessages(): boolean;
		steer(message: Message): void;
		followUp(message: Message): void;
	};
}

export const queueCalls: string[] = [
	..."isStreaming prompt steer followUp clearQueue extensionRunner.getCommand".split(" "),
	..."subscribe hasQueuedMessages steer followUp".split(" ").map((call) => `agent.${call}`),
].map((call) => `session.${call}`);

export const followUpAction = "app.message.followUp";

export interface FollowUpKey {
	name: string;
	matches(input: string): boolean;
	/** Whether the terminal shows a prompt as queued only if it finds the agent running when the key is pressed. */
	needsRun?: boolean;
}

/** A host's queue of prompts. */
export interface HostQueue {
	readonly session: QueueSession;
	readonly key?: FollowUpKey;
	read(): Queues;
	replace(queues: Queues): void;
	/** Has the host take from a queue only what is admitted, and tell of changes. Returns what undoes that. */
	gate(admits: (queue: keyof Queues) => boolean, changed: () => void): (() => void)[];
	/** Does what the host's own key for taking a prompt back does, if that can be reached. */
	takeBack?(): void;
	/** Starts a run with the next queued message, whatever is admitted. */
	startNext(stillWanted: () => boolean): Promise<Retried["result"]>;
}

export function isUsers({ role, attribution, display }: Message): boolean {
	return role === "user" ? attribution !== "agent" : attribution === "user" && display !== false;
}

/** The text as the host would put it back in the editor. */
export function textOf({ content = "", details }: Pick<Message, "content" | "details">): string {
	return details?.__queueChipText ?? (typeof content === "string" ? content : (content[0]?.text ?? ""));
}

export const empty = (): Queues => ({ steering: [], followUp: [] });

export const all = ({ steering, followUp }: Queues): Message[] => [...steering, ...followUp];

export const promptsIn = (queues: Queues): Message[] => all(queues).filter(isUsers);

export function only({ steering, followUp }: Queues, keep: (message: Message) => boolean): Queues {
	return { steering: steering.filter(keep), followUp: followUp.filter(keep) };
}

/** A message that is in both comes once. */
export function joined(first: Queues, second: Queues): Queues {
	const both = (which: keyof Queues): Message[] => [...new Set([...first[which], ...second[which]])];
	return { steering: both("steering"), followUp: both("followUp") };
}
