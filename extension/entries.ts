/** The parts of a session entry that are looked at here. Both hosts have more kinds than either declares. */
export interface Entry {
	type: string;
	id: string;
	parentId: string | null;
	timestamp: string;
	customType?: string;
	data?: unknown;
	summary?: string;
	content?: Content;
	attribution?: string;
	details?: { args?: string };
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
		const details = { args: clip(entry.details?.args) };
		return { type, id, timestamp, customType, attribution: entry.attribution, details, content: words(entry.content) };
	}
	return undefined;
}

/** Whether an entry is a record of ours, or of a namer whose names we adopt. */
export function isRecord({ type, customType }: Entry): boolean {
	return type === "custom" && /^(pi-valet-|pi-session-namer$|pi-auto-name$)/.test(customType ?? "");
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

/** The id of the assistant message that ends the branch, if it failed. */
export function failedTail(tree: Tree): string | undefined {
	for (const { id, message } of backwards(tree)) {
		if (message?.role === "user") return undefined;
		if (message?.role === "assistant") return message.stopReason === "error" ? id : undefined;
	}
	return undefined;
}
