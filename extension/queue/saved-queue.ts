import type { Entry } from "../entries.ts";
import type { Host } from "../hosts/host.ts";
import { entryTypes } from "../protocol.gen.ts";
import { all, empty, isUsers, type Message, type Queues, textOf } from "./host-queue.ts";

/** Go's record.Queue. */
interface QueueRecord {
	v: number;
	sessionId: string;
	messages: { entryId: string; timestamp?: number; steering?: boolean; text?: string }[];
	returned?: boolean;
}

/** Enough for the engine to redact it before it cuts it to a line. */
const listedLength = 2000;

/** The queue's entries in the session. */
export class SavedQueue {
	private readonly host: Host;
	/** The entries of the messages that are stored already. */
	private readonly entryIds = new Map<string, string>();
	private last?: string;

	constructor(host: Host) {
		this.host = host;
	}

	/** Returns the last queue that this very session saved, without the prompts that have been sent since. */
	load(entries: Entry[]): (Queues & { returned: boolean }) | undefined {
		const tree = this.host.ctx.sessionManager;
		const at = entries.findLastIndex(({ customType }) => customType === entryTypes.queue);
		const record = entries[at]?.data as QueueRecord | undefined;
		if (record?.v !== 1 || record.sessionId !== tree.getSessionId()) return undefined;
		this.last = JSON.stringify(record);
		const sent = entries
			.slice(at)
			.map((entry) => (entry.message ?? { ...entry, role: "custom", timestamp: undefined }) as Message)
			.filter(isUsers);
		if (record.returned && sent.length > 0) return undefined;
		const loaded = { ...empty(), returned: Boolean(record.returned) };
		for (const { entryId, timestamp, steering } of record.messages) {
			const stored = ((tree.getEntry(entryId) as Entry | undefined)?.data as { message?: Message })?.message;
			if (!stored) continue;
			const message = { ...stored, timestamp };
			this.entryIds.set(keyOf(message), entryId);
			// A host that is killed as a prompt starts has stored that, but not the shorter queue.
			const sentAt = sent.findIndex((other) => isStoredAs(message, other));
			if (sentAt >= 0) sent.splice(sentAt, 1);
			else loaded[steering ? "steering" : "followUp"].push(message);
		}
		return loaded;
	}

	/** Leaves the last queue on record as it is, until there is a new one to save. */
	disown(): void {
		this.last = undefined;
	}

	save(queues: Queues, returned?: true): void {
		const messages = all(queues).map((message, i) => ({
			entryId: this.store(message),
			timestamp: message.timestamp,
			steering: i < queues.steering.length || undefined,
			text: isUsers(message) ? textOf(message).slice(0, listedLength) || "[image]" : undefined,
		}));
		const record: QueueRecord = { v: 1, sessionId: this.host.ctx.sessionManager.getSessionId(), messages, returned };
		if (this.last === undefined ? messages.length === 0 : this.last === JSON.stringify(record)) return;
		this.host.pi.appendEntry(entryTypes.queue, record);
		this.last = JSON.stringify(record);
	}

	private store(message: Message): string {
		const key = keyOf(message);
		if (!this.entryIds.has(key)) {
			this.host.pi.appendEntry(entryTypes.queuedMessage, { v: 1, message });
			this.entryIds.set(key, this.host.ctx.sessionManager.getLeafId() ?? "");
		}
		return this.entryIds.get(key) ?? "";
	}
}

/** A message keeps its time, which tells it from another with the same words. OMP stores a skill without that. */
function isStoredAs(queued: Message, sent: Message): boolean {
	const words = ({ content }: Message): string => textOf({ content }).slice(0, listedLength);
	return (sent.timestamp ?? queued.timestamp) === queued.timestamp && words(sent).startsWith(words(queued));
}

/** Pi gives a message a new time when it is queued again. */
function keyOf(message: Message): string {
	return JSON.stringify({ ...message, timestamp: undefined });
}
