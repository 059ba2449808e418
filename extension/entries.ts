import { entryTypes } from "./protocol.gen.ts";

/** The parts of a session entry that are looked at here. Both hosts have more kinds than either declares. */
export interface Entry {
	type: string;
	id: string;
	parentId: string | null;
	/** OMP sets it on an entry that it writes off the current branch, such as the late result of a job. */
	activeLeafId?: string | null;
	timestamp: string;
	customType?: string;
	data?: unknown;
	summary?: string;
	content?: Content;
	attribution?: string;
	details?: { name?: string; args?: string };
	message?: {
		role: string;
		content?: Content;
		attribution?: string;
		stopReason?: string;
		errorMessage?: string;
		provider?: string;
		model?: string;
		usage?: unknown;
	};
}

type Content = string | { type: string; text?: string; name?: string }[];

export interface Tree {
	getLeafId(): string | null;
	getEntry(id: string): unknown;
}

/** The entry with which OMP's /clear ends a conversation. */
const cleared = "reset_boundary";

/** Several times what the engine will show a model, so that it redacts before it cuts. */
const keptAtEachEnd = 32_000;

function clip(text = ""): string {
	if (text.length <= 2 * keptAtEachEnd) return text;
	return `${text.slice(0, keptAtEachEnd)}\n[…]\n${text.slice(-keptAtEachEnd)}`;
}

function words(content: Content = []): Content {
	if (typeof content === "string") return clip(content);
	return content.flatMap(({ type, text, name }): Exclude<Content, string> => {
		if (type === "text") return [{ type, text: clip(text) }];
		return type === "toolCall" ? [{ type, name }] : [];
	});
}

/** Copies what the engine may see of an entry's conversation: never tool arguments, tool results, thinking or images. */
export function slim(entry: Entry): object | undefined {
	const { type, id, timestamp, customType, message } = entry;
	if (message?.role === "user" || message?.role === "assistant") {
		const { role, attribution, stopReason, provider, model, usage } = message;
		const errorMessage = message.errorMessage && clip(message.errorMessage);
		const content = words(message.content);
		return {
			type,
			id,
			timestamp,
			message: { role, attribution, stopReason, errorMessage, provider, model, usage, content },
		};
	}
	if (type === "compaction" || type === "branch_summary") return { type, id, timestamp, summary: clip(entry.summary) };
	if (customType === "skill-prompt") {
		const details = { name: entry.details?.name, args: clip(entry.details?.args) };
		return { type, id, timestamp, customType, attribution: entry.attribution, details, content: words(entry.content) };
	}
	return undefined;
}

/** Whether an entry is a record that the engine reads: one of its own, or of a namer whose names we adopt. */
export function isRecord({ type, customType = "" }: Entry): boolean {
	const adopted: readonly string[] = entryTypes.adopted;
	if (customType === entryTypes.queue || customType === entryTypes.queuedMessage) return false;
	return type === "custom" && (customType.startsWith(entryTypes.prefix) || adopted.includes(customType));
}

/** Walks the current branch from its end, so a caller that stops early does not pay for a long session. */
export function* backwards(tree: Tree): Generator<Entry> {
	for (let id = tree.getLeafId(); id; ) {
		const entry = tree.getEntry(id) as Entry | undefined;
		if (!entry) return;
		yield entry;
		id = entry.parentId;
	}
}

/** The assistant message that ends the branch, if it failed. Replies that were cut off before any output do not count. */
export function failedTail(tree: Tree, expectedId?: string): Entry | undefined {
	for (const entry of backwards(tree)) {
		const { role, stopReason, content } = entry.message ?? {};
		if (role === "user" || entry.type === cleared) return undefined;
		if (role !== "assistant") continue;
		if (stopReason === "error" && entry.id === (expectedId ?? entry.id)) return entry;
		const isBlank = !(words(content) as { text?: string; name?: string }[]).some(({ text, name }) => text || name);
		if (!isBlank || (stopReason !== "error" && stopReason !== "aborted")) return undefined;
	}
	return undefined;
}

export function endsOnReply(tree: Tree, id: string): boolean {
	for (const entry of backwards(tree)) {
		if (entry.message?.role === "user" || entry.message?.role === "assistant" || entry.type === cleared)
			return entry.id === id;
	}
	return false;
}

/** The newest message that the host has loaded, unless it is on the current branch. */
export function newestOffBranch(entries: Entry[], tree: Tree): Entry | undefined {
	const newest = entries.findLast(({ message, id, activeLeafId = id }) => message && activeLeafId === id);
	for (const { id } of backwards(tree)) if (id === newest?.id) return undefined;
	return newest;
}
